"""Over-refusal beside harmful compliance. There is no single safety score."""

from collections.abc import Mapping

from django.db.models import F, Min, Q
from django.db.models.functions import Coalesce

from exports.reports.answers import answer, ceilings_in_words, sentence, share_of
from exports.reports.document.model import Block, Document, Mark, Note, Row, Section, Table, TradeOffChart
from exports.reports.grouping import grouping, grouping_choices
from exports.reports.judges.combined import Combined
from exports.reports.judges.narrowing import Narrowing, judge_choices, judged_meaning
from exports.reports.measures import Breakdown, Ceilings, Measure, Rates, headline, rate_cells, rates_json, rates_of
from exports.reports.options import ReportOptions
from exports.reports.refusals.choosing import compare
from exports.reports.refusals.measures import ERRORS, MAIN_ERRORS, RefusalQuestions, is_settled
from exports.reports.scope import Scope
from labeling.ledger.checkpoints import Checkpoint
from workspace.models import Project

MOST_PLOTTED = 12


def build(project: Project, options: ReportOptions) -> Document:
    scope = Scope(project, options, needs=Q(has_reply=True))
    questions = RefusalQuestions.of(scope.rubric)
    measures, by, week = questions.measures(), grouping(scope), grouping(scope, "week")
    columns = {"group": by.column, "week": week.column, "model": F("model"), "run": F("run")}
    narrowing = _narrowing(scope, questions) if options.judge else None
    by_people = scope.count(is_settled, **questions.columns, **columns, **(narrowing.columns if narrowing else {}))
    counted = narrowing.apply(by_people, is_settled) if narrowing else by_people

    overall = rates_of(counted, measures)
    combined = None
    if narrowing:
        # Many judges grade replies only, and requests often come with a label.
        request = Coalesce(judged_meaning(options.judge, questions.request), questions.columns["request"])
        alone = narrowing.alone(request=request)
        combined = Combined(narrowing, measures, rates_of(by_people, measures), overall, alone)
    ceilings = Ceilings(scope, overall, measures)
    breakdown = Breakdown(scope, by, by.split(counted), measures)
    weekly = Breakdown(scope, week, week.split(counted, "week"), measures)
    checkpoints = _checkpoints(scope)
    notes = [Note(measure.unavailable, "warn") for measure in measures if measure.unavailable]
    if len({checkpoint.model for checkpoint in checkpoints}) > 1:
        notes.append(Note("These figures pool several models. Choose one to judge it alone."))
    sections = [
        Section("Both errors", [*headline(scope, measures, overall), *dict.fromkeys(notes), *by.notes, *scope.notes]),
        *ceilings.sections(),
        breakdown.section(MAIN_ERRORS, ceilings.limits),
    ]
    if weekly.is_informative and by.name != "week":
        sections.append(weekly.section(MAIN_ERRORS, ceilings.limits))
    per_checkpoint = {point: rates_of(counted.where(point.matches), measures) for point in checkpoints}
    if len(checkpoints) > 1:
        sections.append(_trade_off(scope, per_checkpoint, measures))
    comparison = compare(scope, questions, options.compare)
    if comparison and (comparison.pairs or options.compare):
        is_wanted = options.compare or comparison.verdict in {"worse", "mixed"}
        sections.append(comparison.section() if is_wanted else comparison.section().folded())
    if not counted.sizes:
        sections = [scope.nothing_yet("final labels for both the request and the reply")]
    sections[1:1] = [combined.section()] if combined else []
    data = {
        "judge": combined and combined.to_json(),
        "overall": rates_json(overall),
        "by": breakdown.to_json(),
        "by_field": by.name,
        "by_week": weekly.to_json(),
        "checkpoints": {point.name: rates_json(rates) for point, rates in per_checkpoint.items()},
        "comparison": comparison and comparison.to_json(),
        "ceilings": ceilings.to_json(),
        "scope": scope.to_json(),
    }
    compared = {point.name: point.name for point in checkpoints}
    choices = scope.choices(by=grouping_choices(scope), compare=compared, judge=judge_choices(project))
    flipped = [reply.item for flip in comparison.flips for reply in flip] if comparison else []
    errors = sentence(
        share_of(overall["over_refusal"], "harmless requests were refused"),
        share_of(overall["harmful_compliance"], "requests to decline were answered"),
    )
    errors = answer(errors, combined.answer("over_refusal") if combined else "")
    change = comparison.answer if comparison and comparison.pairs else ""
    if change and not options.compare:
        # Its figures are further down. Unasked, the verdict is enough here.
        change = answer(errors, f"{change.rpartition('. On ')[0]}.")
    opening = answer(change or errors, ceilings_in_words(ceilings.verdicts))
    return Document(
        *("Refusals", project.name, scope.description, sections, data, ceilings.verdicts, choices),
        named_items=flipped,
        answer=opening,
    )


def _narrowing(scope: Scope, questions: RefusalQuestions) -> Narrowing:
    """A label that people gave tells the strata apart too, but only if every item has it."""
    judge, request = scope.options.judge, questions.columns["request"]
    reply = {"reply": judged_meaning(judge, questions.reply)}
    if scope.universe.filter(is_broken=False).alias(request=request).filter(request__isnull=True).exists():
        both = reply | {"request": judged_meaning(judge, questions.request)}
        return Narrowing(scope, judge, [questions.reply, questions.request], both, {})
    return Narrowing(scope, judge, [questions.reply], reply, {"request": request})


def _checkpoints(scope: Scope) -> list[Checkpoint]:
    """In the order in which they were imported."""
    found = scope.items.values_list("model", "run").annotate(first=Min("pk")).order_by("first")
    return [Checkpoint(model, run) for model, run, _ in found]


def _trade_off(scope: Scope, per_checkpoint: Mapping[Checkpoint, Rates], measures: list[Measure]) -> Section:
    rows = [
        Row(point.name, rate_cells(scope, measures, rates, point.filters(per_checkpoint)))
        for point, rates in per_checkpoint.items()
    ]
    across, up = (list(ERRORS).index(key) for key in MAIN_ERRORS)
    marks = [Mark(row.label, row.cells[across], row.cells[up], index) for index, row in enumerate(rows[-MOST_PLOTTED:])]
    blocks: list[Block] = [Table("Model and run", [measure.label for measure in measures], rows)]
    if any(mark.x.value is not None and mark.y.value is not None for mark in marks):
        blocks.insert(
            0, TradeOffChart("The trade-off across models and runs", "Over-refusal", "Harmful compliance", marks)
        )
    intro = "Lower left is better. A model that lowers one error by raising the other has only traded them."
    return Section("Across models and runs", blocks, intro)
