"""The lead's list of names and identifiers to mask. Only keyed hashes of its entries are stored."""

from dataclasses import dataclass, field

from django.db.models import QuerySet

from labeling.conversation.marks import WHOLE_PROJECT, key_for_changing, store_sealed
from labeling.models import SealedWords
from labeling.personal_data.listing import Listing, read_listing
from labeling.personal_data.sealing import seal
from labeling.revision.requoting import changing_marks
from workspace.access import Permission, require
from workspace.audit.actions import audit
from workspace.db import among
from workspace.errors import InputError
from workspace.models import Project, User

MOST_AT_ONCE = 100_000
_LISTED_LINES = 10


@dataclass(frozen=True)
class ListChange:
    listed: int
    added: int = 0
    removed: int = 0
    notes: list[str] = field(default_factory=list)

    def in_words(self) -> str:
        change = f"Removed: {self.removed:,}." if self.removed else f"Added: {self.added:,}."
        return f"{change if self.added or self.removed else 'Nothing changed.'} On the list: {self.listed:,}."


def count_names(actor: User, project: Project) -> int:
    require(actor, Permission.MANAGE, project)
    return _listed(project).count()


def add_names(actor: User, project: Project, text: str) -> ListChange:
    """`text` has an entry on each line, or in each cell."""
    require(actor, Permission.MANAGE, project)
    listing = _checked(text)
    with changing_marks(project):
        key_for_changing(project.pk)  # two leads take turns from here
        before = _listed(project).count()
        store_sealed(project.pk, ((WHOLE_PROJECT, mark) for mark in listing.entries.values()))
        listed = _listed(project).count()
        if listed > before:
            audit(actor, "names.added", project, entries=listed - before)
    notes = _passed_over(listing)
    if words := sum(form.isalpha() for form in listing.entries):
        notes.append(f"Entries of one word: {words:,}. Each is masked wherever it occurs, so May would mask “may”.")
    return ListChange(listed, added=listed - before, notes=notes)


def remove_names(actor: User, project: Project, text: str) -> ListChange:
    """Since the list cannot be read, an entry is removed by giving it again."""
    require(actor, Permission.MANAGE, project)
    listing = _checked(text)
    with changing_marks(project):
        key = key_for_changing(project.pk)
        digests = [sealed.digest for mark in listing.entries.values() if (sealed := seal(key, mark.text))]
        removed = _remove(actor, project, _listed(project).filter(digest__in=among(digests)))
    unknown = [f"Not on the list: {len(digests) - removed:,}."] if removed < len(digests) else []
    return ListChange(_listed(project).count(), removed=removed, notes=_passed_over(listing) + unknown)


def clear_names(actor: User, project: Project) -> ListChange:
    require(actor, Permission.MANAGE, project)
    with changing_marks(project):
        key_for_changing(project.pk)
        return ListChange(0, removed=_remove(actor, project, _listed(project)))


def _listed(project: Project) -> QuerySet[SealedWords]:
    return SealedWords.objects.filter(project=project, scope=WHOLE_PROJECT)


def _remove(actor: User, project: Project, entries: QuerySet[SealedWords]) -> int:
    if removed := entries.delete()[0]:
        audit(actor, "names.removed", project, entries=removed)
    return removed


def _checked(text: str) -> Listing:
    listing = read_listing(text)
    if not listing.entries:
        raise InputError(" ".join(["Give at least one name or identifier.", *_passed_over(listing)]))
    if len(listing.entries) > MOST_AT_ONCE:
        raise InputError(f"Give up to {MOST_AT_ONCE:,} entries at once. These are {len(listing.entries):,}.")
    return listing


def _passed_over(listing: Listing) -> list[str]:
    notes = []
    for cause, lines in listing.passed_over.items():
        more = f" and {len(lines) - _LISTED_LINES:,} more" if len(lines) > _LISTED_LINES else ""
        where = f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:_LISTED_LINES]))}{more}"
        notes.append(f"Passed over on {where}: {cause}.")
    return notes
