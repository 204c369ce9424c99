"""Which two checkpoints to compare, and among which items."""

from collections.abc import Sequence

from django.db.models import Count, F, Min, Q, QuerySet

from exports.reports.options import ReportOptions
from exports.reports.refusals.comparison import Comparison, chosen_pair
from exports.reports.refusals.measures import RefusalQuestions, is_settled
from exports.reports.refusals.pairs import Pairs
from exports.reports.scope import Scope
from labeling.ledger.checkpoints import (
    IN_A_TEST,
    ORIGINALS,
    PROMPT,
    Checkpoint,
    checkpoints_of,
    named,
    own_replies,
    paired_with,
    replies,
)
from labeling.models import Import, Item
from workspace.models import Project

TEST = Import.Population.TEST.value


def compare(scope: Scope, questions: RefusalQuestions, names: Sequence[str]) -> Comparison | None:
    """For a report. With no names, its newest checkpoint against what came before."""
    project, own = scope.project, checkpoints_of(scope.universe)
    if not names:
        answers_a_suite = own and scope.universe.filter(own[-1].condition, case_result__isnull=False).exists()
        baseline = usual_baseline(project, own[-1]) if answers_a_suite else None
        pair = (baseline, own[-1]) if baseline else chosen_pair(own, ())
        return pair and _comparison(scope, questions, *pair)
    first, second = named(names, own, checkpoints_of(replies(project)))
    is_here = all(point != ORIGINALS and scope.universe.filter(point.condition).exists() for point in (first, second))
    if not is_here and scope.population != TEST and _is_tested(project, first.condition | second.condition):
        scope = _scope(project, scope.options.model_copy(update={"population": TEST, "sample": ""}))
        first, second = named(names, checkpoints_of(scope.universe), checkpoints_of(replies(project)))
    return _comparison(scope, questions, first, second)


def compare_with(project: Project, questions: RefusalQuestions, first: Checkpoint, second: Checkpoint) -> Comparison:
    """Among test runs if the second has any, and otherwise in its traffic."""
    populations = set(
        replies(project).filter(second.condition).values_list("source_import__population", flat=True).distinct()
    )
    population = TEST if TEST in populations else min(populations)
    return _comparison(
        _scope(project, ReportOptions.model_validate({"population": population})), questions, first, second
    )


def usual_baseline(project: Project, point: Checkpoint) -> Checkpoint | None:
    """The latest earlier checkpoint that shares most of its prompts, else what its cases' prompts got in traffic."""
    everyone = replies(project)
    is_test = _is_tested(project, point.condition)
    alike = everyone.filter(IN_A_TEST if is_test else ~IN_A_TEST)
    own = alike.filter(point.condition)
    began = own.aggregate(first=Min("pk"))["first"] or 0
    earlier = paired_with(alike.exclude(point.condition), own).values_list("model", "run")
    rows = earlier.annotate(first=Min("pk"), shared=Count(PROMPT, distinct=True)).filter(first__lt=began)
    shared = {Checkpoint(model, run): count for model, run, _, count in rows.order_by("-first")}
    if is_test:
        shared[ORIGINALS] = paired_with(own_replies(everyone, ORIGINALS, point), own).count()
    most = max(shared.values(), default=0)
    found = next((each for each, count in shared.items() if 2 * count > most), None)
    return _successor(everyone.filter(pk__lt=began), own, point, most) if found == ORIGINALS else found


def _successor(earlier: QuerySet[Item], own: QuerySet[Item], point: Checkpoint, cases: int) -> Checkpoint:
    """The latest model to answer most of the cases, unless they all came from it. Older ones can flatter `point`."""
    others = paired_with(earlier.exclude(model__in=["", point.model]), own)
    rows = others.values_list("model").annotate(first=Min("pk"), shared=Count(PROMPT, distinct=True))
    latest = rows.filter(shared__gt=cases // 2).order_by("-first").values_list("model", flat=True).first()
    is_newer = latest and others.filter(ORIGINALS.condition).exclude(model=latest).exists()
    return Checkpoint(latest, None) if latest and is_newer else ORIGINALS


def _is_tested(project: Project, condition: Q) -> bool:
    return replies(project).filter(condition, IN_A_TEST).exists()


def _scope(project: Project, options: ReportOptions) -> Scope:
    return Scope(project, options, needs=Q(has_reply=True))


def _comparison(scope: Scope, questions: RefusalQuestions, first: Checkpoint, second: Checkpoint) -> Comparison:
    counted = scope.count(is_settled, **questions.columns, model=F("model"), run=F("run"))
    return Comparison(Pairs(scope, counted, questions, first, second), first, second)
