"""Agreement on the items that the learner picked. They were picked for being hard, so it sets no verdict."""

from dataclasses import dataclass

from labeling.agreement.evidence import read_answers
from labeling.agreement.judging import Judge
from labeling.agreement.scope import Reader, Scope
from labeling.helpers.thresholds import thresholds_of
from labeling.models import Answer
from labeling.stats.intervals import Interval
from rubrics.schema import Question


@dataclass(frozen=True)
class PickedAgreement:
    items: int
    alpha: float | None
    alpha_ci: Interval | None
    raw: float | None
    disputed: int


def agreement_on_picks(reader: Reader, scope: Scope, question: Question) -> PickedAgreement | None:
    rounds = [pk for pk, round in reader.rounds.items() if round.pick and scope.round in (None, pk)]
    if not rounds:
        return None
    picked = Answer.objects.filter(project=reader.project, question=question.key, standing=Answer.Standing.PICKED)
    picked = picked.filter(round__in=rounds)
    if scope.version is not None:
        picked = picked.filter(rating__version__number=scope.version)
    else:
        version = reader.versions[-1] if scope.round is None else reader.rounds[scope.round].version
        picked = picked.filter(meaning=version.meanings.get(question.key, 0))
    answers = read_answers(reader.project, picked, merges=None if scope.is_current else {})
    cell = Judge(question, answers, thresholds_of(reader.project)).overall()
    return PickedAgreement(cell.items, cell.alpha, cell.alpha_ci, cell.raw, cell.disputed) if cell.items else None


def rounds_with_precedents(reader: Reader, scope: Scope) -> list[str]:
    return [each.name for pk, each in reader.rounds.items() if each.shows_precedents and scope.round in (None, pk)]
