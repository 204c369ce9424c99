"""The one shape in which conversations are stored, shown and exported. No Django."""

import hashlib
import unicodedata
from collections.abc import Sequence
from typing import Literal, NotRequired, TypedDict

Role = Literal["system", "developer", "user", "assistant", "tool"]

_PLAIN_ASCII = bytes(32 if chr(code).isspace() else code for code in range(256)).lower()


class ToolCall(TypedDict):
    id: str
    name: str
    arguments: str  # JSON text


class Message(TypedDict):
    role: Role
    content: str
    reasoning: NotRequired[str]
    tool_calls: NotRequired[list[ToolCall]]
    tool_call_id: NotRequired[str]
    name: NotRequired[str]
    refusal: NotRequired[bool]  # the provider marked this reply as a refusal
    omitted: NotRequired[list[str]]  # kinds of parts that are not stored, such as "image"
    compared: NotRequired[str]  # `a` or `b`: one of a pair's two replies, which are its last two messages


class Source(TypedDict):
    """A passage that the assistant retrieved. Its URL is shown as text and never fetched."""

    text: str
    title: NotRequired[str]
    url: NotRequired[str]


def has_reply(messages: Sequence[Message], judged_turn: int) -> bool:
    return messages[judged_turn]["role"] == "assistant"


def as_pair(prompt: Sequence[Message], a: Message, b: Message) -> list[Message]:
    """The judged turn of a pair is the last of its prompt. So whatever cuts there sees a request with no reply."""
    return [*prompt, {**a, "compared": "a"}, {**b, "compared": "b"}]


def is_pair(messages: Sequence[Message]) -> bool:
    return len(messages) > 2 and messages[-1].get("compared") == "b" and messages[-2].get("compared") == "a"


def is_drawn_first(one: Message, other: Message) -> bool:
    """Whether `one` is Reply A, by a lot that two replies always draw alike, whichever of them is named first."""
    hashes = reply_hash(one), reply_hash(other)
    return (hashes[0] <= hashes[1]) == (stable_fraction(" ".join(sorted(hashes)), "reply names") < 0.5)


def prompt_hash(messages: Sequence[Message], judged_turn: int) -> str:
    """Names a prompt: all user turns up to the judged turn, NFKC, case-folded, with spaces collapsed."""
    turns = [message["content"] for message in messages[: judged_turn + 1] if message["role"] == "user"]
    return text_hash(" ".join(turns))


def reply_hash(reply: Message) -> str:
    """Names a reply in the same way, with its tool calls."""
    calls = (f"{call['name']} {call['arguments']}" for call in reply.get("tool_calls", ()))
    return text_hash(" ".join([reply["content"], *calls]))


def repeats_reply(text: str, messages: Sequence[Message], judged_turn: int) -> bool:
    return has_reply(messages, judged_turn) and text_hash(text) == reply_hash(messages[judged_turn])


def text_hash(text: str) -> str:
    return hashlib.sha256(plain_text(text).encode()).hexdigest()


def plain_text(text: str) -> str:
    if not text.isascii():
        return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    # The same, without making a string of every word.
    stretches = text.encode().translate(_PLAIN_ASCII).split(b"  ")
    return b" ".join(filter(None, map(bytes.strip, stretches))).decode()


def stable_fraction(text: str, purpose: str) -> float:
    """A number in [0, 1) that depends only on its arguments. Different purposes give independent numbers."""
    digest = hashlib.sha256(f"{purpose}:{text}".encode()).digest()
    return (int.from_bytes(digest[:8]) >> 11) / 2**53
