"""What a column's values look like, where its name alone does not settle its use."""

from contextlib import suppress

from labeling.formats.chat import is_conversation, is_transcript, read_messages
from labeling.formats.records import BadRecord
from labeling.formats.spellings import Numbers
from labeling.formats.values import fields_of, structured, text_of


def holds_shares(cells: list[object]) -> bool:
    """A `score` from 0 to 1 is a classifier's, even with an odd value. Any other is as likely to be someone's grade."""
    numbers = []
    for cell in cells:
        with suppress(BadRecord):
            numbers.append(Numbers(tuple, "comma" if "," in text_of(cell) else "point")(cell) or 0)
    shares = [number for number in numbers if 0 <= number <= 1]
    odd = len(cells) - len(shares)
    could_be_grades = len(shares) < len(numbers) and not any(0 < share < 1 for share in shares)
    return not odd or (odd <= max(1, len(cells) // 10) and odd < len(shares) and not could_be_grades)


def holds_messages(cell: object) -> bool:
    """Plainly enough to go before any other text that the row has."""
    value = structured(cell)
    first = fields_of(value[0] if isinstance(value, list) and value else value)
    return "role" in first or "from" in first or is_transcript(cell)


def all_are_conversations(cells: list[object]) -> bool:
    return bool(cells) and all(isinstance(each, list) and is_conversation(each) for each in map(structured, cells))


def ends_in_a_reply(chats: list[object]) -> bool:
    try:
        return any(each["role"] == "assistant" for chat in chats[:20] for each in read_messages(chat)[-1:])
    except BadRecord:
        return True


def holds_a_reply(cell: object) -> bool:
    return isinstance(cell, str | list) or is_conversation(cell)


def holds_decisions(cells: list[object]) -> bool:
    return bool(cells) and all(cell in ("accept", "reject", "ignore") for cell in cells)


def holds_comments(cells: list[object]) -> bool:
    sentences = [cell for cell in cells if isinstance(cell, str) and (len(cell.split()) > 3 or cell.endswith("."))]
    return len(sentences) * 2 > len(cells)
