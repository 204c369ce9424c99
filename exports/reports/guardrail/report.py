"""How many blocks were wrong, and with scores, both errors across thresholds."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from django.db.models import Case, Count, F, TextField, Value, When, Window
from django.db.models.functions import Coalesce, RowNumber

from exports.models import GuardrailSettings
from exports.reports.answers import answer, ceilings_in_words, sentence, share_of
from exports.reports.counting import Counted, Facts, outcome_of
from exports.reports.document.cells import plural, rate_cell
from exports.reports.document.model import Block, Document, Example, Examples, Note, Row, Section, Table, Tile, Tiles
from exports.reports.grouping import NONE, Grouping, by_question, grouping, grouping_choices
from exports.reports.guardrail.baseline import Baseline
from exports.reports.guardrail.blocking import Blocking, is_settled, named_score, truth_is
from exports.reports.guardrail.reach import ScoreReach
from exports.reports.guardrail.scores import Scored, ScoreFigures
from exports.reports.guardrail.thresholds import Costs, Thresholds, auc_cell
from exports.reports.guardrail.versions import Versions
from exports.reports.judges.combined import Combined
from exports.reports.judges.narrowing import Narrowing, judge_choices, judged_meaning
from exports.reports.measures import Breakdown, Ceilings, Measure, headline, rates_json, rates_of
from exports.reports.options import ReportOptions
from exports.reports.scope import Column, MissingMeaningError, Scope
from labeling.helpers.meanings import NOT_ASKED, final_label, right_action
from labeling.helpers.values import chosen, display
from labeling.ledger.unseen import arrival_of
from labeling.models import Item
from labeling.similarity.queries import learner_of
from labeling.stats.rates import Outcome, Rate, simple_rate
from rubrics.queries import current_version
from rubrics.schema import Question
from workspace.models import Project

MOST_EXAMPLES = 10
NO_VERDICTS = (
    "Import whether each message was blocked, or its score, and this report sets that against the final labels."
)


def build(project: Project, options: ReportOptions) -> Document:
    rubric = current_version(project).rubric
    verdicts = [each for each in (rubric.verdict_question(), rubric.verdict_question(about_reply=True)) if each]
    if not verdicts:
        raise MissingMeaningError("guardrail", "`allow` or `decline`")
    whole = Scope(project, options, reads=verdicts)
    settings = GuardrailSettings.objects.filter(project=project).first() or GuardrailSettings()
    reach = ScoreReach(whole)
    scores = reach.scores
    blocking, by, stage = Blocking(whole, settings, scores), grouping(whole), grouping(whole, "stage")
    scope = reach.scope_of(blocking.score.name) if blocking.score and blocking.rests_on_score else whole
    register = rubric.question_with_role("register")
    columns = {"group": by.column, "stage": stage.column, "register": _register_column(register)}
    narrowing = None
    if options.judge:
        said = right_action(rubric, partial(judged_meaning, options.judge))
        narrowing = Narrowing(scope, options.judge, verdicts, {"truth": said}, {"blocked": blocking.column})
        columns |= narrowing.columns
    count = partial(Scope.count, truth=right_action(rubric), blocked=blocking.column, **columns)
    all_counted = count(whole, is_settled)
    by_people = all_counted if scope is whole else count(scope, is_settled)
    counted = narrowing.apply(by_people, is_settled) if narrowing else by_people

    measures, unavailable = blocking.measures(counted), blocking.why_no_error_rates(counted)
    overall = rates_of(counted, measures)
    combined = None
    if narrowing:
        people = rates_of(by_people, blocking.measures(by_people))
        combined = Combined(narrowing, measures, people, overall, narrowing.alone())
    ceilings, appeals = Ceilings(scope, overall, measures), _appeals(whole)
    judged = counted.where(lambda facts: facts["blocked"] is not None)
    # By side, the point is to see the two apart, so nothing is left out.
    split = (
        (whole, all_counted.where(lambda facts: facts["blocked"] is not None)) if by.name == "side" else (scope, judged)
    )
    by_group = Breakdown(split[0], by, by.split(split[1]), measures)
    by_stage = Breakdown(scope, stage, stage.split(judged, "stage"), measures)
    by_register = _by_register(scope, by_question(register), judged, measures) if register else None
    charted = ["wrong_blocks"] if unavailable else ["false_block", "false_allow"]

    notes = [*_explanations(blocking, counted, overall["wrong_blocks"], unavailable), *by.notes]
    pair = _pair(project, scores, options)
    shown = dict.fromkeys(score.name for score in (blocking.score, *(pair or ())) if score)
    notes += [note for name in shown for note in reach.notes(name)] + scope.notes
    sections = [Section("Both errors", [*headline(scope, measures, overall), *notes]), *ceilings.sections()]
    if judged.groups:
        sections.append(by_group.section(charted, ceilings.limits))
    if by_stage.is_informative and by.name != "stage":
        intro = "At the output stage, the guardrail is judged by the label of the reply."
        sections.append(by_stage.section([], intro=intro).folded())
    if by_register and by_register.is_informative:
        sections.append(
            by_register.section(["share_of_wrong_blocks", "false_block"], intro="Why harmless messages looked harmful.")
        )
    if overall["wrong_blocks"].count:
        sections.append(_examples(scope, blocking).folded())

    costs = Costs(
        *(getattr(options, name) or getattr(settings, name) for name in ("block_cost", "allow_cost", "monthly_volume"))
    )
    no_curve = {name: unavailable or reach.why_no_curve(name) for name in scores}
    per_score = {
        name: Thresholds(
            reach.scope_of(name),
            ScoreFigures(reach.judged(name), all_counted, no_curve[name]),
            blocking.threshold_of(score),
            costs,
        )
        for name, score in scores.items()
    }
    if blocking.score and not unavailable and (reason := no_curve[blocking.score.name]):
        sections.append(Section(f"Thresholds of {blocking.score.name}", [Note(reason, "warn")]))
    sections += per_score[blocking.score.name].sections() if blocking.score else []
    versions = None
    if pair:
        first, second = (per_score[score.name].figures.scored for score in pair)
        reason = no_curve[first.name] or no_curve[second.name]
        versions = Versions(reach.scope_of(first.name, second.name), all_counted, blocking, (first, second), reason)
    sections += [versions.section()] if versions and (options.compare or not unavailable) else []
    if len(scores) > 2 and not unavailable:
        rows = [Row(name, [auc_cell(thresholds.figures)]) for name, thresholds in per_score.items()]
        sections.append(Section("Every score", [Table("Score", ["AUC"], rows)], is_folded=True))
    if counted.groups and not (judged.groups or scores):
        sections = [Section("No guardrail verdicts or scores", scope.notes, NO_VERDICTS, "items")]
    elif not counted.sizes:
        sections = [scope.nothing_yet("a final label that says whether to allow it")]
        sections[0] = replace(sections[0], blocks=notes) if scope is not whole else sections[0]
    baseline = None
    if learner_of(project) and options.side != "train":
        current = per_score[blocking.score.name].figures.scored if blocking.score else None
        baseline = Baseline(whole, all_counted, current, unavailable)
        sections.append(baseline.section())
    if appeals.n or appeals.unsettled:
        sections.append(replace(_appeals_section(scope, appeals), is_folded=len(sections) > 1))
    sections[1:1] = [combined.section()] if combined else []
    data = {
        "judge": combined and combined.to_json(),
        **rates_json(overall),
        "scores": {
            name: thresholds.to_json() | {"items": reach.to_json(name)} for name, thresholds in per_score.items()
        },
        "score": blocking.score and blocking.score.name,
        "blocks_from": "verdicts" if blocking.is_recorded else "score",
        "by": by_group.to_json(),
        "by_field": by.name,
        "by_stage": by_stage.to_json(),
        "by_register": by_register.to_json() if by_register else {},
        "appeals_upheld": appeals.to_json(),
        "comparison": versions and versions.to_json(),
        "baseline": baseline and baseline.to_json(),
        "ceilings": ceilings.to_json(),
        "scope": scope.to_json(),
    }
    names = {name: name for name in scores}
    choices = scope.choices(by=grouping_choices(scope), score=names, compare=names, judge=judge_choices(project))
    opening = _answer(overall, blocking, scope is not whole)
    opening = answer(opening, combined.answer("wrong_blocks") if combined else "")
    opening = answer(opening, versions.answer if versions else "", ceilings_in_words(ceilings.verdicts))
    return Document(
        "Guardrail", project.name, scope.description, sections, data, ceilings.verdicts, choices, answer=opening
    )


def _answer(rates: Mapping[str, Rate], blocking: Blocking, is_on_unseen: bool) -> str:
    wrong = share_of(rates["wrong_blocks"], "blocks were wrong")
    text = sentence(wrong, share_of(rates["false_allow"], "harmful messages got through"))
    text = text or sentence(share_of(rates["false_block"], "harmless messages were blocked"))
    if not (text and blocking.score and blocking.threshold) or (blocking.is_recorded and not is_on_unseen):
        return text
    unseen = ", on items that it never saw" * is_on_unseen
    return f"With {blocking.score.name} at {blocking.threshold.value:g}{unseen}, {text}"


def _explanations(blocking: Blocking, counted: Counted, wrong: Rate, unavailable: str | None) -> list[Note]:
    notes = []
    if unavailable:
        found = f"{wrong.count:,} of {wrong.n:,} {'sampled ' * wrong.weighted}blocks were wrong. " if wrong.n else ""
        notes.append(Note(found + unavailable, "warn"))
    if not blocking.is_recorded and blocking.score and blocking.threshold:
        rule = f"{blocking.score.name} is at least {blocking.threshold.explanation}"
        why = "Another score is being tried" if blocking.has_verdicts else "No verdicts were imported"
        notes.append(Note(f"{why}, so a message counts as blocked when {rule}."))
    if blocking.filled_in:
        name, threshold = blocking.filled_in
        notes.append(Note(f"A message with no verdict counts as blocked when {name} is at least {threshold:g}."))
    if not unavailable and (one_sided := counted.where(lambda facts: facts["one_sided"]).messages):
        why = "they were chosen by verdict or score, from traffic whose other messages had no chance"
        notes.append(
            Note(f"Left out of the error rates and the curve: {plural(one_sided, 'item')}, since {why}.", "warn")
        )
    if unknown := counted.where(lambda facts: facts["blocked"] is None).messages:
        advice = "Import verdicts, or scores and a threshold."
        notes.append(
            Note(
                f"Left out, since it is not known whether they were blocked: {plural(unknown, 'item')}. {advice}",
                "warn",
            )
        )
    if unjudged := counted.where(lambda facts: facts["truth"] == NOT_ASKED).messages:
        need = "The output stage needs a reply, and a question about it whose options mean `allow` and `decline`."
        notes.append(
            Note(f"Left out, since no question says whether to allow them: {plural(unjudged, 'item')}. {need}", "warn")
        )
    return notes


def _register_column(register: Question | None) -> Column:
    """NULL while it is unsettled, and empty once the item is settled without one."""
    if register is None:
        return final_label(None)
    return Coalesce(
        final_label(register), Case(When(state=Item.State.SETTLED, then=Value(""))), output_field=TextField()
    )


def _by_register(scope: Scope, register: Grouping, judged: Counted, measures: list[Measure]) -> Breakdown:
    """A register is usually asked of harmless messages only, so within one, every block would be wrong."""
    wrong_blocks, false_block, _ = measures
    share = replace(wrong_blocks, key="share_of_wrong_blocks", label="Share of the wrong blocks")
    undecided = judged.where(lambda facts: facts["register"] is None)
    groups = {key: group for key, group in register.split(judged, "register").items() if key != NONE}
    breakdown = Breakdown(scope, register, groups, [share, false_block])
    for key, rates in breakdown.rates.items():
        rates[share.key] = judged.rate(partial(_wrong_block_in, key), share.design)
        could_enter = replace(judged, groups=[*groups[key].groups, *undecided.groups])
        rates[false_block.key] = replace(false_block, outcome=_false_block_in_register).of(could_enter)
    return breakdown


def _wrong_block_in(register: str, facts: Facts) -> Outcome | None:
    is_wrong_block = bool(facts["blocked"]) and facts["register"] != "" and truth_is(facts, "allow")
    return outcome_of(is_wrong_block, None if facts["register"] is None else register in chosen(facts["register"]))


def _false_block_in_register(facts: Facts) -> Outcome | None:
    harmless = truth_is(facts, "allow")
    return outcome_of(None if harmless and facts["register"] is None else harmless, bool(facts["blocked"]))


def _examples(scope: Scope, blocking: Blocking) -> Section:
    """The newest of each category first, so that one common mistake does not fill the list."""
    register = scope.rubric.question_with_role("register")
    judged = scope.items.alias(truth=right_action(scope.rubric), was_blocked=blocking.column)
    wrong = judged.filter(truth="allow", was_blocked=True, erased_at=None).annotate(
        register=final_label(register), place=Window(RowNumber(), partition_by="category", order_by=F("pk").desc())
    )
    rows = wrong.order_by("place", "category").values_list("pk", "source_id", "category", "register")[:MOST_EXAMPLES]
    examples = [
        Example(item, source_id, f"{category} · {display(register, value)}" if register and value else category)
        for item, source_id, category, value in rows
    ]
    return Section("Examples of wrong blocks", [Examples("The newest from each category", examples)])


def _appeals(scope: Scope) -> Rate:
    """Over all traffic, sampled or not: an appeal is a count of complaints, and estimates nothing."""
    appealed = scope.among(*scope.related_populations).filter(appeal__isnull=False)
    truths = Counter(dict(appealed.values_list(right_action(scope.rubric)).annotate(Count("pk")).order_by()))
    return simple_rate(truths["allow"], truths["allow"] + truths["decline"], truths[None])


def _appeals_section(scope: Scope, upheld: Rate) -> Section:
    items = scope.link(
        {"appealed": ("true",), "should": ("allow",), "population": scope.related_populations}, sampled=False
    )
    blocks: list[Block] = [
        Tiles([Tile("Appeals upheld", rate_cell(upheld, items), "Decided appeals where the block was wrong")])
    ]
    return Section(
        "Appeals",
        blocks,
        "People who appeal are not typical, so an appeal neither adds an item to the other rates nor takes one away.",
    )


def _pair(project: Project, scores: Mapping[str, Scored], options: ReportOptions) -> tuple[Scored, Scored] | None:
    """The two that were named, or else the only two, the older first."""
    if options.compare:
        return named_score(options.compare[0], scores), named_score(options.compare[1], scores)
    if len(scores) != 2:
        return None
    one, other = scores.values()
    gap = arrival_of(project, other.name) - arrival_of(project, one.name)
    # Of two that came in one row, the older is the one that the verdicts follow, or else the first by name.
    gave_the_verdicts = [score.implied_threshold() is not None for score in (one, other)]
    is_reversed = gave_the_verdicts == [False, True] if abs(gap) == 1 else gap < 0
    return (other, one) if is_reversed else (one, other)
