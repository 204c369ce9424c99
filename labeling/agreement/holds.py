"""A `revise` verdict outlives a change of meaning, until a fresh random sample clears it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from labeling.agreement.evidence import Answers
from labeling.agreement.judging import Judge
from labeling.agreement.meanings import Era, eras, first_ratings
from labeling.agreement.scope import Reader
from labeling.helpers.thresholds import thresholds_of
from labeling.models import Round
from labeling.stats.cells import Cell
from labeling.stats.patterns import Ints
from workspace.models import Project


@dataclass(frozen=True)
class Earlier:
    """A category's last verdict before the question's meaning changed, and whether it still holds the category back."""

    version: int
    cell: Cell
    still_held: bool
    fresh_items: int


def earlier_verdicts(reader: Reader, question: str) -> dict[str, Earlier]:
    """For the categories that were rated under an earlier meaning."""
    categories, answers = reader.categories, reader.every_meaning(question)
    histories = {name: eras(reader.versions, question, name) for name in categories.names}
    if all(len(history) == 1 for history in histories.values()):
        return {}
    random_rounds = _random_rounds(reader.project)

    @cache
    def evidence_of(era: Era) -> tuple[Judge, Ints]:
        pooled = first_ratings(reader.as_of(era.last, question).meaning(era.meanings))
        judge = Judge(era.last.rubric.question(question), pooled, thresholds_of(reader.project))
        return judge, categories.codes_of(judge.answers.items)

    codes = categories.codes_of(answers.items)
    found = {}
    for code, (name, history) in enumerate(histories.items()):
        judged = [(era, *evidence_of(era)) for era in history if era.last.rubric.question(question).options]
        own = [(era, judge, judge.answers.where(era_codes == code)) for era, judge, era_codes in judged]
        if earlier := _replay(own, answers.where(codes == code), random_rounds):
            found[name] = earlier
    return found


def _replay(
    history: Sequence[tuple[Era, Judge, Answers]], answers: Answers, random_rounds: list[int]
) -> Earlier | None:
    """For one category. `history` has its answers in each era, and `answers` those of every meaning."""
    earlier: Earlier | None = None
    past: set[int] = set()
    for position, (era, judge, present) in enumerate(history, start=1):
        if earlier and earlier.still_held:
            unseen = ~np.isin(present.items, answers.meaning(past - era.meanings).items)
            fresh = present.where(unseen & np.isin(present.rounds, random_rounds))
            cell = judge.part(fresh)
            earlier = Earlier(earlier.version, earlier.cell, not _clears(judge, fresh, cell, earlier.cell), cell.items)
        if position < len(history) and not (earlier and earlier.still_held):
            cell = judge.part(present)
            if cell.items:
                earlier = Earlier(era.last.number or 0, cell, cell.verdict == "revise", 0)
        past |= era.meanings
    return earlier


def _clears(judge: Judge, fresh: Answers, cell: Cell, failed: Cell) -> bool:
    if cell.verdict == "revise" or cell.items < judge.thresholds.min_items:
        return False
    if judge.question.kind.takes_several and failed.option in judge.question.option_keys:
        return judge.option_as_category(fresh, str(failed.option)).verdict != "revise"
    return True


def _random_rounds(project: Project) -> list[int]:
    """Rounds whose items were drawn without a look at them. Taking every item is the largest such sample."""
    drawn = [Round.Selection.RANDOM, Round.Selection.STRATIFIED, Round.Selection.ALL]
    rounds = project.rounds.filter(kind__in=[Round.Kind.REVIEW, Round.Kind.TRIAL], selection__in=drawn)
    return list(rounds.values_list("pk", flat=True))
