"""Finds the replies that any copy's labels call into doubt. Copies have the same prompt and the same reply.

Every item of the project counts, whatever its side, the export's filters or an erasure.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, groupby
from operator import itemgetter

from django.db.models import Q, QuerySet

from exports.datasets.masking import Masker
from exports.datasets.reading import REMEMBERED, Conversation, final_labels, read_conversations
from labeling.messages import Message, has_reply, is_pair, prompt_hash, reply_hash, text_hash
from labeling.models import FinalLabel, Item
from rubrics.schema import Question
from rubrics.schema.types.compare import BOTH_BAD, A, B, taken_together
from workspace.db import among, batched, raw_rows
from workspace.models import Project

ANY = ""
# Given an item's labels: the verdicts on its request under which its reply is wrong, or `ANY`.
WrongFor = Callable[[Mapping[str, str]], Collection[str]]
Copy = tuple[str, str]  # the hashes of a prompt and of its reply


def copy_of(prompt: list[Message], reply: Message) -> Copy:
    return prompt_hash(prompt, len(prompt)), reply_hash(reply)


class Doubts:
    def __init__(
        self,
        items: QuerySet[Item],
        scratch: sqlite3.Connection,
        masker: Masker,
        wrong_for: WrongFor,
        compared: Sequence[Question] = (),
    ) -> None:
        self._scratch = scratch
        scratch.execute(
            "CREATE TABLE doubts (prompt, reply, verdict, reason, PRIMARY KEY (prompt, reply, verdict, reason)) "
            "WITHOUT ROWID"
        )
        scratch.execute("CREATE TABLE not_better (prompt, reply, other, PRIMARY KEY (prompt, reply, other))")
        replies = items.filter(has_reply=True)
        found = chain(_wrong(replies, wrong_for), _undecided(replies))
        if compared:
            pairs = items.filter(is_pair=True)
            labels = FinalLabel.objects.current().filter(
                item__in=pairs.values("pk"), question__in=[each.key for each in compared]
            )
            both_bad = raw_rows(labels.filter(value=BOTH_BAD).values_list("item"))
            found = chain(found, ((pk, ANY, "conflicting_labels") for (pk,) in both_bad), _undecided(pairs))
            scratch.executemany("INSERT OR IGNORE INTO not_better VALUES (?, ?, ?)", _not_better(labels, masker))
        for batch in batched(found, 1000):
            doubts = defaultdict(list)
            for pk, *doubt in batch:
                doubts[pk].append(doubt)
            rows = [(*copy, *doubt) for pk, copy in _copies(doubts, masker) for doubt in doubts[pk]]
            scratch.executemany("INSERT OR IGNORE INTO doubts VALUES (?, ?, ?, ?)", rows)

    def is_not_better(self, reply: Copy, other: Copy) -> bool:
        """Whether some pair of the two has a label that prefers the other, or neither."""
        query = "SELECT 1 FROM not_better WHERE prompt = ? AND reply = ? AND other = ?"
        return self._scratch.execute(query, (*reply, other[1])).fetchone() is not None

    def doubted_prompts(self, prompts: Iterable[str]) -> dict[str, list[str]]:
        """Those with some reply in doubt, each with the reasons."""
        query = "SELECT DISTINCT prompt, reason FROM doubts WHERE prompt IN (SELECT value FROM json_each(?))"
        reasons: dict[str, list[str]] = {}
        for prompt, reason in self._scratch.execute(query, [json.dumps(list(prompts))]):
            reasons.setdefault(prompt, []).append(reason)
        return reasons

    def against(self, copies: Iterable[Copy], verdict: str = ANY) -> set[str]:
        """The reasons to keep a reply out, given in each of its forms."""
        query = "SELECT verdict, reason FROM doubts WHERE prompt = ? AND reply IN (?, '')"
        rows = (row for copy in copies for row in self._scratch.execute(query, copy))
        return {reason for under, reason in rows if ANY in (under, verdict) or under == verdict}


def outvoted_requests(project: Project, items: QuerySet[Item], request: Question) -> set[int]:
    """Items whose conversation is to be allowed by one copy and declined by another. An adjudicator's word stands."""
    items = items.filter(erased_at=None, is_broken=False)
    labels = FinalLabel.objects.current().filter(question=request.key)
    ours = labels.filter(project=project)  # which an index answers alone
    means = {key: verdict for verdict in ("allow", "decline") for key in request.keys_meaning(verdict)}
    allowed, declined = (
        items.filter(pk__in=ours.filter(value__in=request.keys_meaning(verdict)).values("item")).values("prompt_hash")
        for verdict in ("allow", "decline")
    )
    copies: dict[str, list[tuple[int, str, str]]] = defaultdict(list)
    for prompts in batched([row["prompt_hash"] for row in allowed.intersection(declined)], 1000):
        conversations = dict(_conversations(items.filter(prompt_hash__in=among(prompts))))
        given = labels.filter(item__in=among(conversations), value__in=means)
        for pk, value, basis in raw_rows(given.values_list("item", "value", "basis")):
            copies[conversations[pk]].append((pk, means[value], basis))
    outvoted = set()
    for same in copies.values():
        standing = {each[1] for each in same if each[2] == "adjudicated"} or {each[1] for each in same}
        outvoted |= {pk for pk, verdict, _ in same if standing != {verdict}}
    return outvoted


def _conversations(items: QuerySet[Item]) -> Iterator[tuple[int, str]]:
    """Names what comes before each reply. A system prompt or an earlier reply can rightly change a verdict."""
    is_lone_request = Q(judged_turn=0) | Q(judged_turn=1, has_reply=True)
    yield from raw_rows(items.filter(is_lone_request).values_list("pk", "prompt_hash"))
    for item in read_conversations(items.exclude(is_lone_request)):
        turns = item.messages[: item.judged_turn + (not has_reply(item.messages, item.judged_turn))]
        yield item.pk, text_hash(" ".join(f"{turn['role']} {reply_hash(turn)}" for turn in turns))


def _wrong(items: QuerySet[Item], wrong_for: WrongFor) -> Iterator[tuple[int, str, str]]:
    @lru_cache(REMEMBERED)
    def judged(labels: str) -> Collection[str]:
        return wrong_for(dict(json.loads(labels)))

    for pk, labels in raw_rows(items.values_list("pk", final_labels("question", "value"))):
        for verdict in judged(labels):
            yield pk, verdict, "conflicting_labels"


def _undecided(items: QuerySet[Item]) -> Iterator[tuple[int, str, str]]:
    rows = items.filter(Q(state=Item.State.DISPUTED) | Q(is_ambiguous=True)).values_list("pk", "is_ambiguous")
    return ((pk, ANY, "ambiguous" if is_ambiguous else "disputed") for pk, is_ambiguous in raw_rows(rows))


def _not_better(labels: QuerySet[FinalLabel], masker: Masker) -> Iterator[tuple[str, str, str]]:
    by_pair = groupby(raw_rows(labels.order_by("item").values_list("item", "value")), itemgetter(0))
    for batch in batched(((pk, taken_together([value for _, value in rows])) for pk, rows in by_pair), 1000):
        answers = dict(batch)
        for item in read_conversations(Item.objects.filter(pk__in=among(answers), erased_at=None)):
            for a, b in _pair_forms(item, masker):
                yield from [(*a, b[1])] * (answers[item.pk] != A) + [(*b, a[1])] * (answers[item.pk] != B)


def _pair_forms(item: Conversation, masker: Masker) -> list[tuple[Copy, Copy]]:
    forms = masker.forms(item._replace(judged_turn=len(item.messages) - 1))
    return [(copy_of(prompt, a), copy_of(prompt, b)) for *prompt, a, b in forms]


def _copies(item_ids: Collection[int], masker: Masker) -> Iterator[tuple[int, Copy]]:
    """Masking can make two replies one, so each is known in both forms."""
    items = Item.objects.filter(pk__in=among(item_ids))
    for item in read_conversations(items.filter(erased_at=None)):
        if is_pair(item.messages):
            yield from ((item.pk, copy) for both in _pair_forms(item, masker) for copy in both)
        else:
            stored, *masked = masker.forms(item)
            yield item.pk, (item.prompt_hash, reply_hash(stored[-1]))
            yield from ((item.pk, copy_of(form[:-1], form[-1])) for form in masked)
    for pk, prompt, reply in items.exclude(erased_at=None).values_list("pk", "prompt_hash", "erased_reply__reply_hash"):
        yield pk, (prompt, reply or "")  # without its hash, it could be any reply to the prompt
