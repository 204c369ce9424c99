from typing import Any

from django import forms

from labeling.calibration.actions import MAX_ITEMS
from labeling.calibration.queries import rounds_for_gold
from labeling.helpers.categories import categories_of
from labeling.rounds.plan import possible_reviewers
from workspace.models import Project


def _category_field(project: Project) -> forms.ChoiceField:
    choices = [("", "Any category"), *((category, category) for category in categories_of(project))]
    return forms.ChoiceField(label="From", choices=choices, required=False)


class PracticeForm(forms.Form):
    size = forms.IntegerField(
        label="How many items",
        initial=10,
        min_value=1,
        max_value=MAX_ITEMS,
        help_text="Drawn at random from the settled items. Adjudicated ones come first, because they have a reason.",
    )

    def __init__(self, project: Project, *args: Any) -> None:
        super().__init__(*args)
        self.fields["category"] = _category_field(project)
        self.fields["reviewers"] = forms.ModelMultipleChoiceField(
            possible_reviewers(project),
            label="Who should practise",
            required=False,
            widget=forms.CheckboxSelectMultiple,
            help_text="With nobody ticked it is for everyone, also those who join later.",
        )


class GoldForm(forms.Form):
    size = forms.IntegerField(
        label="How many gold items to add",
        initial=20,
        min_value=0,
        max_value=MAX_ITEMS,
        help_text="Nobody is given one that they have rated or seen the answers to. Enter 0 to change only the share.",
    )
    percent = forms.IntegerField(
        label="Share of a reviewer’s items, in percent",
        required=False,
        min_value=0,
        max_value=50,
        help_text="Leave it empty to keep the round’s share, which starts at 10. 0 stops them.",
    )

    def __init__(self, project: Project, *args: Any) -> None:
        super().__init__(*args)
        self.fields["round"] = forms.ModelChoiceField(rounds_for_gold(project), label="Round", empty_label=None)
        self.fields["category"] = _category_field(project)
        self.order_fields(["round", "size", "category", "percent"])
