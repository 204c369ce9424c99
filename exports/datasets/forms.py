from typing import Any

from django import forms

from exports.datasets.catalogue import FORMATS
from exports.datasets.options import Options
from exports.datasets.queries import filter_values
from workspace.models import Project


def _several(label: str) -> forms.MultipleChoiceField:
    return forms.MultipleChoiceField(label=label, required=False, widget=forms.CheckboxSelectMultiple)


def _day(label: str) -> forms.DateField:
    return forms.DateField(label=label, required=False, widget=forms.DateInput(attrs={"type": "date"}))


class ExportForm(forms.Form):
    """Shows only the choices that matter to its format."""

    mask = forms.BooleanField(
        label="Mask personal data",
        required=False,
        help_text="Emails, phone numbers, id and record numbers, birth dates, words that reviewers marked, "
        "and the list of names to mask. Other names stay in.",
    )
    include_unreliable = forms.BooleanField(
        label="Include categories where reviewers do not agree",
        required=False,
        help_text="They are held back by default. Including them is recorded in the export and in the audit log.",
    )
    judged_turn_only = forms.BooleanField(
        label="Train on the judged reply only",
        required=False,
        help_text="Writes prompt and completion apart, so that earlier replies, which nobody judged, are not learnt. "
        "Untick it for a single messages column.",
    )
    reviewer_names = forms.BooleanField(
        label="Name the reviewers", required=False, help_text="Otherwise they appear as reviewer-1, reviewer-2, …"
    )
    categories = _several("Categories")
    models = _several("Models")
    runs = _several("Runs")
    since = _day("From")
    until = _day("To")

    def __init__(self, project: Project, format_key: str, data: Any = None) -> None:
        format = FORMATS[format_key]
        super().__init__(data, initial={"mask": format.family != "record", "judged_turn_only": True})
        applies = {
            "include_unreliable": format.selection.holds_back,
            "judged_turn_only": format_key == "sft",
            "reviewer_names": format_key == "ratings",
        }
        for name, values in filter_values(project).items():
            applies[name] = len(values) > 1
            field = self.fields[name]
            assert isinstance(field, forms.MultipleChoiceField)
            field.choices = [(value, value or "Not named") for value in values]
        self.fields = {name: field for name, field in self.fields.items() if applies.get(name, True)}

    def switches(self) -> list[forms.BoundField]:
        return [field for field in self if isinstance(field.field, forms.BooleanField)]

    def filters(self) -> list[forms.BoundField]:
        return [field for field in self if not isinstance(field.field, forms.BooleanField)]

    def is_filtered(self) -> bool:
        return any(field.data for field in self.filters())

    def options(self) -> Options:
        return Options(**self.cleaned_data)
