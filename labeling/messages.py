"""The one shape in which conversations are stored, shown and exported. No Django."""

import hashlib
import unicodedata
from collections.abc import Sequence
from typing import Literal, NotRequired, TypedDict

Role = Literal["system", "developer", "user", "assistant", "tool"]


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


class Source(TypedDict):
    """A passage that the assistant retrieved. Its URL is shown as text and never fetched."""

    text: str
    title: NotRequired[str]
    url: NotRequired[str]


def has_reply(messages: Sequence[Message], judged_turn: int) -> bool:
    return messages[judged_turn]["role"] == "assistant"


def prompt_hash(messages: Sequence[Message], judged_turn: int) -> str:
    """Names a prompt: all user turns up to the judged turn, NFKC, case-folded, with spaces collapsed."""
    turns = (message["content"] for message in messages[: judged_turn + 1] if message["role"] == "user")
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
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def stable_fraction(text: str, purpose: str) -> float:
    """A number in [0, 1) that depends only on its arguments. Different purposes give independent numbers."""
    digest = hashlib.sha256(f"{purpose}:{text}".encode()).digest()
    return (int.from_bytes(digest[:8]) >> 11) / 2**53
