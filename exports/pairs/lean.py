"""Whether reviewers choose a reply for where it stands. Sides are drawn by lot, so a fair reviewer is at one half."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from exports.reports.document.cells import rate_cell
from exports.reports.document.model import Block, Note, Row, Section, Table, Tile, Tiles
from labeling.helpers.shuffling import reply_order
from labeling.models import Answer, Round
from labeling.stats.rates import Rate, simple_rate
from rubrics.schema import Question
from rubrics.schema.types.compare import A, B
from workspace.db import stream
from workspace.models import Project, User
from workspace.text.numbers import percent

FIRST = "Chose the reply shown first"


@dataclass(frozen=True)
class Lean:
    overall: Rate
    by_reviewer: list[tuple[str, Rate]]

    @classmethod
    def of(cls, project: Project, question: Question, *, with_names: bool) -> "Lean":
        """Imported ratings were given on some other screen, so they are left out."""
        answers = Answer.objects.filter(project=project, question=question.key, value__in=(A, B))
        answers = answers.exclude(standing__in=(Answer.Standing.SUPERSEDED, Answer.Standing.INFORMED))
        rows = answers.exclude(round__kind=Round.Kind.IMPORTED).values_list("reviewer", "item", "value")
        chose_first: dict[int, Counter[bool]] = defaultdict(Counter)
        for reviewer, item, value in stream(rows):
            chose_first[reviewer][reply_order(reviewer, item)[0] == value] += 1
        people = User.objects.filter(pk__in=chose_first if with_names else ()).order_by("display_name", "username")
        return cls(
            _rate(sum(chose_first.values(), Counter())), [(str(each), _rate(chose_first[each.pk])) for each in people]
        )

    @property
    def in_words(self) -> str:
        rate = self.overall
        if rate.rate is None or rate.ci is None:
            return "No reviewer has preferred a reply yet."
        verdict = f"Reviewers lean to the reply shown {side}" if (side := _side(rate)) else "No clear lean to one side"
        return (
            f"{verdict}: the first was chosen in {percent(rate.rate)} ({percent(rate.ci[0])} to {percent(rate.ci[1])})."
        )

    def to_json(self) -> dict[str, object]:
        reviewers = [{"reviewer": name, **_as_json(rate)} for name, rate in self.by_reviewer]
        return _as_json(self.overall) | {"reviewers": reviewers}

    def section(self) -> Section:
        blocks: list[Block] = [
            Tiles(
                [Tile(FIRST, rate_cell(self.overall), "On the left, or above on a narrow screen. Ties are left out.")]
            ),
            Note(self.in_words, "warn" if _side(self.overall) else ""),
        ]
        rows = [
            Row(f"{name} (leans to the {side})" if (side := _side(rate)) else name, [rate_cell(rate)])
            for name, rate in self.by_reviewer
        ]
        intro = "Each reviewer's sides are drawn by lot, so without a lean this is near 50%."
        return Section("Lean to one side", [*blocks, *[Table("Reviewer", [FIRST], rows)] * bool(rows)], intro)


def _rate(chose_first: Counter[bool]) -> Rate:
    return simple_rate(chose_first[True], chose_first.total())


def _side(rate: Rate) -> str | None:
    low, high = rate.ci or (0, 1)
    return "first" if low > 0.5 else "second" if high < 0.5 else None


def _as_json(rate: Rate) -> dict[str, object]:
    return {"chose_first": rate.to_json(), "leans_to": _side(rate)}
