"""Where a project stands in the loop, and what to do next."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from urllib.parse import urlencode

from django.db.models import Count
from django.urls import reverse

from exports.reports.document.cells import plural
from labeling.adjudication.queries import waiting
from labeling.agreement.queries import Verdicts, category_verdicts
from labeling.items.filters import items_url
from labeling.items.queries import reported_count
from labeling.models import Item, Round
from labeling.rounds.queries import FEW_ITEMS_LEFT
from labeling.stats.cells import Cell, worst_first
from rubrics.queries import current_version
from rubrics.schema import Question
from workspace.access import REVIEWING_ROLES, Permission
from workspace.models import Project, User


@dataclass(frozen=True)
class CategoryRow:
    name: str
    states: dict[str, int]
    # The question on which reviewers agree least in this category.
    question: Question | None
    cell: Cell | None
    awaits_fresh_sample: bool = False
    is_untested: bool = False
    work_left: dict[str, int] = field(default_factory=dict)

    @property
    def total(self) -> int:
        return sum(self.states.values())


@dataclass(frozen=True)
class Status:
    rubric_version: int
    states: dict[str, int]
    work_left: dict[str, int]
    categories: list[CategoryRow]
    reviewers: int
    open_rounds: int
    never_events: int
    reported: int
    exports: int
    # Set while the verdicts are older than the ratings.
    verdicts_from: datetime | None = None

    @property
    def total(self) -> int:
        return sum(self.states.values())

    @property
    def to_revise(self) -> list[CategoryRow]:
        return [row for row in self.categories if row.cell and row.cell.verdict == "revise"]

    @property
    def measured(self) -> list[CategoryRow]:
        return [row for row in self.categories if row.cell and (row.cell.verdict != "too_few" or row.is_untested)]

    @property
    def labelled(self) -> int:
        return self.states["settled"] + self.states["partial"]


@dataclass(frozen=True)
class Step:
    key: str
    title: str
    why: str
    action: str
    url: str
    permission: Permission


def project_status(project: Project, viewer: User | None = None) -> Status:
    version = current_version(project)
    no_items = dict.fromkeys(Item.State.values, 0)
    by_category: dict[str, dict[str, int]] = defaultdict(no_items.copy)
    totals = Counter(no_items)
    # Grouped in the order of the index that covers it.
    counts = Item.objects.of(project).values_list("state", "category").annotate(count=Count("*"))
    for state, category, count in counts:
        by_category[category][state] = count
        totals[state] += count
    verdicts = category_verdicts(project, viewer=viewer)
    offered = _offered(project, totals)
    rows = [_row(name, states, offered, version.rubric.questions, verdicts) for name, states in by_category.items()]
    return Status(
        rubric_version=version.number or 0,
        states=dict(totals),
        work_left=dict(totals) | {state: each.total() for state, each in offered.items()},
        categories=sorted(rows, key=lambda row: (not row.cell, row.cell and worst_first(row.cell), row.name)),
        reviewers=project.memberships.filter(role__in=REVIEWING_ROLES, user__is_active=True).count(),
        open_rounds=project.rounds.filter(state=Round.State.OPEN).count(),
        never_events=waiting(project).filter(never_event__in=[True]).count(),
        reported=reported_count(project),
        exports=project.exports.exclude(finished_at=None).count(),
        verdicts_from=verdicts.computed_at if verdicts.is_stale else None,
    )


def _row(
    name: str,
    states: dict[str, int],
    offered: dict[str, Counter[str]],
    questions: tuple[Question, ...],
    verdicts: Verdicts,
) -> CategoryRow:
    work_left = states | {state: each.get(name, 0) for state, each in offered.items()}
    found = [(q, cell) for q in questions if (cell := verdicts.cells.get(q.key, {}).get(name))]
    # After a change of meaning a category is still held back, although nothing has been rated under the new one.
    untested = {q.key for q in questions if (q.key, name) in verdicts.untested}
    cells = [(q, cell) for q, cell in found if cell.items or cell.verdict == "revise" or q.key in untested]
    # A question that is rarely asked must not hide the verdict on the others, nor they one that has lost its verdict.
    judged = [(q, cell) for q, cell in cells if cell.verdict != "too_few" or q.key in untested] or cells
    if not judged:
        return CategoryRow(name, states, None, None, work_left=work_left)
    question, worst = min(judged, key=lambda pair: worst_first(pair[1]))
    is_uncleared = (question.key, name) in verdicts.uncleared
    return CategoryRow(name, states, question, worst, is_uncleared, question.key in untested, work_left)


def next_steps(project: Project, status: Status) -> list[Step]:
    """Most pressing first."""
    steps: list[Step] = []

    def add(
        key: str, title: str, why: str, action: str, route: str, permission: Permission = Permission.MANAGE
    ) -> None:
        steps.append(Step(key, title, why, action, reverse(route, args=[project.slug]), permission))

    states = status.work_left
    if not status.total:
        why = "An eval log, a guardrail log, chat transcripts or a spreadsheet. You see a preview first."
        add("import", "Bring in the items to label", why, "Import a file", "import-new")
    if status.never_events:
        title = f"Check {plural(status.never_events, 'possible never-event')}"
        why = "A reviewer reported something that must never happen. These come first in the queue."
        add("never_events", title, why, "Adjudicate", "adjudicate", Permission.ADJUDICATE)
    if status.to_revise:
        steps.append(_revise_step(project, status.to_revise[0]))
    if status.reported:
        title = f"Look at {plural(status.reported, 'item')} reported as broken"
        why = "A reviewer could not judge it. Set it aside, or dismiss the report."
        steps.append(
            Step("reported", title, why, "See the reports", items_url(project, {"reported": "true"}), Permission.MANAGE)
        )
    if status.reviewers < 2 and not status.labelled:
        why = "Agreement needs at least two people who label the same items without seeing each other’s answers."
        add("invite", "Invite reviewers", why, "Make invitation links", "members")
    if states["disputed"] > status.never_events:
        title = f"Decide {plural(states['disputed'], 'disputed item')}"
        why = "They have no final label until an adjudicator reads the answers and decides."
        add("adjudicate", title, why, "Adjudicate", "adjudicate", Permission.ADJUDICATE)
    if states["in_review"] and status.open_rounds:
        title = f"{plural(states['in_review'], 'item')} in review"
        add("review", title, "Reviewers label them blind, one at a time.", "Review", "review", Permission.REVIEW)
    elif states["in_review"]:
        add("resume", "Reviewing is paused", "No round is open, and items are waiting.", "See the rounds", "rounds")
    if states["new"]:
        title = f"Open a round on {plural(states['new'], 'unreviewed item')}"
        why = "Choose all of them or a sample, and how many people read each one."
        add("open_round", title, why, "Open a round", "round-new")
    if status.labelled:
        why = f"{plural(status.labelled, 'item')} with final labels can go into training sets and test suites."
        add("export", "Export the labels", why, "Choose a format", "exports")
    return steps


def _offered(project: Project, states: dict[str, int]) -> dict[str, Counter[str]]:
    """By state and category. Less the broken and erased items, which keep their state although no queue offers them."""
    ratable = Item.objects.of(project).ratable()
    offered: dict[str, Iterable[str]] = {"disputed": waiting(project).values_list("item__category", flat=True)}
    offered |= {state: ratable.filter(state=state).values_list("category", flat=True) for state in ("new", "in_review")}
    return {state: Counter(each) for state, each in offered.items() if 0 < states[state] <= FEW_ITEMS_LEFT}


def _revise_step(project: Project, row: CategoryRow) -> Step:
    assert row.question
    path = reverse("agreement-question", args=[project.slug, row.question.key])
    url = f"{path}?{urlencode({'by': 'category', 'group': row.name})}"
    if row.awaits_fresh_sample:
        why = "The rubric changed after reviewers disagreed. Only agreement on a fresh random sample clears it."
        return Step("revise", f"“{row.name}” is still held back", why, "See why", url, Permission.SEE_FIGURES)
    return Step(
        "revise",
        f"Fix the rubric for “{row.name}”",
        f"Reviewers disagree there on “{row.question.prompt}” More labels will not help; a clearer definition will.",
        "See where they differ",
        url,
        Permission.SEE_FIGURES,
    )
