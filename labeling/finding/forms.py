from django import forms
from django.http import QueryDict

from labeling.finding.status import Status
from labeling.similarity.queries import comparable_questions
from rubrics.queries import current_version
from workspace.models import Project
from workspace.web.edits import EditsForm


class LearnerForm(EditsForm):
    shows_precedents = forms.BooleanField(
        label="Show precedents to reviewers",
        help_text="In the rounds that you open from here on, reviewers see how similar cases were decided before the "
        "round began. That can raise agreement by itself, so the agreement page says that they were on.",
        required=False,
    )

    def __init__(self, project: Project, status: Status, data: QueryDict | None) -> None:
        questions = {each.key: each.prompt for each in comparable_questions(current_version(project).rubric)}
        question = status.question if status.question in questions else ""
        super().__init__(data, initial={"question": question, "shows_precedents": status.shows_precedents})
        self.fields["question"] = forms.ChoiceField(
            label="What the learner learns",
            choices=[("", "Allow or decline, or else the first question"), *questions.items()],
            required=False,
        )
        self.order_fields(["question"])
