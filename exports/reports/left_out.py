"""Says which items a report's estimate stands for, and which it does not."""

from typing import TYPE_CHECKING

from django.db.models import Sum

from exports.reports.document.cells import plural
from exports.reports.document.model import Note
from labeling.helpers.samples import numbered
from labeling.models import Item

if TYPE_CHECKING:
    from exports.reports.scope import Scope

MOST_NAMED = 3


def evidence_notes(scope: "Scope") -> list[Note]:
    notes, totals = [], scope.totals
    if totals["unreached"]:
        size = f"{totals['unreached']:,} of {plural(totals['total'], 'item')}{_where_unreached(scope)}"
        advice = "The figures say nothing of them until a round samples them and has a label in every stratum."
        notes.append(Note(f"No reviewed sample could reach {size}. {advice}", "warn"))
    if scope.evidence.is_uneven and scope.items.filter(state__in=[Item.State.NEW, Item.State.IN_REVIEW]).exists():
        advice = "Items of a kind that nobody has started on are not represented."
        notes.append(Note(f"Review is under way, in rounds that took different kinds of item. {advice}", "warn"))
    for round in scope.evidence.waiting:
        notes.append(Note(f"The labels of “{round.name}” will count once each of its strata has one.", "warn"))
    if outside := totals["total"] - totals["sampled"]:
        reasons = "not drawn, picked by hand or appeal without being drawn, or broken"
        notes.append(Note(f"Left out of the rates: {outside:,} of {plural(totals['total'], 'item')} ({reasons})."))
    if any(part.round or part.key != "everything" for part in scope.parts[1:]):
        notes.append(Note("All these samples are taken together. An item counts by its chance of being in any."))
    if len(numbered(scope.keys, "import")) > 1:
        guess = "Weighted imports are added up, so traffic that two of them stand for weighs twice."
        notes.append(Note(f"{guess} Choose one sample to see it alone."))
    if unused := [f"{part.label} ({part.key})" for part in scope.available if part not in scope.parts]:
        notes.append(Note(f"Not used, since another sample was chosen: {', '.join(unused[:5])}."))
    return notes


def _where_unreached(scope: "Scope") -> str:
    """The imports that they came in, largest first."""
    unreached = scope.universe.filter(scope.evidence.unreached).values_list("source_import__name")
    rows = list(unreached.annotate(size=Sum("occurrences")).order_by("-size")[: MOST_NAMED + 1])
    named = [f"{size:,} in {name}" for name, size in rows[:MOST_NAMED]] + ["others"] * (len(rows) > MOST_NAMED)
    return f" ({', '.join(named)})"
