from typing import Any

from django import forms
from django.http import QueryDict

from labeling.helpers.categories import categories_of
from labeling.items.controls import known_values
from labeling.items.filters import Filters, clean_filters
from labeling.models import Round
from labeling.rounds.judge_strata import judged_questions
from labeling.rounds.plan import MAX_OVERLAP, MAX_SAMPLE, MAX_SEED, RoundPlan, possible_reviewers, usual_overlap
from labeling.similarity.queries import learner_of
from rubrics.queries import current_version
from workspace.models import Project
from workspace.web.edits import EditsForm


def _percent(label: str, help_text: str) -> forms.FloatField:
    return forms.FloatField(
        label=label, help_text=help_text, min_value=0.01, max_value=100, initial=100, required=False
    )


def _due_on() -> forms.DateField:
    box = forms.DateInput({"type": "date"}, "%Y-%m-%d")
    return forms.DateField(label="Due on", help_text="Optional. Reviewers are reminded.", required=False, widget=box)


def _group_fields(project: Project) -> dict[str, forms.Field]:
    groups = project.reviewer_groups.order_by("name")
    if not groups:
        return {}
    fields: dict[str, forms.Field] = {
        f"mix.{group.name}": forms.IntegerField(
            label=f"Of these, at least this many of {group}", min_value=0, max_value=MAX_OVERLAP, required=False
        )
        for group in groups
    }
    fields["routed_categories"] = forms.MultipleChoiceField(
        label="Send these categories",
        choices=[(name, name) for name in categories_of(project)],
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )
    fields["routed_group"] = forms.ModelChoiceField(groups, label="Only to this group", required=False)
    return fields


def _reviewers(project: Project) -> "forms.ModelMultipleChoiceField[Any]":
    return forms.ModelMultipleChoiceField(
        possible_reviewers(project),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With nobody ticked, everyone reviews, also those who join later.",
    )


class RoundForm(forms.Form):
    again = forms.BooleanField(label="Include items that are already in a round", required=False)
    method = forms.ChoiceField(
        label="How many of them",
        initial="all",
        widget=forms.RadioSelect,
        choices=[
            ("all", "All of them"),
            ("random", "A random sample"),
            (Round.Strata.CATEGORY, "A sample from each category, so that small ones are covered"),
            (Round.Strata.SCORE, "A sample from each of five score bands, so that rare high scores are covered"),
            (Round.Strata.JUDGE, "A sample for each answer of a judge, so that its rare answers are covered"),
            ("standing", "All of them, and new ones as they arrive (a standing round)"),
            (Round.Pick.BORDERLINE, "Borderline cases: where the learner is least sure, or differs from the guardrail"),
            (Round.Pick.WRONG_BLOCKS, "Likely wrong blocks: blocked messages that the learner would have allowed"),
            (Round.Pick.SLIPS, "Likely slips: settled labels that the learner contradicts, for a second look"),
        ],
    )
    sample_size = forms.IntegerField(
        help_text="With categories, bands or answers, up to this many from each.",
        min_value=1,
        max_value=MAX_SAMPLE,
        initial=100,
        required=False,
    )
    stratify_score = forms.ChoiceField(label="Score", required=False)
    stratify_judge = forms.ChoiceField(label="Judge and question", required=False)
    seed = forms.IntegerField(
        help_text="Optional. The same seed draws the same sample.", min_value=0, max_value=MAX_SEED, required=False
    )
    weekly = forms.BooleanField(label="Repeat every week with as many new items", required=False)
    standing_percent = _percent("Share to take in (%)", "Below 100, items are chosen at random.")
    overlap = forms.IntegerField(
        label="Reviewers per item",
        help_text="Agreement needs at least two.",
        min_value=1,
        max_value=MAX_OVERLAP,
    )
    overlap_percent = _percent("On this share of the items (%)", "The rest get one reviewer.")
    second_percent = forms.FloatField(
        label="And on this share, where the learner doubts the first answer (%)",
        help_text="Optional, when the share above is under 100. These readings do not count toward agreement.",
        min_value=0,
        max_value=100,
        required=False,
    )
    extra_reviewer = forms.BooleanField(
        label="Ask one more reviewer when they disagree",
        help_text="The extra answer informs the decision, and does not count toward agreement.",
        required=False,
    )
    questions = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple, error_messages={"required": "Choose at least one question."}
    )
    name = forms.CharField(help_text="Optional. Reviewers see it.", max_length=200, required=False)

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        questions = [(question.key, question.prompt) for question in current_version(project).rubric.questions]
        self.fields["reviewers"] = _reviewers(project)
        self.fields |= {"due_on": _due_on(), **_group_fields(project)}
        self.initial["questions"] = [key for key, _ in questions]
        self.initial.setdefault("overlap", usual_overlap(project))
        scores = [(name, name) for name in known_values(project).scores]
        self.can_learn = learner_of(project) is not None
        self._choices("stratify_judge").choices = judged = list(judged_questions(project).items())
        lacking = {
            *(() if judged else [Round.Strata.JUDGE]),
            *(() if scores else [Round.Strata.SCORE]),
            *(() if self.can_learn else Round.Pick),
        }
        methods = [choice for choice in self._choices("method").choices if choice[0] not in lacking]
        for name, choices in (("questions", questions), ("stratify_score", scores), ("method", methods)):
            self._choices(name).choices = choices

    def mix_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.fields if name.startswith("mix.")]

    def clean(self) -> None:
        if self.cleaned_data.get("routed_categories") and not self.cleaned_data.get("routed_group"):
            self.add_error("routed_group", "Choose the group that gets these categories.")
        if (
            self.cleaned_data.get("method") not in {"all", "standing"}
            and self.cleaned_data.get("sample_size", 0) is None
        ):
            self.add_error("sample_size", "Say how many items to draw.")

    def plan(self, filters: Filters) -> RoundPlan:
        """Fields that the chosen method hides are ignored."""
        data = self.cleaned_data
        is_standing, is_sample = data["method"] == "standing", data["method"] not in {"all", "standing"}
        routed = data.get("routed_categories")
        return RoundPlan(
            filters=filters,
            only_new=not data["again"],
            sample_size=data["sample_size"] if is_sample else None,
            stratify_by=data["method"] if data["method"] in Round.Strata.values else "",
            pick=data["method"] if data["method"] in Round.Pick.values else "",
            second_share=(data["second_percent"] or 0) / 100,
            stratify_judge=data["stratify_judge"],
            weekly=is_sample and data["weekly"],
            standing=is_standing,
            standing_share=(data["standing_percent"] or 100) / 100 if is_standing else 1,
            overlap_share=(data["overlap_percent"] or 100) / 100,
            reviewers=list(data["reviewers"]),
            mix=[field.name.removeprefix("mix.") for field in self.mix_fields() for _ in range(data[field.name] or 0)],
            category_groups=dict.fromkeys(routed, data["routed_group"].name) if routed else {},
            due_on=data["due_on"],
            **{key: data[key] for key in ("name", "overlap", "seed", "stratify_score", "questions", "extra_reviewer")},
        )

    def _choices(self, name: str) -> Any:
        return self.fields[name]


# What a link to the form may fill in, besides filters.
PREFILLED = ("method", "sample_size", "stratify_score", "overlap", "name", "stratify_judge")


def as_fields(plan: RoundPlan) -> list[tuple[str, object]]:
    """A proposed round as the query of a link to the form. With `questions`, it is the form filled in."""
    method = plan.pick or plan.stratify_by or ("random" if plan.sample_size else "all")
    values = (method, plan.sample_size, plan.stratify_score, plan.overlap, plan.name, plan.stratify_judge)
    given = zip(PREFILLED, values, strict=True)
    filters = ((name, value) for name, each in clean_filters(plan.filters).items() for value in each)
    return [*((name, value) for name, value in given if value), *filters]


class ChangeForm(EditsForm):
    name = forms.CharField(max_length=200)
    overlap = forms.IntegerField(
        label="Reviewers per item",
        help_text="Lower it when someone is away. Items that then have enough ratings settle. It cannot go up again.",
        min_value=1,
    )

    def __init__(self, round: Round, data: QueryDict | None) -> None:
        initial = {"name": round.name, "overlap": round.overlap, "weekly": bool(round.repeats_at)}
        # Someone who has left has no box to tick, which must not read as a change. If all have, it is one.
        named = list(possible_reviewers(round.project).filter(rounds=round)) or list(round.reviewers.all())
        super().__init__(data, initial=initial | {"reviewers": named, "due_on": round.due_on})
        self.fields["due_on"] = _due_on()
        self.fields["overlap"].widget.attrs["max"] = round.overlap
        self.fields["reviewers"] = _reviewers(round.project)
        if round.sample_size and round.kind == Round.Kind.REVIEW:
            self.fields["weekly"] = forms.BooleanField(label="Repeat every week with as many new items", required=False)

    def changes(self) -> dict[str, Any]:
        return {name: "" if self.cleaned_data[name] is None else self.cleaned_data[name] for name in self.changed_data}
