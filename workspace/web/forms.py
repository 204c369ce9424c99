from collections.abc import Iterator
from contextlib import contextmanager

from django.forms import BaseForm
from django.forms.renderers import TemplatesSetting

from workspace.errors import InputError


class Renderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


@contextmanager
def errors_on(form: BaseForm, field: str | None = None) -> Iterator[None]:
    """Shows an action's refusal on the form, so that the page comes back with the input intact."""
    try:
        yield
    except InputError as error:
        form.add_error(field, str(error))
