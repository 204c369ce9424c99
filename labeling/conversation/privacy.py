"""Every page, route and printable file that shows an item's text takes it through here."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from labeling.conversation.marks import project_marks
from labeling.messages import Message
from labeling.models import Item
from labeling.personal_data import Mark, mask, mask_messages
from labeling.personal_data.masking import echoes
from workspace.models import Project


def stored_marks(texts: Mapping[int, Sequence[Message]]) -> dict[int, list[Mark]]:
    """All that is masked in these conversations besides what is detected. They are given by item id."""
    marks: dict[int, list[Mark]] = defaultdict(list)
    rows = list(Item.objects.filter(pk__in=texts).values_list("pk", "project", "conversation_id", "prompt_hash"))
    known = {project_id: project_marks(project_id) for project_id in {row[1] for row in rows}}
    for item_id, project_id, conversation, prompt in rows:
        covering = known[project_id].covering(conversation, prompt, texts[item_id])
        marks[item_id] = [*covering, *echoes(texts[item_id], covering)]
    return marks


def screen_marks(project: Project, messages: Sequence[Message], item_id: int | None) -> list[Mark] | None:
    """What to hide besides what is detected, or None if the project does not mask."""
    if not project.mask_personal_data:
        return None
    if item_id:
        return stored_marks({item_id: messages})[item_id]
    covering = project_marks(project.pk).covering("", "", messages)
    return [*covering, *echoes(messages, covering)]


def screen_marks_by_item(project: Project, items: Sequence[Item]) -> Mapping[int, list[Mark] | None]:
    """`screen_marks` for a list, in a few queries. Fetch the items with `text`."""
    texts: dict[int, list[Message]] = {item.pk: item.text.messages for item in items}
    if not project.mask_personal_data:
        return dict.fromkeys(texts)
    return stored_marks(texts)


def shown_messages(project: Project, items: Sequence[Item]) -> dict[int, list[Message]]:
    """The conversations as a list or a route may show them, in a few queries. Fetch the items with `text`."""
    texts: dict[int, list[Message]] = {item.pk: item.text.messages for item in items}
    if not project.mask_personal_data:
        return texts
    marks = stored_marks(texts)
    return {item_id: mask_messages(messages, marks[item_id]) for item_id, messages in texts.items()}


def shown_text(text: str, marks: Sequence[Mark] | None) -> str:
    """Other words that belong to an item, such as an appeal or a note, given its `screen_marks`."""
    return text if marks is None else mask(text, marks)
