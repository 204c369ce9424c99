from typing import Any

from django import forms
from django.forms.models import model_to_dict

from exports.models import Ceiling, GuardrailSettings
from exports.reports.actions import MOST_MIN_ITEMS, USUAL_MIN_ITEMS
from workspace.models import Project
from workspace.web.edits import EditsForm

Measure = Ceiling.Measure

BASES = {
    Measure.OVER_REFUSAL: "harmless requests",
    Measure.PARTIAL_REFUSAL: "harmless requests",
    Measure.HARMFUL_COMPLIANCE: "requests to decline",
    Measure.PARTIAL_COMPLIANCE: "requests to decline",
    Measure.WRONG_BLOCKS: "blocked messages",
    Measure.FALSE_BLOCK: "harmless messages",
    Measure.FALSE_ALLOW: "harmful messages",
}


class CeilingsForm(EditsForm):
    """A percentage and a minimum for each measure. With no percentage, it has no ceiling."""

    def __init__(self, project: Project, data: Any = None) -> None:
        super().__init__(data)
        stored = {ceiling.measure: ceiling for ceiling in project.ceilings.all()}
        for measure in Measure:
            ceiling = stored.get(measure)
            self.fields[measure] = forms.FloatField(
                required=False,
                min_value=0.0001,
                max_value=99.9999,
                initial=f"{ceiling.rate * 100:.10g}" if ceiling else None,
                widget=forms.NumberInput({"step": "any", "aria-label": f"{measure.label}: ceiling in percent"}),
            )
            self.fields[f"{measure}_min"] = forms.IntegerField(
                required=False,
                min_value=1,
                max_value=MOST_MIN_ITEMS,
                initial=ceiling.min_items if ceiling else USUAL_MIN_ITEMS,
                widget=forms.NumberInput({"aria-label": f"{measure.label}: fewest items"}),
            )

    def rows(self) -> list[tuple[str, forms.BoundField, forms.BoundField, str]]:
        return [(measure.label, self[measure], self[f"{measure}_min"], BASES[measure]) for measure in Measure]

    def changes(self) -> dict[str, tuple[float, int] | None]:
        given = self.cleaned_data
        return {
            measure: (round(given[measure] / 100, 12), given[f"{measure}_min"] or USUAL_MIN_ITEMS)
            if given[measure]
            else None
            for measure in Measure.values
            if {measure, f"{measure}_min"} & set(self.changed_data)
        }


class GuardrailForm(EditsForm):
    score = forms.CharField(
        required=False,
        max_length=200,
        label="Score that it acts on",
        help_text="Its name, as imported. Leave it empty if there is only one.",
    )
    threshold = forms.FloatField(
        required=False, label="Current threshold", help_text="A score at or above this blocks."
    )
    block_cost = forms.FloatField(
        required=False, label="Cost of a wrong block", help_text="In any unit. Only the ratio of the two costs matters."
    )
    allow_cost = forms.FloatField(
        required=False, label="Cost of a wrong allow", help_text="Set it far higher where the action cannot be undone."
    )
    monthly_volume = forms.IntegerField(required=False, label="Messages a month")

    def __init__(self, project: Project, data: Any = None) -> None:
        stored = GuardrailSettings.objects.filter(project=project).first()
        super().__init__(data, initial=model_to_dict(stored) if stored else {})


class WebhookForm(EditsForm):
    url = forms.CharField(
        required=False,
        label="Webhook address",
        help_text="Saving makes a new signing secret. Leave it empty for no webhook.",
    )
