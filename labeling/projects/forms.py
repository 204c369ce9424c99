from typing import Any

from django import forms

from labeling.helpers.categories import categories_of
from labeling.projects.copying import rubric_to_copy
from rubrics.queries import blank_rubric, built_in_names, built_in_rubric, read_rubric
from rubrics.schema import Rubric
from rubrics.schema.textyaml import MAX_BYTES
from workspace.access import projects_of
from workspace.errors import InputError
from workspace.models import Project, User
from workspace.projects.actions import SETTINGS
from workspace.web.edits import EditsForm

OWN_FILE, BLANK, COPY = "file", "blank", "copy"


class NewProjectForm(forms.Form):
    name = forms.CharField(max_length=150, widget=forms.TextInput({"autofocus": True}))
    rubric = forms.ChoiceField(widget=forms.RadioSelect)
    rubric_file = forms.FileField(label="Rubric file", required=False, help_text="YAML or JSON.")
    copy_from = forms.ChoiceField(label="Project to copy from", required=False)
    purpose = forms.ChoiceField(
        label="What are the labels for?",
        choices=Project.Purpose.choices,
        initial=Project.Purpose.BOTH,
        help_text="A prompt that is held out for tests never enters a training set.",
        widget=forms.RadioSelect,
    )

    def __init__(self, *args: Any, user: User | None = None, **kwargs: Any) -> None:
        """With `user`, it offers the rubrics of that person's projects too."""
        super().__init__(*args, **kwargs)
        self.projects = {each.slug: each for each in projects_of(user).order_by("name")} if user else {}
        copy_from: Any = self.fields["copy_from"]
        copy_from.choices = [("", "Choose a project"), *((slug, each.name) for slug, each in self.projects.items())]
        self.built_in = {name: built_in_rubric(name) for name in built_in_names()}
        choices = [(name, name) for name in (*self.built_in, BLANK, COPY, OWN_FILE)]
        self.fields["rubric"] = forms.ChoiceField(choices=choices, initial=choices[0][0])

    def chosen_rubric(self) -> Rubric:
        # Attaching a file is a clearer wish than leaving the first option selected.
        if upload := self.cleaned_data["rubric_file"]:
            return read_rubric(upload.read(MAX_BYTES + 1), upload.name)
        if self.cleaned_data["rubric"] == OWN_FILE:
            raise InputError("Choose the rubric file, or one of the built-in rubrics.")
        if self.cleaned_data["rubric"] == BLANK:
            return blank_rubric(self.cleaned_data["name"])
        if self.cleaned_data["rubric"] == COPY:
            if not self.cleaned_data["copy_from"]:
                raise InputError("Choose the project whose rubric you want to copy.")
            return rubric_to_copy(self.projects[self.cleaned_data["copy_from"]])
        return self.built_in[self.cleaned_data["rubric"]]


class SettingsForm(EditsForm, forms.ModelForm):  # type: ignore[type-arg]
    SECTIONS = {
        "Project": ["name"],
        "Reviewing": [
            "claim_minutes",
            "request_once",
            "show_machine_signals",
            "mask_personal_data",
            "blurred_categories",
        ],
        "Deciding": ["accept_majority", "show_reviewer_names", "allow_own_adjudication", "require_second_approval"],
        "Verdicts on agreement": [
            "verdict_min_items",
            "reliable_alpha",
            "tentative_alpha",
            "skewed_raw",
            "skewed_raw_when_rare",
        ],
    }

    class Meta:
        model = Project
        fields = SETTINGS
        labels = {
            "claim_minutes": "Minutes that a reviewer can hold an item",
            "show_machine_signals": "Show reviewers the guardrail’s scores, model labels and the model’s name",
            "request_once": "Ask about a request once, however many replies it has",
            "mask_personal_data": "Mask personal data on screen",
            "accept_majority": "Let a majority settle a disagreement",
            "show_reviewer_names": "Show reviewers’ names to adjudicators",
            "allow_own_adjudication": "Let people adjudicate items that they rated",
            "require_second_approval": "A second lead must approve each rubric version",
            "verdict_min_items": "Fewest items for a verdict",
            "reliable_alpha": "Alpha for “reliable”",
            "tentative_alpha": "Alpha for “tentative”",
            "skewed_raw": "Raw agreement for “skewed”",
            "skewed_raw_when_rare": "The same, when other labels are rare",
        }
        help_texts = {
            "claim_minutes": "After that it is offered to someone else.",
            "show_machine_signals": "They can sway a reviewer, so they are hidden by default.",
            "request_once": "New rounds ask about it on its first item alone, and agreement counts it once.",
            "mask_personal_data": "Revealing it is recorded in the audit log.",
            "accept_majority": "Otherwise an adjudicator decides each one. A possible never-event always goes to one.",
            "allow_own_adjudication": "For a team too small to keep the two apart.",
            "verdict_min_items": "Items with two or more ratings, in one category.",
            "tentative_alpha": "Below this, a category is held back from training sets, unless it is skewed.",
            "skewed_raw": "Alpha falls to about zero where nearly every item has the same label. This then decides.",
            "skewed_raw_when_rare": "Under 20 ratings outside the commonest label.",
        }

    def __init__(self, data: Any, project: Project) -> None:
        # Validation writes to the instance, so it gets one of its own.
        super().__init__(data, instance=Project.objects.get(pk=project.pk))
        in_use = categories_of(project)
        categories = sorted({*in_use, *project.blurred_categories})
        self.fields["blurred_categories"] = forms.MultipleChoiceField(
            label="Content warnings",
            help_text="Items in these categories are blurred until the reviewer reveals them."
            if categories
            else "Once there are items, choose the categories to blur here.",
            choices=[(name, name) for name in categories],
            widget=forms.CheckboxSelectMultiple,
            required=False,
        )

    def sections(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [(title, [self[name] for name in names]) for title, names in self.SECTIONS.items()]

    def changes(self) -> dict[str, object]:
        return {name: self.cleaned_data[name] for name in self.changed_data}
