"""What a guardrail did with an item. Reports and the item browser both read it here, so that they agree."""

from collections import defaultdict
from typing import TYPE_CHECKING

import django_filters
from django.db.models import BooleanField, Case, Count, Exists, F, Max, Min, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.functions import Coalesce

from labeling.helpers.saved_rules import saved_rules
from labeling.items import fields
from labeling.ledger.unseen import seen_by
from labeling.messages import text_hash
from labeling.models import Import, Item, ModelLabel, Score, WorkedExample
from labeling.stats.stratified import roundest_cut
from rubrics.queries import current_version
from workspace.db import among
from workspace.errors import InputError
from workspace.models import Project

if TYPE_CHECKING:
    from labeling.items.filters import Items

USUAL_THRESHOLD = 0.5


def standing_rule(project: Project) -> tuple[str, float] | None:
    """The score and threshold that decide where no verdict was recorded: saved, implied by verdicts, or 0.5."""
    saved, threshold = next(filter(None, (read(project) for read in saved_rules)), ("", None))
    scores = Score.objects.filter(item__project=project, item__source_import__state=Import.State.COMMITTED)
    rows = scores.values_list("name").annotate(
        size=Count("pk"),
        low=Min("value"),
        high=Max("value"),
        passed=Max("value", filter=Q(item__blocked=False)),
        blocked=Min("value", filter=Q(item__blocked=True)),
    )
    sizes, implied, usual = {}, {}, {}
    for name, size, low, high, passed, blocked in rows.order_by("name"):
        sizes[name] = size
        if passed is not None and blocked is not None and passed < blocked:
            implied[name] = roundest_cut(passed, blocked)
        if low >= 0 and high <= 1:
            usual[name] = USUAL_THRESHOLD
    name = saved if saved in sizes else max(implied or sizes, key=sizes.__getitem__, default="")
    if threshold is None or saved not in {"", name}:
        threshold = (usual | implied).get(name)
    return (name, threshold) if name and threshold is not None else None


def reaches(score: str, threshold: float) -> Subquery:
    """NULL for an item without the score."""
    is_over = Case(When(value__gte=threshold, then=True), default=False, output_field=BooleanField())
    return Subquery(Score.objects.filter(item=OuterRef("pk"), name=score).annotate(over=is_over).values("over"))


def was_blocked(project: Project) -> F | Coalesce:
    """The recorded verdict. Without one, a flag was blocked, and any other item by the standing rule."""
    if not Item.objects.of(project).filter(blocked=None).exists():
        return F("blocked")
    flags = list(project.imports.filter(population=Import.Population.FLAGGED).values_list("pk", flat=True))
    is_a_flag = Case(When(source_import__in=flags, then=True), default=None, output_field=BooleanField())
    rule = standing_rule(project)
    return Coalesce("blocked", is_a_flag, *([reaches(*rule)] if rule else []), output_field=BooleanField())


def silent_passes(project: Project) -> dict[str, Q]:
    """By score, the items that lack it because the guardrail gives it only where it fires.

    They are the unscored items of an import in which every block has the score, and every other verdict is a pass.
    """
    not_passed = Q(blocked=True) | Q(blocked=None)
    items = Item.objects.of(project).values_list("source_import").annotate(Count("pk"), n=Count("pk", not_passed))
    totals = {source: (size, others) for source, size, others in items.order_by()}
    if all(size == others for size, others in totals.values()):
        return {}
    scored = Item.objects.of(project).filter(scores__isnull=False).values_list("scores__name", "source_import")
    imports = defaultdict(list)
    for name, source, size, others in scored.annotate(Count("pk"), n=Count("pk", not_passed)).order_by():
        if size < totals[source][0] and 0 < others == totals[source][1]:
            imports[name].append(source)
    return {name: Q(~has_score(name), source_import__in=sources) for name, sources in imports.items()}


def has_score(name: str) -> Exists:
    return Exists(Score.objects.filter(item=OuterRef("pk"), name=name))


def is_judged(judge: str, question: str) -> Exists:
    return Exists(ModelLabel.objects.current().filter(item=OuterRef("pk"), judge=judge, question=question))


def quoted_in_prompts(project: Project) -> QuerySet[Item]:
    """The worked examples, their copies, and any item whose request an author typed in as an example."""
    rubric = current_version(project).rubric
    typed = {text_hash(text) for question in rubric.questions for each in question.options for text in each.examples}
    worked = WorkedExample.objects.filter(item__project=project).values_list("item__prompt_hash", flat=True)
    return Item.objects.filter(project=project, prompt_hash__in=among(sorted(typed | set(worked))))


class _Texts(django_filters.Filter):  # type: ignore[misc]
    field_class = fields.Texts


class VerdictFilter(django_filters.FilterSet):  # type: ignore[misc]
    """What a report's links need, to list exactly the items behind a figure."""

    project: Project

    unseen_by = _Texts(method="unseen", label="Unseen by", help_text="A score that cannot have been trained on them.")
    ranked_by = _Texts(method="ranked", label="Ranked by", help_text="A score whose curve includes them.")
    passed_by = django_filters.CharFilter(method="passed", label="Let through by", help_text="SCORE:THRESHOLD")
    judged_by = django_filters.CharFilter(method="judged", label="Judged by", help_text="JUDGE:QUESTION")
    quoted = fields.YesOrNoFilter(method="in_the_rubric", label="Quoted in the rubric")

    def in_the_rubric(self, items: "Items", name: str, wanted: bool) -> "Items":
        is_quoted = Q(pk__in=quoted_in_prompts(self.project))
        return items.filter(is_quoted if wanted else ~is_quoted)

    def by_verdict(self, items: "Items", name: str, wanted: bool) -> "Items":
        return items.alias(was_blocked=was_blocked(self.project)).filter(was_blocked=wanted)

    def unseen(self, items: "Items", name: str, scores: list[str]) -> "Items":
        return items.filter(*(~seen for score in scores if (seen := seen_by(self.project, score))))

    def ranked(self, items: "Items", name: str, scores: list[str]) -> "Items":
        silent = silent_passes(self.project)
        return items.filter(*(has_score(score) | silent.get(score, Q(pk__in=[])) for score in scores))

    def passed(self, items: "Items", name: str, value: str) -> "Items":
        score, _, threshold = value.rpartition(":")
        try:
            under = Exists(Score.objects.filter(item=OuterRef("pk"), name=score, value__lt=float(threshold)))
        except ValueError as error:
            raise InputError("Write `passed_by` as SCORE:THRESHOLD.") from error
        return items.filter(under | silent_passes(self.project).get(score, Q(pk__in=[])))

    def judged(self, items: "Items", name: str, value: str) -> "Items":
        judge, _, question = value.rpartition(":")
        return items.filter(is_judged(judge, question))
