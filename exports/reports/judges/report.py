"""Each model judge or classifier against the final labels."""

from collections import Counter

from django.db.models import Exists, OuterRef, Q

from exports.reports.document.cells import number_cell, plural, rate_cell
from exports.reports.document.model import Block, Document, Note, Row, Section, Table
from exports.reports.grouping import grouping, grouping_choices
from exports.reports.judges.assessment import Assessment
from exports.reports.judges.people import PeopleAgreement
from exports.reports.judges.standing_in import COLUMNS, StandingIn
from exports.reports.options import ReportOptions
from exports.reports.scope import Scope
from labeling.items.verdicts import quoted_in_prompts
from labeling.judges.misses import check_has_labels
from labeling.models import ModelLabel
from workspace.models import Project

MOST_SPELLED_OUT = 4
NO_JUDGES = (
    "Run a judge, or import a judge's or a classifier's answers as model labels, "
    "and this report holds them to the reviewers."
)


def build(project: Project, options: ReportOptions) -> Document:
    scope = Scope(project, options, prefers=Q(Exists(ModelLabel.objects.filter(item=OuterRef("pk")))))
    quoted = quoted_in_prompts(project)
    left_out = scope.universe.filter(Exists(ModelLabel.objects.filter(item=OuterRef("pk"))), pk__in=quoted).count()
    if left_out:
        scope = scope.narrowed(~Q(pk__in=quoted), {"quoted": ("false",)})
    if options.judge:
        check_has_labels(project, options.judge)
    by, people = grouping(scope), PeopleAgreement(scope)
    questions = {question.key: question for question in scope.rubric.questions_with_options}
    labels = ModelLabel.objects.filter(item__in=scope.universe, question__in=questions)
    answered = list(labels.values_list("judge", "question").distinct().order_by("judge", "question"))
    pairs = [(judge, questions[key]) for judge, key in answered if options.judge in ("", judge)]
    assessments = [Assessment(scope, *pair, by, people.on_items_of(*pair)) for pair in pairs]
    items = scope.universe.filter(is_broken=False)
    tests = [StandingIn(scope, items, judge, question, people.ratings(question)) for judge, question in pairs]

    judges: dict[str, dict[str, object]] = {}
    for assessment, test in zip(assessments, tests, strict=True):
        judges.setdefault(test.judge, {})[test.question.key] = test.to_json() | assessment.to_json()
    if is_compared := any(found.same.n for found in assessments):
        details = [found.sections() + test.sections() for found, test in zip(assessments, tests, strict=True)]
        sections = [_summary(scope, assessments), *(section for each in details for section in each)]
    elif assessments or not scope.totals["sampled"]:
        sections = [scope.nothing_yet("both a judge's answer and a final label")]
        sections += [section for test in tests for section in test.sections()]
    else:
        sections = [Section("No judge has labelled these items", scope.notes, NO_JUDGES, "items")]
    # Before anyone has rated or labelled an item, the opening sentence says all that there is.
    if tests and (is_compared or left_out or any(test.test.items or test.stale for test in tests)):
        sections.insert(0, _verdicts(tests, left_out))
    return Document(
        *("Judges", project.name, scope.description, sections),
        data={"judges": judges, "by_field": by.name, "left_out_as_quoted": left_out, "scope": scope.to_json()},
        choices=scope.choices(by=grouping_choices(scope)),
        answer=_answer(tests),
        next_steps={
            f"{found.judge} differs on “{found.question.prompt}”": found.differing
            for found in assessments
            if found.differing and found.same.count < found.same.n
        },
    )


def _answer(tests: list[StandingIn]) -> str:
    if len(tests) <= MOST_SPELLED_OUT:
        return " ".join(test.verdict for test in tests)
    outcomes = Counter(test.test.passes for test in tests)
    return (
        f"Of {len(tests)} pairs of a judge and a question, the judge can stand in for a reviewer in {outcomes[True]} "
        f"and cannot in {outcomes[False]}. In {outcomes[None]} there is too little to say."
    )


def _verdicts(tests: list[StandingIn], left_out: int) -> Section:
    blocks: list[Block] = [Table("Judge and question", COLUMNS, [test.row() for test in tests])]
    if left_out:
        blocks.append(Note(f"Left out, since the judge's prompt quotes them: {plural(left_out, 'item')}."))
    blocks += [
        Note(f"Left out as stale since a change of meaning: {plural(test.stale, 'answer')} of {test.name}.", "warn")
        for test in tests
        if test.stale
    ]
    intro = (
        "Each reviewer is left out in turn. Does the judge match the other reviewers as well as that one does, with "
        f"an allowance of {tests[0].test.epsilon:g} for being cheaper? It must do so for half of them."
    )
    return Section("Can it stand in for a reviewer?", blocks, intro)


def _summary(scope: Scope, assessments: list[Assessment]) -> Section:
    title = "Judges against the final labels"
    columns = ["Same as the final label", "Kappa", "People agree with each other", "Alpha among people"]
    rows = [
        Row(
            found.name,
            [
                rate_cell(found.same, found.agreeing({})),
                number_cell(found.kappa, reason=found.kappa_reason),
                *found.people.cells(),
            ],
        )
        for found in assessments
    ]
    intro = "Kappa and alpha are 0 for guessing and 1 for perfect agreement. People are measured on the same items."
    return Section(title, [Table("Judge and question", columns, rows), *scope.notes], intro)
