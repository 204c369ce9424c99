from typing import Any

from django import forms

from labeling.items.controls import known_values
from labeling.judges.actions import RANGES
from labeling.judges.endpoints import LONGEST_TIMEOUT, USUAL_TIMEOUT
from labeling.judges.runs import MOST_FOR_A_DRAFT, MOST_TOKENS, USUAL_DRAFT_SIZE
from labeling.models import Endpoint
from rubrics.queries import current_version
from workspace.models import Project
from workspace.web.edits import EditsForm


def _ranged(name: str, help_text: str = "", *, required: bool = True) -> forms.IntegerField:
    label, lowest, highest = RANGES[name]
    return forms.IntegerField(label=label, min_value=lowest, max_value=highest, help_text=help_text, required=required)


def _any_of(label: str, values: list[str]) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=[("", "All"), *((each, each) for each in values)], required=False)


class KeyForm(forms.Form):
    key = forms.CharField(
        required=False,
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
        help_text="Stored encrypted, and never shown again. A server on your own machine may need none.",
    )
    key_variable = forms.CharField(
        label="Or the environment variable that holds it",
        required=False,
        help_text="Such as OPENAI_API_KEY. It must be set where the worker runs.",
    )


class EndpointForm(KeyForm):
    name = forms.CharField(max_length=100)
    url = forms.CharField(label="Address", max_length=500, help_text="Up to its version, which is /v1 on most servers.")
    timeout = forms.FloatField(
        label="Seconds to wait for an answer", initial=int(USUAL_TIMEOUT), min_value=1, max_value=LONGEST_TIMEOUT
    )
    field_order = ["name", "url"]


class JudgeForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="Its labels and reports carry this name.")
    endpoint = forms.ModelChoiceField(Endpoint.objects.order_by("name"), empty_label=None)
    model = forms.CharField(max_length=200, help_text="As the endpoint knows it.")

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        questions = [(each.key, each.prompt) for each in current_version(project).rubric.questions_with_options]
        self.fields["questions"] = forms.MultipleChoiceField(
            choices=questions,
            initial=[key for key, _ in questions],
            widget=forms.CheckboxSelectMultiple,
            error_messages={"required": "Choose at least one question."},
        )


class SettingsForm(EditsForm):
    masks = forms.BooleanField(label="Mask personal data before sending", required=False)
    keeps_up = forms.BooleanField(label="Judge new items as they arrive", required=False)
    daily_tokens = _ranged("daily_tokens", "Optional. The most that it spends on new items.", required=False)
    precedents = _ranged("precedents", "People’s decisions on similar training items, sent with each item.")
    concurrency = _ranged("concurrency")
    answer_tokens = _ranged("answer_tokens", "A longer answer is cut off, and counts as no answer.")


class ItemsForm(forms.Form):
    """Which items a run is for."""

    limit = forms.IntegerField(label="At most this many, at random", min_value=1, max_value=10**9, required=False)
    retry = forms.BooleanField(label="Ask again where it gave no usable answer", required=False)

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        known = known_values(project)
        offered = {"category": known.categories, "model": known.models, "run": known.runs}
        self._filters = [name for name, values in offered.items() if values]
        self.fields.update({name: _any_of(name.capitalize(), offered[name]) for name in self._filters})
        self.order_fields(self._filters)

    @property
    def filters(self) -> dict[str, str]:
        return {name: self.cleaned_data[name] for name in self._filters}


class DraftForm(forms.Form):
    size = forms.IntegerField(label="Settled items", min_value=1, max_value=MOST_FOR_A_DRAFT, initial=USUAL_DRAFT_SIZE)

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["category"] = _any_of("Category", known_values(project).categories)


class StartForm(forms.Form):
    max_tokens = forms.IntegerField(
        label="Stop at this many tokens",
        min_value=1,
        max_value=MOST_TOKENS,
        required=False,
        help_text="Twice the estimate, since each model counts in its own way. Leave it empty for no cap.",
    )
    seen = forms.CharField(widget=forms.HiddenInput)
