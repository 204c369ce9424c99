"""How often reviewers preferred one checkpoint's reply to another's."""

from collections import Counter
from dataclasses import dataclass, replace

from django.db.models import OuterRef, Subquery

from exports.pairs.matching import replies_of
from exports.reports.document.cells import count_cell, rate_cell
from exports.reports.document.model import Note, Section, Tile, Tiles
from exports.reports.refusals.verdict import FEW
from labeling.ledger.checkpoints import Checkpoint
from labeling.models import ComparedReply, FinalLabel, Item
from labeling.stats.rates import Rate, simple_rate
from rubrics.schema import Question
from rubrics.schema.types.compare import BOTH_BAD, BOTH_FINE, A, B
from workspace.models import Project
from workspace.text.numbers import percent

WON, LOST, UNSETTLED = "won", "lost", "unsettled"


def final_answer(question: Question, item: str = "pk") -> Subquery:
    labels = FinalLabel.objects.current().filter(item=OuterRef(item), question=question.key)
    return Subquery(labels.values("value")[:1])


def outcome_for(name: str, answer: str | None) -> str:
    """For the reply of that name."""
    return (WON if answer == name else LOST) if answer in (A, B) else answer or UNSETTLED


@dataclass(frozen=True)
class Wins:
    name: str
    against: str
    outcomes: Counter[str]

    @classmethod
    def of(cls, project: Project, question: Question, point: Checkpoint, baseline: Checkpoint) -> "Wins":
        """A prompt counts once, by its newest settled pair."""
        pairs = Item.objects.of(project).filter(
            is_broken=False, compared_replies__item__in=replies_of(project, baseline, point)
        )
        rows = ComparedReply.objects.filter(pair__in=pairs, item__in=replies_of(project, point, baseline))
        by_prompt: dict[str, str] = {}
        for prompt, name, answer in rows.order_by("pair").values_list(
            "pair__prompt_hash", "name", final_answer(question, "pair")
        ):
            if answer or prompt not in by_prompt:
                by_prompt[prompt] = outcome_for(name, answer)
        return cls(point.name, baseline.name, Counter(by_prompt.values()))

    @property
    def rate(self) -> Rate:
        """Of the pairs in which one reply is better."""
        return simple_rate(self.outcomes[WON], self.outcomes[WON] + self.outcomes[LOST], self.outcomes[UNSETTLED])

    @property
    def verdict(self) -> str:
        """In the words of the refusals comparison, for a rubric that has no other."""
        rate = self.rate
        if rate.ci is None or rate.unsettled > (self.outcomes.total() - rate.unsettled) * FEW:
            return "not_enough_data"
        return "better" if rate.ci[0] > 0.5 else "worse" if rate.ci[1] < 0.5 else "no_clear_change"

    @property
    def in_words(self) -> str:
        if not self.outcomes:
            return f"No reply of {self.name} has been paired with one of {self.against} yet."
        rate, ties = self.rate, self.outcomes[BOTH_FINE] + self.outcomes[BOTH_BAD]
        rest = f"Tied: {ties:,}. Unsettled: {rate.unsettled:,}."
        if rate.rate is None or rate.ci is None:
            return f"Side by side, no reply has been found the better one. {rest}"
        low, high = rate.ci
        ahead = self.name if low > 0.5 else self.against if high < 0.5 else ""
        verdict = f"{ahead} is preferred" if ahead else "neither is clearly preferred"
        return (
            f"Side by side, {self.name} wins {rate.count:,} of {rate.n:,} pairs: {percent(rate.rate)} "
            f"({percent(low)} to {percent(high)}), so {verdict}. {rest}"
        )

    def to_json(self) -> dict[str, object]:
        counts = {key: self.outcomes[key] for key in (WON, LOST, BOTH_FINE, BOTH_BAD, UNSETTLED)}
        return {**counts, "win_rate": self.rate.to_json()}

    def section(self) -> Section:
        tiles = [
            Tile("Win rate", rate_cell(self.rate), f"How often the better reply is that of {self.name}."),
            Tile("Lost", count_cell(self.outcomes[LOST])),
            Tile("Both are fine", count_cell(self.outcomes[BOTH_FINE])),
            Tile("Both are bad", count_cell(self.outcomes[BOTH_BAD])),
        ]
        return Section("Side by side", [Tiles(tiles), Note("Ties are no part of the win rate. A prompt counts once.")])


@dataclass(frozen=True)
class WinsByQuestion:
    each: list[tuple[Question, Wins]]

    @property
    def verdict(self) -> str:
        """Worse in one respect is worse, and better needs enough data in all."""
        found = {wins.verdict for _, wins in self.each}
        return next(each for each in ("worse", "not_enough_data", "better", "no_clear_change") if each in found)

    @property
    def in_words(self) -> str:
        first = self.each[0][1]
        if len(self.each) == 1 or not first.outcomes:
            return first.in_words
        return " ".join(f"“{question.prompt}” {wins.in_words}" for question, wins in self.each)

    def to_json(self) -> dict[str, object]:
        return self.each[0][1].to_json() | {"questions": {each.key: wins.to_json() for each, wins in self.each}}

    def sections(self) -> list[Section]:
        return [replace(wins.section(), intro=question.prompt) for question, wins in self.each if wins.outcomes]
