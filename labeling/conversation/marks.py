"""Which words are masked in which items: reviewers' marks, the marks of items that are gone, and the lead's list."""

import hashlib
import secrets
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from django.db.models import Func, QuerySet, Subquery

from labeling.messages import Message, plain_text
from labeling.models import Item, PersonalDataMark, SealedWords, SealingKey
from labeling.personal_data import Mark
from labeling.personal_data.rewording import usual_wordings
from labeling.personal_data.sealing import Seal, Seals, seal
from workspace.db import among, stream
from workspace.db.caches import local_cache
from workspace.models import Project

WHOLE_PROJECT = ""


@dataclass(frozen=True)
class ProjectMarks:
    """A mark covers its conversation, its prompt, and any item that repeats a turn in which the words occur."""

    live: Mapping[str, Collection[Mark]]  # by scope
    sealed: Mapping[str, Mark]

    def covering(self, conversation: str, prompt: str, messages: Sequence[Message]) -> list[Mark]:
        scopes = [WHOLE_PROJECT]
        if self.live or len(self.sealed) > (WHOLE_PROJECT in self.sealed):
            scopes += _scopes(conversation, prompt, (message["content"] for message in messages))
        return self._of(scopes)

    def everywhere(self) -> list[Mark]:
        """For text that may quote any item."""
        return self._of([*self.live, *self.sealed])

    def _of(self, scopes: Sequence[str]) -> list[Mark]:
        live = sorted({mark for scope in scopes for mark in self.live.get(scope, ())})
        return live + [self.sealed[scope] for scope in dict.fromkeys(scopes) if scope in self.sealed]


def project_marks(project_id: int) -> ProjectMarks:
    return _marks_at(project_id, *Project.objects.values_list(*_state(project_id)).get(pk=project_id))


def marks_covering(project_id: int, texts: Mapping[int, Sequence[Message]]) -> dict[int, list[Mark]]:
    """For conversations given by item id. One query, unless the marks have changed since this process last asked."""
    rows = list(
        Item.objects.filter(pk__in=texts).values_list("pk", "conversation_id", "prompt_hash", *_state(project_id))
    )
    if not rows:
        return {}
    marks = _marks_at(project_id, *rows[0][3:])
    return {pk: marks.covering(conversation, prompt, texts[pk]) for pk, conversation, prompt, *_ in rows}


def marks_anywhere(project_id: int) -> Seals | None:
    """Every mark of the project, for short texts such as ids, in which punctuation says nothing."""
    live = {mark for marks in project_marks(project_id).live.values() for mark in marks}
    key = SealingKey.objects.filter(project=project_id).values_list("key", flat=True).first() or ""
    seals = [(sealed, mark.kind) for mark in live for text in usual_wordings(mark) if (sealed := seal(key, text))]
    rows = SealedWords.objects.filter(project=project_id).values_list("digest", "opening", "length", "kind")
    seals += [(Seal(digest, opening, length), kind) for digest, opening, length, kind in stream(rows)]
    seals = [(sealed, kind) for sealed, kind in seals if sealed.is_telling]
    return Seals(key, seals) if seals else None


def seal_marks(project_id: int, item_ids: Iterable[int]) -> None:
    """Call in the transaction that removes these items' text. Their marks go on covering what they covered."""
    marks = PersonalDataMark.objects.filter(item__in=among(item_ids), item__erased_at=None)
    if scoped := {(scope, Mark(text, mark.kind)) for scope, mark in _scoped(marks) for text in usual_wordings(mark)}:
        store_sealed(project_id, scoped)


def store_sealed(project_id: int, words: Iterable[tuple[str, Mark]]) -> None:
    """Takes each mark with its scope. Call in a transaction."""
    key = key_for_changing(project_id)
    rows = [
        SealedWords(project_id=project_id, scope=scope, kind=mark.kind, **sealed._asdict())
        for scope, mark in words
        if (sealed := seal(key, mark.text))
    ]
    SealedWords.objects.bulk_create(rows, batch_size=2000, ignore_conflicts=True)


def key_for_changing(project_id: int) -> str:
    """Call in the transaction that changes the project's sealed words."""
    stamp = {"stamp": secrets.token_hex(16)}
    first = stamp | {"key": secrets.token_hex(16)}
    return SealingKey.objects.update_or_create(project_id=project_id, defaults=stamp, create_defaults=first)[0].key


def _state(project_id: int) -> list[Subquery]:
    """A mark is never edited and its number never used again, so any change shows in their count or their highest."""
    marks = PersonalDataMark.objects.all()  # every project's, which needs no join
    sealing = SealingKey.objects.filter(project=project_id)
    return [
        *(Subquery(marks.values(figure=Func("pk", function=name))) for name in ("COUNT", "MAX")),
        *(Subquery(sealing.values(name)) for name in ("key", "stamp")),
    ]


def _marks_at(project_id: int, count: int, highest: int | None, key: str | None, stamp: str | None) -> ProjectMarks:
    name = f"marks:{project_id}:{count}:{highest}"
    live: dict[str, set[Mark]] | None = local_cache.get(name) if count else {}
    if live is None:
        live = {}
        for scope, mark in _scoped(PersonalDataMark.objects.filter(item__project=project_id, item__erased_at=None)):
            live.setdefault(scope, set()).add(mark)
        local_cache.set(name, live, 600)
    return ProjectMarks(live, _sealed(project_id, key, stamp) if key else {})


def _scoped(marks: QuerySet[PersonalDataMark]) -> Iterator[tuple[str, Mark]]:
    item_columns = ("item__text__messages", "item__prompt_hash", "item__conversation_id")
    rows = stream(marks.values_list("turn", "start", "end", "kind", *item_columns), 200)
    for turn, start, end, kind, messages, prompt, conversation in rows:
        words = messages[turn]["content"][start:end] if turn < len(messages) else ""
        if plain := plain_text(words):
            holders = (message["content"] for message in messages if plain in plain_text(message["content"]))
            yield from ((scope, Mark(words, kind)) for scope in _scopes(conversation, prompt, holders))


def _scopes(conversation: str, prompt: str, turns: Iterable[str]) -> list[str]:
    names = [f"prompt:{prompt}", *(f"turn:{plain_text(turn)}" for turn in turns)]
    names += [f"conversation:{conversation}"] if conversation else []
    return [hashlib.sha256(name.encode()).hexdigest()[:32] for name in names]


@lru_cache(maxsize=8)
def _sealed(project_id: int, key: str, _stamp: str) -> dict[str, Mark]:
    by_scope = defaultdict(list)
    rows = SealedWords.objects.filter(project=project_id).values_list("scope", "digest", "opening", "length", "kind")
    for scope, digest, opening, length, kind in stream(rows):
        by_scope[scope].append((Seal(digest, opening, length), kind))
    return {scope: Mark("", "name", Seals(key, seals).search) for scope, seals in by_scope.items()}
