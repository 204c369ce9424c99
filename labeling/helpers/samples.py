"""Which items may enter an estimate for a population. Reports count them, and the item browser lists them.

A sample is named by one or more parts: `everything`, `complete`, `complete-ID` (as of that round), `round-ID` or
`import-ID`.
"""

from collections.abc import Collection

from django.db.models import Exists, OuterRef, Q, QuerySet

from labeling.models import Appeal, FinalLabel, Round, RoundItem
from labeling.models.rounds import visible_rounds
from workspace.errors import InputError
from workspace.models import Project

EVERYTHING = "everything"  # nothing was sampled, or all was reviewed, so an item with no label is unsettled
COMPLETE = "complete"  # the items that were reviewed in full, where others were sampled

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


def in_sample(project: Project, parts: Collection[str]) -> Q:
    """A condition on items. Hand-picked, appealed and broken items never meet it."""
    rounds, imports = numbered(parts, "round"), numbered(parts, "import")
    up_to = numbered(parts, COMPLETE)
    if len(rounds) + len(imports) + len(up_to) != len([part for part in parts if part not in {EVERYTHING, COMPLETE}]):
        raise InputError("A sample is `everything`, `complete`, `round-ID` or `import-ID`, or several with commas.")
    unpicked = Q()
    if rounds_chosen(project, *BY_HAND).exists():
        unpicked = ~in_round(project, *BY_HAND) | covered_by(project, Round.Selection.ALL, *SAMPLED)
    member = Q(source_import__in=imports, weight__isnull=False) & unpicked
    member |= Q(Exists(drawn_seats(rounds).filter(item=OuterRef("pk"))), weight=None) if rounds else Q()
    member |= Q(weight=None) & unpicked if EVERYTHING in parts else Q()
    member |= Q(weight=None) & covered_by(project, Round.Selection.ALL) if COMPLETE in parts else Q()
    member |= Q(weight=None) & in_round(project, Round.Selection.ALL, up_to=max(up_to)) if up_to else Q()
    return member & Q(is_broken=False) & ~Q(pk__in=Appeal.objects.values("item"))


def in_round(project: Project, *selections: str, up_to: int | None = None) -> Q:
    seats = RoundItem.objects.filter(item=OuterRef("pk"), is_gold=False)
    rounds = rounds_chosen(project, *selections)
    return Q(Exists(seats.filter(round__in=rounds if up_to is None else rounds.filter(pk__lte=up_to))))
