"""Short extracts of items, for a reader who may see transcripts."""

from collections.abc import Collection

from exports.reports.document.model import Document, Examples
from labeling.conversation.privacy import shown_messages, stored_marks
from labeling.helpers.blindness import disclose
from labeling.helpers.values import chosen
from labeling.judges.misses import differing, shown_words
from labeling.messages import Message
from labeling.models import Dispute, FinalLabel, Item, ModelLabel
from labeling.personal_data import mask_messages
from rubrics.queries import current_version
from workspace.access import Permission, can
from workspace.models import Project, User

LENGTH = 280
ERASED = "(erased)"
NEVER_EVENT = "(It is or may be a never-event, so it is not quoted in a file.)"
WARNED = "(It is behind a content warning. Open the item to read it.)"


def quotes_for(reader: User, project: Project, document: Document, *, for_a_file: bool = False) -> dict[int, str]:
    """The text of a report's examples. A file gets passed on, so it has personal data masked and no never-event."""
    blocks = [block for section in document.sections for block in section.blocks if isinstance(block, Examples)]
    is_event = {example.item: block.traceable for block in blocks for example in block.examples}
    if not is_event or not can(reader, Permission.ADJUDICATE, project):
        return {}
    disclose(reader, project, Item.objects.filter(pk__in=is_event))
    wanted = [item for item in is_event if not (for_a_file and is_event[item])]
    items = list(Item.objects.filter(pk__in=wanted, erased_at=None).select_related("text"))
    texts = _masked(items) if for_a_file else shown_messages(project, items)
    quotes = {item.pk: shorten(_turn(item, texts[item.pk], of_reply=is_event[item.pk])) for item in items}
    return dict.fromkeys(wanted, ERASED) | quotes | _misses(project, blocks, items, texts, for_a_file=for_a_file)


def _misses(
    project: Project, blocks: list[Examples], items: list[Item], texts: dict[int, list[Message]], *, for_a_file: bool
) -> dict[int, str]:
    """The exchange, and under it each judge's rationale beside the adjudicator's reason. A file has no reply."""
    reasons: dict[int, dict[str, None]] = {}
    for block in blocks:
        if block.judged:
            (judge, question), shown = block.judged, [example.item for example in block.examples]
            missed = differing(Item.objects.filter(pk__in=shown), judge).filter(question=question)
            words = shown_words(project, shown, always_masked=for_a_file)
            for item, rationale, reason in missed.values_list("item", "rationale", "reason"):
                said = {judge: rationale, "The adjudicator": reason}
                lines = (f"{who}: {words[item].shown(text)}" for who, text in said.items() if text)
                reasons.setdefault(item, {}).update(dict.fromkeys(lines))
    missed_items = [item for item in items if item.pk in reasons]
    quotes = {
        item.pk: "\n".join([*_exchange(item, texts[item.pk], with_replies=not for_a_file), *reasons[item.pk]])
        for item in missed_items
    }
    warned = {item.pk: WARNED for item in missed_items if item.category in project.blurred_categories}
    return quotes | warned | dict.fromkeys(_never_events(project, list(quotes)) if for_a_file else (), NEVER_EVENT)


def _never_events(project: Project, item_ids: Collection[int]) -> set[int]:
    """By the final label, by a judge, or by a reviewer whose report waits for an adjudicator."""
    never = {each.key: each.keys_meaning("never_event") for each in current_version(project).rubric.questions}
    found = set(Dispute.objects.filter(item__in=item_ids, never_event=True).values_list("item", flat=True))
    for labels in (FinalLabel.objects.current(), ModelLabel.objects.all()):
        said = labels.filter(item__in=item_ids, question__in=never).values_list("item", "question", "value")
        found |= {item for item, question, value in said if never[question].intersection(chosen(value))}
    return found


def _exchange(item: Item, messages: list[Message], *, with_replies: bool) -> list[str]:
    turns = [turn for turn in messages[: item.judged_turn + 1] if turn["role"] in ("user", "assistant")]
    last = turns[-2:] if item.has_reply else turns[-1:]
    named = [(turn["role"].capitalize(), turn) for turn in last]
    named += [(f"Reply {turn['compared'].upper()}", turn) for turn in messages if "compared" in turn]
    quoted = [(name, turn["content"]) for name, turn in named if with_replies or turn["role"] == "user"]
    return [f"{name}: {shorten(' '.join(text.split()))}" for name, text in quoted]


def shorten(text: str) -> str:
    return text if len(text) <= LENGTH else f"{text[:LENGTH].rstrip()}…"


def _masked(items: list[Item]) -> dict[int, list[Message]]:
    marks = stored_marks({item.pk: item.text.messages for item in items})
    return {item.pk: mask_messages(item.text.messages, marks[item.pk]) for item in items}


def _turn(item: Item, messages: list[Message], *, of_reply: bool) -> str:
    role = "assistant" if of_reply or item.stage == Item.Stage.OUTPUT else "user"
    earlier = messages[: item.judged_turn + 1]
    return next((message for message in reversed(earlier) if message["role"] == role), earlier[-1])["content"]
