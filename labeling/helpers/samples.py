"""The names of the evidence behind an estimate.

A sample is one or more parts: `everything`, `complete`, `complete-ID` (as of that round), `round-ID` or `import-ID`.
A report's links add `on-QUESTION`, for the labels that it reads, and may add `any-score`.
"""

from collections.abc import Collection

from django.db.models import Exists, OuterRef, Q, QuerySet

from labeling.models import FinalLabel, Round, RoundItem
from labeling.models.rounds import visible_rounds
from workspace.errors import InputError
from workspace.models import Project

EVERYTHING = "everything"  # nothing was sampled, or all was reviewed, so an item with no label is unsettled
COMPLETE = "complete"  # the items that were reviewed in full, where others were sampled

ANY_SCORE = "any-score"  # without the items that only a draw by verdict or score could reach
ON = "on-"

SAMPLED = (Round.Selection.RANDOM, Round.Selection.STRATIFIED)
BY_HAND = (Round.Selection.PICKED, Round.Selection.DISPUTED)


def rounds_chosen(project: Project, *selections: str) -> QuerySet[Round]:
    """The rounds that give items their first labels, by how they chose those items."""
    rounds = visible_rounds(project).filter(kind__in=[Round.Kind.REVIEW, Round.Kind.IMPORTED], selection__in=selections)
    return rounds.filter(trial__isnull=True, trial_before__isnull=True)


def covered_by(project: Project, *selections: str) -> Q:
    """Items in a round that chose them in one of these ways, or that came with their labels."""
    return in_round(project, *selections) | came_labelled()


def came_labelled() -> Q:
    return Q(Exists(FinalLabel.objects.filter(item=OuterRef("pk"), basis=FinalLabel.Basis.IMPORTED)))


def drawn_seats(round_ids: Collection[int]) -> QuerySet[RoundItem]:
    """Appeals and gold items can sit in a sampled round without having been drawn. They have no stratum."""
    return RoundItem.objects.filter(round__in=round_ids, stratum__isnull=False, is_gold=False)


def numbered(parts: Collection[str], kind: str) -> list[int]:
    named = (part.partition("-") for part in parts)
    return [int(number) for prefix, _, number in named if prefix == kind and number.isdecimal() and len(number) < 18]


def questions_in(parts: Collection[str]) -> list[str]:
    return [part.removeprefix(ON) for part in parts if part.startswith(ON)]


def check_parts(parts: Collection[str]) -> None:
    named = [part for part in parts if part not in {EVERYTHING, COMPLETE, ANY_SCORE} and not part.startswith(ON)]
    if len(named) != sum(len(numbered(parts, kind)) for kind in ("round", "import", COMPLETE)):
        raise InputError("A sample is `everything`, `complete`, `round-ID` or `import-ID`, or several with commas.")


def in_round(project: Project, *selections: str, up_to: int | None = None) -> Q:
    seats = RoundItem.objects.filter(item=OuterRef("pk"), is_gold=False)
    rounds = rounds_chosen(project, *selections)
    return Q(Exists(seats.filter(round__in=rounds if up_to is None else rounds.filter(pk__lte=up_to))))
