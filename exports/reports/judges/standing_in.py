"""Whether a judge can stand in for a reviewer on one question, and where it went wrong."""

from collections import defaultdict

import numpy as np
from django.db.models import QuerySet

from exports.reports.document.cells import NO_FIGURE, Cell, Tone, count_cell, plural
from exports.reports.document.model import Example, Examples, Row, Section, Table
from exports.reports.scope import Scope
from labeling.agreement.evidence import Answers
from labeling.helpers.values import display
from labeling.judges.misses import differing
from labeling.models import Item, ModelLabel
from labeling.stats.alt_test import EXPERTS, FEWEST_ITEMS, AltTest, alt_test
from rubrics.schema import Question
from workspace.db import among, raw_rows
from workspace.text.numbers import percent

MOST_MISSES = 10
_SAID = ("item", "value", "item__category")
COLUMNS = ["Verdict", "Reviewers that it matches", "Items where it does as well", "Items rated twice"]
VERDICTS: dict[bool | None, tuple[str, str, Tone]] = {
    True: ("can", "Can stand in", "good"),
    False: ("cannot", "Cannot stand in", "bad"),
    None: ("too_little", "Too little to say", "warn"),
}


class StandingIn:
    def __init__(self, scope: Scope, items: QuerySet[Item], judge: str, question: Question, ratings: Answers) -> None:
        self._items, self.judge, self.question = items, judge, question
        self.name = f"{judge} on “{question.prompt}”"
        epsilon = EXPERTS if scope.options.epsilon is None else scope.options.epsilon
        labels = ModelLabel.objects.filter(item__in=items.values("pk"), judge=judge, question=question.key)
        self.stale = labels.filter(is_stale=True).count()
        rated = labels.current().filter(item__in=among(np.unique(ratings.items).tolist()))
        said = {item: (value, category) for item, value, category in raw_rows(rated.values_list(*_SAID))}
        ratings = ratings.where(np.isin(ratings.items, list(said)))
        positions = {value: position for position, value in enumerate(ratings.stored)}
        judged = np.array([positions.get(said[item][0], -1) for item in ratings.items.tolist()], np.int64)
        self.test = alt_test(ratings.items, ratings.reviewers, ratings.values, judged, epsilon)
        rows_of = defaultdict(list)
        for row, item in enumerate(ratings.items.tolist()):
            rows_of[said[item][1]].append(row)
        self._categories = {
            name: alt_test(ratings.items[rows], ratings.reviewers[rows], ratings.values[rows], judged[rows], epsilon)
            for name, rows in sorted(rows_of.items())
        }

    @property
    def verdict(self) -> str:
        subject, needed = f"a reviewer on “{self.question.prompt}”", self.test.ratings_needed
        if self.test.passes is None:
            more = plural(needed or 0, "more rating")
            return f"There is too little to say whether {self.judge} can stand in for {subject}: it needs {more}."
        return f"{self.judge} {'can' if self.test.passes else 'cannot'} stand in for {subject}."

    def to_json(self) -> dict[str, object]:
        by_category = {name: _json(test) for name, test in self._categories.items()}
        return {"alt_test": _json(self.test) | {"by_category": by_category}, "stale": self.stale}

    def row(self) -> Row:
        return Row(self.name, _cells(self.test))

    def sections(self) -> list[Section]:
        sections = []
        tested = [Row(name, _cells(test)) for name, test in self._categories.items() if test.passes is not None]
        if tested and len(self._categories) > 1:
            left = len(self._categories) - len(tested)
            intro = f"In {left:,} more, no reviewer has rated {FEWEST_ITEMS} items with a colleague." if left else ""
            sections.append(Section(f"{self.name}: verdict by category", [Table("Category", COLUMNS, tested)], intro))
        missed = differing(self._items, self.judge).filter(question=self.question.key)
        examples = [
            Example(item, label, f"Judge: {display(self.question, said)} · Final: {display(self.question, final)}")
            for item, label, said, final in missed.values_list("item", "item__source_id", "value", "final")[
                :MOST_MISSES
            ]
        ]
        if examples:
            caption = "The newest, with those that an adjudicator explained first"
            block = Examples(caption, examples, judged=(self.judge, self.question.key))
            sections.append(Section(f"{self.name}: misses", [block]))
        return sections


def _json(test: AltTest) -> dict[str, object]:
    return test.to_json() | {"verdict": VERDICTS[test.passes][0]}


def _cells(test: AltTest) -> list[Cell]:
    _, words, tone = VERDICTS[test.passes]
    more = plural(test.ratings_needed or 0, "more rating")
    if test.winning_rate is None or test.advantage is None:
        return [Cell(words, (f"At least {more}",), tone=tone), Cell(NO_FIGURE), Cell(NO_FIGURE), count_cell(test.items)]
    return [
        Cell(words, (f"About {more} could change that",) if test.ratings_needed else (), tone=tone),
        Cell(f"{round(test.winning_rate * test.reviewers)} of {test.reviewers}", value=test.winning_rate),
        Cell(percent(test.advantage), value=test.advantage),
        count_cell(test.items),
    ]
