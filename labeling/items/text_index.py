"""The database's trigram index of a large project's text, which says where a rare phrase can be.

It only narrows a search: `Mentions` still decides, and items that it has not reached are read as ever. So it can be
built in the background, and no backup holds it. There is a table for each block of a project's item numbers, filled
in order. Erasing empties the block, because removing one row from FTS5 would leave its trigrams behind.
"""

import re
import time
from collections.abc import Callable, Iterable

from django.db import connection, transaction
from django.db.models import Max, Min, QuerySet

from labeling.helpers.clock import changing_labels
from labeling.helpers.pacing import people_are_reviewing
from labeling.items.search import like_pattern
from labeling.messages import Message
from labeling.models import Item, ItemText
from workspace.db import among, execute, let_others_write
from workspace.models import Project

BLOCK = 50_000
BATCH = 200
# Reading this many items is quick enough without an index.
FEW_ITEMS = 20_000
# A phrase in more items than this is common, and reading in order soon fills a page with it.
MOST_CANDIDATES = 5000
MOST_CHARACTERS = 60
# While people review, the index is built a twentieth of the time. On SQLite a rating waits for the batch in hand.
BATCH_WHILE_PEOPLE_REVIEW = 50
REST_PER_SECOND_OF_WORK = 19
LONGEST_REST_SECONDS = 2

_SQLITE = {
    "create": "CREATE VIRTUAL TABLE IF NOT EXISTS {table} "
    "USING fts5(words, content='', detail=none, tokenize='trigram case_sensitive 1')",
    "last": "SELECT rowid FROM {table} ORDER BY rowid DESC LIMIT 1",
    "find": "SELECT rowid FROM {table} WHERE {table} MATCH %s LIMIT %s",
    "empty": "INSERT INTO {table} ({table}) VALUES ('delete-all')",
}
_POSTGRESQL = {
    "create": "CREATE EXTENSION IF NOT EXISTS pg_trgm; "
    "CREATE TABLE IF NOT EXISTS {table} (rowid bigint PRIMARY KEY, words text NOT NULL); "
    "CREATE INDEX IF NOT EXISTS {table}_words ON {table} USING gin (words gin_trgm_ops)",
    "last": "SELECT MAX(rowid) FROM {table}",
    "find": "SELECT rowid FROM {table} WHERE words LIKE %s LIMIT %s",
    "empty": "DELETE FROM {table}",
}


def folded(text: str) -> str:
    """Alike for any two letters that either database's search takes for the same."""
    return text.upper().casefold().replace("\N{COMBINING DOT ABOVE}", "")


def narrowed(items: QuerySet[Item], project: Project, phrase: str) -> QuerySet[Item]:
    """Less some of the items that cannot hold the phrase."""
    numbers = _candidates(project, folded(phrase)[:MOST_CHARACTERS])
    return items if numbers is None else items.filter(pk__in=among(numbers))


def forget_text(project: Project, item_ids: Iterable[int]) -> None:
    """Call inside the `changing_labels` that erases or deletes these items."""
    for block in sorted({pk // BLOCK for pk in item_ids}.intersection(_blocks(project))):
        execute(_sql("empty", project, block))


def is_behind(project: Project) -> bool:
    reached = _reached(project)
    allowed = FEW_ITEMS // 10 if reached else FEW_ITEMS
    return len(_unindexed(project, reached, allowed + 1)) > allowed


def catch_up(project: Project, goes_on: Callable[[int], bool] = lambda indexed: True) -> int:
    """Indexes a batch at a time, for as long as `goes_on`. Returns the number of items."""
    span, indexed = Item.objects.filter(project=project).aggregate(first=Min("pk"), last=Max("pk")), 0
    for block in range(span["first"] // BLOCK, span["last"] // BLOCK + 1) if span["last"] else ():
        if block not in _blocks(project):
            if not Item.objects.filter(project=project, pk__range=(block * BLOCK, (block + 1) * BLOCK - 1)).exists():
                continue
            # In turn with erasures, so that each either sees the table or is over before it is filled.
            with changing_labels(project), connection.cursor() as cursor:
                cursor.execute(_sql("create", project, block))
        while goes_on(indexed):
            gives_way, started = people_are_reviewing(), time.monotonic()
            if not (added := _add_batch(project, block, BATCH_WHILE_PEOPLE_REVIEW if gives_way else BATCH)):
                break
            indexed += added
            if gives_way:
                time.sleep(min(REST_PER_SECOND_OF_WORK * (time.monotonic() - started), LONGEST_REST_SECONDS))
            let_others_write()
    return indexed


@transaction.atomic
def _add_batch(project: Project, block: int, size: int) -> int:
    table = _table(project, block)
    if connection.vendor == "postgresql":
        execute(f"LOCK TABLE {table} IN SHARE ROW EXCLUSIVE MODE")  # holds up an erasure, but no search or rating
    # A project's writers take turns, so its items appear in the order of their numbers.
    span = (max(block * BLOCK, _last(project, block) + 1), (block + 1) * BLOCK - 1)
    batch = Item.objects.filter(project=project, pk__range=span).order_by("pk").values_list("pk", flat=True)[:size]
    texts = ItemText.objects.filter(pk__in=among(batch)).order_by("pk").values_list("pk", "messages")
    rows = [(pk, _words(messages)) for pk, messages in texts]
    with connection.cursor() as cursor:
        cursor.executemany(f"INSERT INTO {table} (rowid, words) VALUES (%s, %s)", rows)
    return len(rows)


def _words(messages: list[Message]) -> str:
    parts = (
        (each["content"], each.get("reasoning", ""), *(call["arguments"] for call in each.get("tool_calls", ())))
        for each in messages
    )
    return folded("\n".join(text for texts in parts for text in texts))


def _candidates(project: Project, phrase: str) -> list[int] | None:
    """None where the index is no help."""
    if len(phrase) < 3 or not (reached := _reached(project)):
        return None
    if connection.vendor == "postgresql":
        sought = like_pattern(phrase)
    else:
        trigrams = dict.fromkeys(phrase[start : start + 3].replace('"', '""') for start in range(len(phrase) - 2))
        sought = " ".join(f'"{each}"' for each in trigrams)
    numbers: list[int] = []
    with connection.cursor() as cursor:
        for block in reached:
            cursor.execute(_sql("find", project, block), [sought, MOST_CANDIDATES + 1 - len(numbers)])
            numbers += (row[0] for row in cursor.fetchall())
            was_just_emptied = _last(project, block) < reached[block]
            if len(numbers) > MOST_CANDIDATES or was_just_emptied:
                return None
    rest = _unindexed(project, reached, FEW_ITEMS + 1)
    return None if len(rest) > FEW_ITEMS else numbers + rest


def _unindexed(project: Project, reached: dict[int, int], most: int) -> list[int]:
    numbers: list[int] = []
    start, items = 0, Item.objects.filter(project=project).values_list("pk", flat=True)
    for block, last in reached.items():
        if start < block * BLOCK:
            numbers += items.filter(pk__range=(start, block * BLOCK - 1))[: most - len(numbers)]
        start = last + 1
    return [*numbers, *items.filter(pk__gte=start)[: most - len(numbers)]]


def _reached(project: Project) -> dict[int, int]:
    """The last item in each block that holds any."""
    return {block: last for block in _blocks(project) if (last := _last(project, block))}


def _blocks(project: Project) -> list[int]:
    found = map(re.compile(rf"labeling_trigrams_{project.pk}_(\d+)").fullmatch, connection.introspection.table_names())
    return sorted(int(each[1]) for each in found if each)


def _last(project: Project, block: int) -> int:
    with connection.cursor() as cursor:
        cursor.execute(_sql("last", project, block))
        return int((cursor.fetchone() or [0])[0] or 0)


def _table(project: Project, block: int) -> str:
    return f"labeling_trigrams_{project.pk}_{block}"


def _sql(step: str, project: Project, block: int) -> str:
    return (_POSTGRESQL if connection.vendor == "postgresql" else _SQLITE)[step].format(table=_table(project, block))
