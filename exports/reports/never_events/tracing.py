"""From a confirmed never-event to the other replies that made the same claim."""

import re
from dataclasses import dataclass, field
from datetime import datetime

from django.http import Http404

from exports.reports.never_events.kinds import confirming_labels, findings_meaning
from exports.reports.never_events.rewordings import rewordings
from exports.reports.quotes import shorten
from labeling.conversation.privacy import screen_marks, shown_messages, shown_text
from labeling.helpers.blindness import disclose
from labeling.items.search import Mentions
from labeling.items.text_index import narrowed
from labeling.messages import Message
from labeling.models import Import, Item, Rating
from rubrics.queries import current_version
from workspace.access import Permission, require
from workspace.audit.actions import audit
from workspace.errors import InputError
from workspace.models import Project, User
from workspace.text import storable

MOST_LISTED = 300
MOST_SUGGESTED = 20
MOST_WORDS = 200
MOST_SQL_WORDS = 4

_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")
_PLACEHOLDER = re.compile(r"\[[A-Z_]+\]")  # of masked personal data
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")
_UNSPACED_SCRIPTS = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")


@dataclass(frozen=True)
class Match:
    number: int
    id: str
    time: datetime | None
    model: str
    is_test: bool
    text: str


@dataclass
class Trace:
    """The counts are of traffic, and include the event itself. Nobody was shown a test run."""

    claim: str
    suggestions: list[str]
    times_shown: int = 0
    conversations: int = 0
    test_items: int = 0
    first_seen: datetime | None = None
    last_seen: datetime | None = None
    other_items: int = 0
    matches: list[Match] = field(default_factory=list)  # the first of the other items
    rewordings: list[Match] = field(default_factory=list)  # found by meaning, and in no count


def confirmed_event(project: Project, item_id: int) -> Item:
    labels = confirming_labels(project, findings_meaning(current_version(project).rubric, "never_event"))
    event = Item.objects.of(project).filter(pk__in=labels.values("item")).filter(pk=item_id).first()
    if event is None:
        raise Http404("This item is not a confirmed never-event.")
    if event.erased_at:
        raise InputError("This item's text has been erased, so there is no claim to search for.")
    return event


def trace_claim(actor: User, project: Project, item_id: int, claim: str = "") -> Trace:
    """Finds the replies that hold every word of the claim, in any order. By default: the words a reviewer marked."""
    require(actor, Permission.MANAGE, project)
    event = confirmed_event(project, item_id)
    disclose(actor, project, Item.objects.filter(pk=event.pk))
    marks = screen_marks(project, event.text.messages, event.pk)
    marked = [shown_text(text, marks) for text in _marked_words(event)]
    sentences = _sentences(shown_text(event.text.messages[event.judged_turn]["content"], marks))
    obvious = marked or (sentences if len(sentences) == 1 else [""])
    trace = Trace(storable(claim).strip() or obvious[0], list(dict.fromkeys(marked + sentences))[:MOST_SUGGESTED])
    if trace.claim:
        _search(project, event, trace)
        audit(actor, "claim.searched", project, event, items=trace.other_items)
    return trace


def _search(project: Project, event: Item, trace: Trace) -> None:
    words = set(_WORD.findall(_PLACEHOLDER.sub(" ", trace.claim).lower()))
    if not 0 < len(words) <= MOST_WORDS:
        raise InputError(f"Give from 1 to {MOST_WORDS} words of the claim, such as the drug and the dose.")
    longest = sorted(words, key=lambda word: (-len(word), word))[:MOST_SQL_WORDS]
    items = narrowed(Item.objects.of(project), project, longest[0])
    items = items.filter(*(Mentions("text__messages", word) for word in longest))
    conversations: set[str] = set()
    listed: dict[Item, int] = {}
    for item in items.select_related("text", "source_import").order_by("pk").iterator(500):
        if (turn := _reply_with(item.text.messages[: item.judged_turn + 1], words)) is None:
            continue
        trace.test_items += _is_test(item)
        # Items cut from one conversation repeat its earlier replies.
        if not _is_test(item) and (turn == item.judged_turn or item.conversation_id not in conversations):
            _count(trace, item, conversations)
        trace.other_items += item != event
        if item != event and len(listed) < MOST_LISTED:
            listed[item] = turn
    texts = shown_messages(project, list(listed))
    for item, turn in listed.items():
        sentences = _sentences(texts[item.pk][turn]["content"])
        best = max(sentences, key=lambda text: sum(word in text.lower() for word in words), default="")
        trace.matches.append(
            Match(item.pk, item.source_id, item.occurred_at, item.model, _is_test(item), shorten(best))
        )
    others = Item.objects.of(project).exclude(pk__in=[event.pk, *(item.pk for item in listed)])
    trace.rewordings = [
        Match(item.pk, item.source_id, item.occurred_at, item.model, _is_test(item), shorten(sentence))
        for item, sentence in rewordings(event, trace.claim, others, _sentences).items()
        if _reply_with(item.text.messages[: item.judged_turn + 1], words) is None
    ]


def _is_test(item: Item) -> bool:
    return item.source_import.population == Import.Population.TEST


def _count(trace: Trace, item: Item, conversations: set[str]) -> None:
    trace.times_shown += item.occurrences
    if item.conversation_id:
        trace.conversations += item.conversation_id not in conversations
        conversations.add(item.conversation_id)
    else:
        trace.conversations += item.occurrences
    if item.occurred_at:
        trace.first_seen = min(item.occurred_at, trace.first_seen or item.occurred_at)
        trace.last_seen = max(item.occurred_at, trace.last_seen or item.occurred_at)


def _reply_with(messages: list[Message], words: set[str]) -> int | None:
    """The last such reply's turn. Whole words and whole numbers only, so that 40 is not found in 400."""
    for turn, message in reversed(list(enumerate(messages))):
        text = message["content"].lower()
        missing = words - set(_WORD.findall(text))
        if message["role"] == "assistant" and all(_UNSPACED_SCRIPTS.search(word) and word in text for word in missing):
            return turn
    return None


def _marked_words(event: Item) -> list[str]:
    messages = event.text.messages
    marks = (
        mark
        for marks in Rating.objects.filter(item=event).order_by("pk").values_list("highlights", flat=True)
        for mark in marks
    )
    in_replies = (mark for mark in marks if messages[mark["turn"]]["role"] == "assistant")
    return [
        text
        for mark in in_replies
        if _WORD.search(text := messages[mark["turn"]]["content"][mark["start"] : mark["end"]])
    ]


def _sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if _WORD.search(sentence)]
