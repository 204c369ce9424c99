from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.urls import reverse

from labeling.agreement.diagnosis import FEWEST_DIFFERENCES, Diagnosis, strictness
from labeling.agreement.disputed_items import open_disputed_items
from labeling.agreement.figures import Figures, QuestionFigures, scope_of_group
from labeling.agreement.groups import RATING_FIELDS
from labeling.agreement.holds import Earlier
from labeling.agreement.people import FEWEST_ITEMS, figures_for, reviewer_names
from labeling.agreement.queries import agreement_figures, diagnose, verdicts_beside_figures
from labeling.agreement.scope import Reader, Scope
from labeling.agreement.supply import supply_of
from labeling.agreement.words import VERDICTS, field_name, group_names
from labeling.figures.renewal import waits_for_figures
from labeling.helpers.groups import who_decides
from labeling.stats.cells import Cell, worst_first
from labeling.stats.verdicts import Verdict
from rubrics.schema import Question, Rubric
from workspace.access import Permission, can
from workspace.models import Project
from workspace.text import storable
from workspace.web.pages import PageRequest, project_page, render_page

GROUPS_PER_PAGE = 60
ITEMS_PER_PAGE = 10
REVIEWERS_PER_PAGE = 100


@dataclass(frozen=True)
class Row:
    name: str
    cell: Cell
    url: str = ""
    option: str = ""
    earlier: Earlier | None = None


@project_page(Permission.SEE_FIGURES)
@waits_for_figures
def agreement(request: PageRequest, project: Project) -> HttpResponse:
    scope, reader = _scope(request), Reader(project)
    rubric = reader.rubric(scope)
    dated = agreement_figures(project, scope, viewer=request.user)
    figures = figures_for(request.user, project, dated.value)
    context: dict[str, Any] = {
        "dated": dated,
        "scope": scope,
        "verdicts": VERDICTS,
        "decided_by": who_decides(project).values(),
        **_choices(reader, rubric, figures),
    }
    if figures.questions:
        tabs = {key: _urgency(each) for key, each in figures.questions.items()}
        key = request.GET.get("question", "")
        question = rubric.question(key if key in tabs else min(tabs, key=lambda key: tabs[key][0]))
        context |= _question_table(request, rubric, question, figures)
        context["tabs"] = [(rubric.question(key), verdict) for key, (_, verdict) in tabs.items()]
    if scope.is_current:
        held_back = verdicts_beside_figures(project, viewer=request.user).held_back
        context["held_back"] = [
            (category, rubric.question(key), _diagnosis_url(project, key, by="category", group=category))
            for key, categories in held_back.items()
            for category in sorted(categories)
        ]
    return render_page(request, "labeling/agreement/overview.html", context)


@project_page(Permission.SEE_FIGURES)
@waits_for_figures
def diagnosis_page(request: PageRequest, project: Project, question: str) -> HttpResponse:
    diagnosis, context = _diagnosis(request, question)
    names = reviewer_names(request.user, project, (each.reviewer_id for each in diagnosis.reviewers))
    asked, cell, earlier = diagnosis.question, diagnosis.cell, diagnosis.earlier
    scale = strictness(asked)
    in_order = sorted(diagnosis.reviewers, key=lambda each: names[each.reviewer_id])
    if len(in_order) > REVIEWERS_PER_PAGE:
        in_order.sort(key=lambda each: (each.alpha_without is None, -(each.alpha_without or 0)))
    page = Paginator(in_order, REVIEWERS_PER_PAGE).get_page(request.GET.get("page"))
    context |= {
        "is_category": diagnosis.by == "category" and context["group"] is not None and _scope(request).is_current,
        "earlier": earlier,
        "earlier_ratings": earlier and f"version-{earlier.version}",
        "cell": cell,
        "words": VERDICTS[cell.verdict],
        "option": asked.option(cell.option) if cell.option else None,
        "option_rows": _option_rows(asked, diagnosis.options),
        "confusions": [(each, [asked.option(key) for key in each.options]) for each in diagnosis.confusions],
        "reviewers": [(names[each.reviewer_id], each) for each in page],
        "page": page,
        "pairs": [([names[pk] for pk in pair.reviewers], pair) for pair in diagnosis.pairs],
        "high_lean": scale[1][1] if scale else "",
        "fewest_items": FEWEST_ITEMS,
        "fewest_differences": FEWEST_DIFFERENCES,
        "awaits_sample": earlier and earlier.still_held and earlier.fresh_items < project.verdict_min_items,
    }
    if context["awaits_sample"] and can(request.user, Permission.MANAGE, project):
        context["supply"] = supply_of(project, context["group"], earlier.fresh_items if earlier else 0)
    return render_page(request, "labeling/agreement/diagnosis.html", context)


@project_page(Permission.ADJUDICATE)
def confusion_page(request: PageRequest, project: Project, question: str, options: str) -> HttpResponse:
    diagnosis, context = _diagnosis(request, question)
    confusion = diagnosis.confusion(options)
    if confusion is None:
        raise Http404("Nobody confused these options here.")
    page = Paginator(confusion.item_ids, ITEMS_PER_PAGE).get_page(request.GET.get("page"))
    context |= {
        "confusion": confusion,
        "options": [diagnosis.question.option(key) for key in confusion.options],
        "page": page,
        "entries": open_disputed_items(request.user, project, diagnosis, list(page)),
    }
    return render_page(request, "labeling/agreement/confusion.html", context)


def _scope(request: PageRequest) -> Scope:
    by = storable(request.GET.get("by", ""))
    kind, _, number = request.GET.get("ratings", "").partition("-")
    if kind not in RATING_FIELDS or by in RATING_FIELDS:
        return Scope(by)
    chosen = scope_of_group(kind, number)
    return Scope(by, chosen.round, chosen.version)


def _urgency(figures: QuestionFigures) -> tuple[tuple[bool, tuple[int, float]], Verdict]:
    """A sort key for the questions, and the verdict behind it. One whose evidence was reset outranks a reliable one."""
    untested = [((False, worst_first(figures.by[name])), figures.by[name].verdict) for name in figures.untested]
    return min(
        [*untested, *((_needs_attention(cell), cell.verdict) for cell in (figures.overall, *figures.by.values()))]
    )


def _needs_attention(cell: Cell) -> tuple[bool, tuple[int, float]]:
    """Like `worst_first`, but a cell with a real verdict says more than one with too few ratings."""
    return cell.verdict == "too_few", worst_first(cell) if cell.verdict != "too_few" else (0, -cell.items)


def _choices(reader: Reader, rubric: Rubric, figures: Figures) -> dict[str, Any]:
    return {
        "by": figures.by,
        "by_name": field_name(rubric, figures.by),
        "fields": {field: field_name(rubric, field) for field in [*figures.splits, figures.by]},
        "rating_choices": {f"version-{version.number}": str(version) for version in reader.versions[::-1]}
        | {f"round-{pk}": f"Round: {round}" for pk, round in reader.rounds.items()},
    }


def _question_table(request: PageRequest, rubric: Rubric, question: Question, figures: Figures) -> dict[str, Any]:
    shown = figures.questions[question.key]
    # A category that has never been asked this question would only add an empty row.
    groups = [group for group, cell in shown.by.items() if cell.items or group in shown.earlier]
    groups.sort(key=lambda group: not shown.by[group].items and shown.by[group].verdict != "revise")
    page = Paginator(groups, GROUPS_PER_PAGE).get_page(request.GET.get("page"))
    names = group_names(request.project, rubric, figures.by, list(page))
    link = {"by": figures.by, "ratings": request.GET.get("ratings", "")}

    def row(name: str, cell: Cell, group: str | None) -> Row:
        url = _diagnosis_url(request.project, question.key, **link, group=group)
        option = question.option(cell.option).label if cell.items and cell.option in question.option_keys else ""
        return Row(name, cell, url, option, shown.earlier.get(group or ""))

    return {
        "question": question,
        "overall": row("All items together", shown.overall, None),
        "rows": [row(names[group], shown.by[group], group) for group in page],
        "page": page,
        "meaning_changed": any(each.change in {"meaning", "split"} for each in shown.earlier.values()),
        "unrated": len(shown.by) - len(groups),
        "option_rows": _option_rows(question, shown.options),
    }


def _option_rows(question: Question, cells: dict[str, Cell]) -> list[Row]:
    rows = [Row(question.option(key).label, cell) for key, cell in cells.items() if key in question.option_keys]
    return sorted(rows, key=lambda row: worst_first(row.cell))


def _diagnosis(request: PageRequest, question: str) -> tuple[Diagnosis, dict[str, Any]]:
    scope, project = _scope(request), request.project
    group = storable(request.GET["group"]) if "group" in request.GET else None
    dated = diagnose(project, scope, question, group, viewer=request.user)
    rubric, by = Reader(project).rubric(scope), dated.value.by
    return dated.value, {
        "dated": dated,
        "question": dated.value.question,
        "group": group,
        "title": "All items" if group is None else group_names(project, rubric, by, [group])[group],
    }


def _diagnosis_url(project: Project, question: str, **query: str | None) -> str:
    given = urlencode({name: value for name, value in query.items() if value})
    return f"{reverse('agreement-question', args=[project.slug, question])}?{given}"
