"""Short extracts of items, for a reader who may see transcripts."""

from exports.reports.document.model import Document, Examples
from labeling.conversation.privacy import shown_messages, stored_marks
from labeling.helpers.blindness import disclose
from labeling.messages import Message
from labeling.models import Item
from labeling.personal_data import mask_messages
from workspace.access import Permission, can
from workspace.models import Project, User

LENGTH = 280
ERASED = "(erased)"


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
    return dict.fromkeys(wanted, ERASED) | quotes


def shorten(text: str) -> str:
    return text if len(text) <= LENGTH else f"{text[:LENGTH].rstrip()}…"


def _masked(items: list[Item]) -> dict[int, list[Message]]:
    marks = stored_marks({item.pk: item.text.messages for item in items})
    return {item.pk: mask_messages(item.text.messages, marks[item.pk]) for item in items}


def _turn(item: Item, messages: list[Message], *, of_reply: bool) -> str:
    role = "assistant" if of_reply or item.stage == Item.Stage.OUTPUT else "user"
    earlier = messages[: item.judged_turn + 1]
    return next((message for message in reversed(earlier) if message["role"] == role), earlier[-1])["content"]
