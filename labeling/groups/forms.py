from typing import Any

from django import forms
from django.http import QueryDict

from labeling.groups.actions import LONGEST_NAME
from labeling.groups.queries import possible_members
from labeling.helpers.groups import deciding_groups
from labeling.models import ReviewerGroup
from rubrics.queries import current_version
from workspace.models import Project, User
from workspace.web.edits import EditsForm


class _Members(forms.ModelMultipleChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, user: User) -> str:
        return str(user) if user.kind == User.Kind.PERSON else f"{user} ({user.kind})"


class GroupForm(EditsForm):
    def __init__(self, project: Project, group: ReviewerGroup | None, data: QueryDict | None) -> None:
        super().__init__(data, initial={"members": list(group.members.all()) if group else []})
        self.project = project
        if group is None:
            self.fields["name"] = forms.CharField(max_length=LONGEST_NAME, help_text="Such as Pharmacists, or a site.")
        self.fields["members"] = _Members(possible_members(project), widget=forms.CheckboxSelectMultiple)

    def clean_name(self) -> Any:
        if self.project.reviewer_groups.filter(name__iexact=self.cleaned_data["name"]).exists():
            raise forms.ValidationError("There is a group of this name already.")
        return self.cleaned_data["name"]


class DecidingForm(EditsForm):
    """A field for each question, named `decides.KEY`."""

    def __init__(self, project: Project, data: QueryDict | None) -> None:
        super().__init__(data, initial={f"decides.{key}": group for key, group in deciding_groups(project).items()})
        for question in current_version(project).rubric.questions_with_options:
            self.fields[f"decides.{question.key}"] = forms.ModelChoiceField(
                project.reviewer_groups.order_by("name"), label=question.prompt, empty_label="Everyone", required=False
            )
