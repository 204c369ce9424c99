"""Every page, route and printable file that shows an item's text takes it through here."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from labeling.conversation.marks import ProjectMarks, marks_covering, project_marks
from labeling.messages import Message
from labeling.models import Item
from labeling.personal_data import Mark, mask, mask_messages
from labeling.personal_data.masking import with_echoes
from workspace.models import Project


def stored_marks(texts: Mapping[int, Sequence[Message]], project: Project | None = None) -> dict[int, list[Mark]]:
    """All that is masked in these conversations besides what is detected. They are one project's, by item id."""
    owner = project.pk if project else Item.objects.filter(pk__in=texts).values_list("project", flat=True).first()
    covering = marks_covering(owner, texts) if owner else {}
    return defaultdict(list, {pk: with_echoes(texts[pk], marks) for pk, marks in covering.items()})


def screen_marks(project: Project, messages: Sequence[Message], item_id: int | None) -> list[Mark] | None:
    """What to hide besides what is detected, or None if the project does not mask."""
    if not project.mask_personal_data:
        return None
    if item_id:
        return stored_marks({item_id: messages}, project)[item_id]
    return with_echoes(messages, project_marks(project.pk).covering("", "", messages))


def desk_marks(project: Project) -> ProjectMarks | None:
    """One query for both the item and the rubric beside it, or none if the project does not mask."""
    return project_marks(project.pk) if project.mask_personal_data else None


def marks_on(item: Item, marks: ProjectMarks | None) -> list[Mark] | None:
    """`screen_marks`, given `desk_marks`."""
    if marks is None:
        return None
    return with_echoes(item.text.messages, marks.covering(item.conversation_id, item.prompt_hash, item.text.messages))


def screen_marks_by_item(project: Project, items: Sequence[Item]) -> Mapping[int, list[Mark] | None]:
    """`screen_marks` for a list, in one query as a rule. Fetch the items with `text`."""
    texts: dict[int, list[Message]] = {item.pk: item.text.messages for item in items}
    if not project.mask_personal_data:
        return dict.fromkeys(texts)
    return stored_marks(texts, project)


def shown_messages(project: Project, items: Sequence[Item]) -> dict[int, list[Message]]:
    """The conversations as a list or a route may show them, in one query as a rule. Fetch the items with `text`."""
    texts: dict[int, list[Message]] = {item.pk: item.text.messages for item in items}
    if not project.mask_personal_data:
        return texts
    marks = stored_marks(texts, project)
    return {item_id: mask_messages(messages, marks[item_id]) for item_id, messages in texts.items()}


def shown_text(text: str, marks: Sequence[Mark] | None) -> str:
    """Other words that belong to an item, such as an appeal or a note, given its `screen_marks`."""
    return text if marks is None else mask(text, marks)
