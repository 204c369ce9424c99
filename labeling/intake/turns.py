"""One import at a time writes items into a project, and clears away what a dead or undone one left."""

import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager

from django.db import connection
from django.utils import timezone

from labeling.helpers.clock import changing_labels
from labeling.helpers.pacing import people_are_reviewing
from labeling.items.text_index import forget_text
from labeling.models import FinalLabel, Import, Item, JudgeReply, ModelLabel, Rating, Round, Stratum
from workspace.db import id_batches, let_others_write
from workspace.db.deleting import delete_rows
from workspace.errors import ConflictError
from workspace.models import Project

# A live writer stores several batches a second, and its job beats twice a second.
SILENCE_SECONDS = 4.0
QUIET_TRANSACTION_SECONDS = 0.7
_BULK_PRAGMAS = {
    "cache_size": -100_000,  # hashes land all over the indexes
    "temp_store": "MEMORY",  # a statement of many rows journals each page that it touches
    "synchronous": "NORMAL",  # the commit that shows the items flushes everything before it
    "wal_autocheckpoint": 50_000,  # a page that changes in several batches is copied back once
}


def take_turn(source_import: Import, keep_waiting: Callable[[], None]) -> None:
    project = source_import.project
    others = project.imports.filter(state=Import.State.PENDING).exclude(writer="").exclude(pk=source_import.pk)
    last_signs, heard_at = None, time.monotonic()
    while True:
        with changing_labels(project):
            signs = list(others.values_list("pk", "written_at", "job__lease_until"))
            if signs != last_signs:
                last_signs, heard_at = signs, time.monotonic()
            if not signs or time.monotonic() - heard_at >= SILENCE_SECONDS:
                others.update(writer="")
                source_import.writer = secrets.token_hex(16)
                source_import.save(update_fields=["writer"])
                break
        keep_waiting()
        time.sleep(0.25)
    leftovers = project.imports.exclude(state=Import.State.COMMITTED).values_list("pk", flat=True)
    for import_id in list(leftovers.exclude(state=Import.State.DRAFT)):
        delete_items(import_id, lambda: writing(source_import))


@contextmanager
def writing(source_import: Import) -> Iterator[Callable[[], bool]]:
    """One transaction of the import whose turn it is."""
    with paced(source_import.project) as time_is_up:
        own = Import.objects.filter(pk=source_import.pk, state=Import.State.PENDING, writer=source_import.writer)
        if not own.update(written_at=timezone.now()):
            raise ConflictError("This import stalled, and another took its place. Run it again.")
        yield time_is_up


@contextmanager
def paced(project: Project) -> Iterator[Callable[[], bool]]:
    """One transaction of a long job. It gives a function that says when to end it.

    Writers take turns. While people review, the job takes the shortest turns and leaves longer gaps. Otherwise it
    takes long ones, since every commit rewrites the index pages that it touched.
    """
    under_review = people_are_reviewing()
    with changing_labels(project):
        started = time.monotonic()
        yield lambda: under_review or time.monotonic() - started >= QUIET_TRANSACTION_SECONDS
    if under_review and not connection.in_atomic_block:
        time.sleep(min(2 * (time.monotonic() - started), 0.25))
    let_others_write()


@contextmanager
def tuned_for_hidden_rows() -> Iterator[None]:
    """Sets SQLite up to write many rows that nobody can see yet."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    with connection.cursor() as cursor:
        usual = {name: cursor.execute(f"PRAGMA {name}").fetchone()[0] for name in _BULK_PRAGMAS}
    _set_pragmas(_BULK_PRAGMAS)
    try:
        yield
    finally:
        _set_pragmas(usual)


def _set_pragmas(values: Mapping[str, object]) -> None:
    for name, value in values.items():
        connection.connection.execute(f"PRAGMA {name} = {value}")


def delete_items(import_id: int, transaction: Callable[[], AbstractContextManager[object]]) -> None:
    """Deletes the items of an import that nobody can see, with the ratings and labels that it gave them."""
    leftover = Import.objects.select_related("project").defer("problems").get(pk=import_id)
    if leftover.state == Import.State.UNDONE:
        from labeling.intake.undoing import withdraw_from_other_items

        withdraw_from_other_items(leftover, transaction)
    widest = max((each.overlap * len(each.questions) for each in leftover.rounds.all()), default=1)
    for batch in id_batches(leftover.items.all(), max(1, min(500, 10_000 // max(widest, 1)))):
        with transaction():
            _delete_batch(leftover.project, batch)
    emptied = Stratum.objects.filter(round__project=leftover.project, population=0, round_items=None)
    if leftover.rounds.exists() or leftover.holdings.exists() or emptied.exists():
        with transaction():
            # Its ratings on the items of another undone import, which may still wait for its own job.
            ratings = Rating.objects.filter(round_item__round__source_import=leftover)
            Rating.objects.filter(supersedes__in=ratings).update(supersedes=None)
            for rows in (ratings, leftover.rounds.all(), leftover.holdings.all(), emptied):
                rows.delete()


def _delete_batch(project: Project, batch: list[int]) -> None:
    # Most imports delete nothing, and start sooner without NumPy.
    from labeling.conversation.marks import seal_marks
    from labeling.similarity.store import forget_meanings

    seal_marks(project.pk, batch)
    forget_meanings(project, batch)
    forget_text(project, batch)
    # A judge may quote a precedent, and with the item gone no erasure could find the quote.
    ModelLabel.objects.filter(item__judge_replies__precedents__in=batch).update(rationale="")
    JudgeReply.objects.filter(precedents__in=batch).update(rationale="")
    FinalLabel.objects.filter(item__in=batch).delete()
    ratings = Rating.objects.filter(item__in=batch, round_item__round__kind=Round.Kind.IMPORTED)
    ratings.exclude(supersedes=None).update(supersedes=None)
    delete_rows(ratings)
    delete_rows(Item.objects.filter(pk__in=batch))
