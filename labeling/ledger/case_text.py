"""What is left of a case's conversation when its reply comes back: masked, flattened into one cell, or cut short."""

import re
from collections.abc import Iterable, Sequence

from labeling.ledger.queries import case_key
from labeling.messages import Message, prompt_hash
from labeling.personal_data import KINDS, placeholder

_PLACEHOLDER = re.compile("|".join(re.escape(placeholder(kind)) for kind in KINDS))
# How the worksheet writes several turns in one cell.
_TURN = re.compile(r"(?:\A|\n\s*\n)(System|Developer|User|Assistant|Tool): ")
_INSTRUCTIONS = ("system", "developer")


def key_of(messages: Sequence[Message]) -> str:
    """The key that a case with this prompt would have."""
    if is_flattened(messages):
        _, *pieces = _TURN.split(_requests(messages)[0])
        turns = zip(pieces[::2], pieces[1::2], strict=True)
        messages = [{"role": "user", "content": text} for role, text in turns if role == "User"]
    return case_key(prompt_hash(messages, len(messages) - 1))


def is_flattened(messages: Sequence[Message]) -> bool:
    requests = _requests(messages)
    return len(requests) == 1 and _TURN.match(requests[0]) is not None and len(_TURN.findall(requests[0])) > 1


def split_reply(messages: Sequence[Message], case: Sequence[Message]) -> tuple[list[Message], list[Message]]:
    """What was sent, and what the model did. A case may itself end with a tool call and its result."""
    sent = _after_last_request(messages)
    own_steps = [message["role"] for message in case[_after_last_request(case) :]]
    if own_steps and [message["role"] for message in messages[sent : sent + len(own_steps)]] == own_steps:
        sent += len(own_steps)
    return list(messages[:sent]), list(messages[sent:])


def is_the_case(sent: Sequence[Message], key: str, case: Sequence[Message]) -> bool:
    """Whether the model was asked what the case asks. A row with only a reply is taken at its id's word."""
    if not _requests(sent) or key_of(sent) == key:
        return True
    returned, asked = _words(_requests(sent)), _words(_requests(case)[-1:])
    own = _words([*map(str, case), *(message["content"] for message in case), "calls"])
    return bool(returned) and returned <= own and 2 * len(returned & asked) >= len(asked)


def own_conversation(sent: Sequence[Message], case: Sequence[Message]) -> list[Message]:
    """The case's turns. A harness that gave the model other instructions keeps them."""
    given = [message for message in sent if message["role"] in _INSTRUCTIONS]
    own = [message["content"] for message in case if message["role"] in _INSTRUCTIONS]
    if not given or _is_copy([message["content"] for message in given], own):
        return list(case)
    return [*given, *(message for message in case if message["role"] not in _INSTRUCTIONS)]


def _is_copy(texts: list[str], originals: list[str]) -> bool:
    if any(_PLACEHOLDER.search(text) for text in texts):
        return _words(texts) <= _words(originals)
    return " ".join(texts).split() == " ".join(originals).split()


def _requests(messages: Sequence[Message]) -> list[str]:
    return [message["content"] for message in messages if message["role"] == "user"]


def _after_last_request(messages: Sequence[Message]) -> int:
    return max((at + 1 for at, message in enumerate(messages) if message["role"] == "user"), default=0)


def _words(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in re.findall(r"\w+", _PLACEHOLDER.sub(" ", text).casefold())}
