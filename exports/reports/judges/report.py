"""Each model judge or classifier against the final labels."""

from django.db.models import Exists, OuterRef, Q

from exports.reports.document.cells import number_cell, rate_cell
from exports.reports.document.model import Document, Row, Section, Table
from exports.reports.grouping import grouping, grouping_choices
from exports.reports.judges.assessment import Assessment
from exports.reports.judges.people import PeopleAgreement
from exports.reports.options import ReportOptions
from exports.reports.scope import Scope
from labeling.models import ModelLabel
from workspace.models import Project

NO_JUDGES = (
    "Import a judge's or a classifier's answers as model labels, and this report sets them against the final labels."
)


def build(project: Project, options: ReportOptions) -> Document:
    scope = Scope(project, options, prefers=Q(Exists(ModelLabel.objects.filter(item=OuterRef("pk")))))
    by, people = grouping(scope), PeopleAgreement(scope)
    questions = {question.key: question for question in scope.rubric.questions_with_options}
    labels = ModelLabel.objects.filter(item__in=scope.items, question__in=questions)
    assessments = [
        Assessment(scope, judge, questions[key], by, people.on_items_of(judge, questions[key]))
        for judge, key in labels.values_list("judge", "question").distinct().order_by("judge", "question")
    ]

    judges: dict[str, dict[str, object]] = {}
    for assessment in assessments:
        judges.setdefault(assessment.judge, {})[assessment.question.key] = assessment.to_json()
    if any(found.same.n for found in assessments):
        sections = [_summary(scope, assessments), *(section for found in assessments for section in found.sections())]
    elif assessments or not scope.totals["sampled"]:
        sections = [scope.nothing_yet("both a judge's answer and a final label")]
    else:
        sections = [Section("No judge has labelled these items", scope.notes, NO_JUDGES, "items")]
    return Document(
        *("Judges", project.name, scope.description, sections),
        data={"judges": judges, "by_field": by.name, "scope": scope.to_json()},
        choices=scope.choices(by=grouping_choices(scope)),
        next_steps={
            f"{found.judge} differs on “{found.question.prompt}”": found.differing
            for found in assessments
            if found.differing and found.same.count < found.same.n
        },
    )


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
