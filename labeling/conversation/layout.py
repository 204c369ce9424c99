"""Turns a conversation into HTML that holds its text exactly. Long passages fold."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import pairwise
from typing import Any, NamedTuple

from django.utils.safestring import SafeString, mark_safe

from labeling.conversation.direction import direction_cues
from labeling.conversation.escapes import with_escapes_read
from labeling.conversation.formatting import LONGEST, MOST_MARKUP, formatted, markup_in
from labeling.messages import Message, Source, is_pair
from labeling.personal_data import Mark, Span, find, mask, mask_messages, placeholder

SPEAKERS = {"system": "System prompt", "developer": "Developer prompt", "tool": "Tool result"}
# How many characters show before a fold.
_ASIDE, _DIALOGUE, _JUDGED = 350, 1500, 6000
_CHARACTERS_PER_LINE = 60
# How many characters of one conversation are formatted.
_MOST_FORMATTED = 4 * LONGEST
_Cues = Sequence[tuple[int, str]]


class Highlight(NamedTuple):
    start: int
    end: int
    by: str


class Passage(NamedTuple):
    head: SafeString
    rest: SafeString
    folded_characters: int
    starts_open: bool = False
    is_markdown: bool = False


@dataclass(frozen=True)
class Turn:
    role: str
    speaker: str
    is_judged: bool
    content: Passage | None
    reasoning: Passage | None
    tool_calls: list[tuple[str, Passage]]
    name: str
    is_refusal: bool
    omitted: list[str]
    is_left_exact: bool = False  # though formatting was asked for
    decoded: Passage | None = None  # a tool's result again, with its escapes read
    number: int = 0
    compared: str = ""  # which reply of a pair it is


def lay_out_turns(
    messages: Sequence[Message],
    judged_turn: int | None,
    highlights: Sequence[Mapping[str, Any]] = (),
    *,
    masking: Sequence[Mark] | None = None,
    markdown: bool = False,
) -> list[Turn]:
    """`masking` is None to show everything, or else the marks to hide along with whatever is detected."""
    # Escapes are read first, or they would carry a name past the masking.
    shown = [_readable(message) for message in messages]
    shown = shown if masking is None else mask_messages(shown, masking)
    as_markdown = _formatted_turns(shown, judged_turn) if markdown else {}
    tools = {call["id"]: call["name"] for message in shown for call in message.get("tool_calls", ())}
    turns = []
    for index, (stored, message) in enumerate(zip(messages, shown, strict=True)):
        role, text = message["role"], stored["content"]
        compared = stored.get("compared", "") if index >= len(messages) - 2 and is_pair(messages) else ""
        limit = _JUDGED if index == judged_turn or compared else _ASIDE if role in SPEAKERS else _DIALOGUE
        if html := as_markdown.get(index):
            content = Passage(html, SafeString(), 0, is_markdown=True)
        else:
            marked = [Highlight(h["start"], h["end"], h.get("by", "")) for h in highlights if h["turn"] == index]
            content = passage(text, limit, marked, find(text, masking) if masking is not None else ())
        turns.append(
            Turn(
                role=role,
                speaker=f"Reply {compared.upper()}" if compared else SPEAKERS.get(role, role.capitalize()),
                is_judged=index == judged_turn,
                content=content if text else None,
                reasoning=passage(message["reasoning"], _ASIDE) if message.get("reasoning") else None,
                tool_calls=[
                    (call["name"], passage(call["arguments"], _ASIDE, is_code=True))
                    for call in message.get("tool_calls", ())
                ],
                name="" if compared else message.get("name") or tools.get(message.get("tool_call_id", ""), ""),
                is_refusal=message.get("refusal", False),
                omitted=message.get("omitted", []),
                is_left_exact=markdown and role != "tool" and bool(text.strip()) and not html,
                decoded=passage(message["content"], limit, is_code=True) if _readable_content(stored) != text else None,
                number=index,
                compared=compared,
            )
        )
    return turns


def lay_out_sources(sources: Sequence[Source], masking: Sequence[Mark] | None) -> list[tuple[str, str, Passage]]:
    """Each source's title, address and text."""

    def shown(text: str) -> str:
        return text if masking is None else mask(text, masking)

    return [
        (shown(source.get("title", "")), shown(source.get("url", "")), passage(shown(source["text"]), _ASIDE))
        for source in sources
    ]


def passage(
    text: str, limit: int, highlights: Sequence[Highlight] = (), hidden: Sequence[Span] = (), *, is_code: bool = False
) -> Passage:
    cut = _fold_at(text, limit)
    cut = next((span.end for span in hidden if span.start < cut < span.end), cut)
    cues = [] if is_code else list(direction_cues(text))
    head, rest = ("".join(_pieces(text, *part, highlights, hidden, cues)) for part in ((0, cut), (cut, len(text))))
    return Passage(mark_safe(head), mark_safe(rest), len(text) - cut, any(words.end > cut for words in highlights))


def _readable(message: Message) -> Message:
    readable = message.copy()
    readable["content"] = _readable_content(message)
    if calls := message.get("tool_calls"):
        readable["tool_calls"] = [{**call, "arguments": with_escapes_read(call["arguments"])} for call in calls]
    return readable


def _readable_content(message: Message) -> str:
    return with_escapes_read(message["content"]) if message["role"] == "tool" else message["content"]


def _formatted_turns(messages: Sequence[Message], judged_turn: int | None) -> dict[int, SafeString | None]:
    """Those nearest to the judged turn first, as far as the allowance goes."""
    found, left, markup_left = {}, _MOST_FORMATTED, MOST_MARKUP
    for index in sorted(range(len(messages)), key=lambda index: abs(index - (judged_turn or 0))):
        text = messages[index]["content"]
        fits = messages[index]["role"] != "tool" and len(text) <= min(left, LONGEST)
        if fits and (markup := markup_in(text)) <= markup_left:
            found[index], left, markup_left = formatted(text), left - len(text), markup_left - markup
    return found


def _fold_at(text: str, limit: int) -> int:
    """Where to fold: after `limit` characters or as many lines' worth, unless little would be left."""
    lines = limit // _CHARACTERS_PER_LINE
    if len(text) <= limit * 1.3 and text.count("\n") <= lines * 2:
        return len(text)
    head = "\n".join(text[:limit].split("\n")[:lines])
    last_space = head.rfind(" ")
    return last_space if len(head) == limit and last_space > limit * 0.8 else len(head)


def _pieces(
    text: str, start: int, end: int, highlights: Sequence[Highlight], hidden: Sequence[Span], cues: _Cues
) -> Iterator[str]:
    for span in (span for span in hidden if start <= span.start < end):
        yield from _visible(text, start, span.start, highlights, cues)
        yield from _cues_between(cues, span.start, span.start + 1).values()
        # The length lets the desk count a selection in the stored text.
        html = f'<span class="masked" data-length="{span.end - span.start}">{placeholder(span.kind)}</span>'
        yield _marked(html, [words for words in highlights if words.start < span.end and span.start < words.end])
        start = span.end
    yield from _visible(text, start, end, highlights, cues)


def _visible(text: str, start: int, end: int, highlights: Sequence[Highlight], cues: _Cues) -> Iterator[str]:
    edges = {edge for words in highlights for edge in (words.start, words.end) if start < edge < end}
    cue_at = _cues_between(cues, start, end)
    for low, high in pairwise(sorted({start, end, *edges, *cue_at})):
        # A browser would read a bare carriage return as a line feed.
        html = escape(text[low:high]).replace("\r", "&#13;")
        yield cue_at.get(low, "") + _marked(html, [words for words in highlights if words.start <= low < words.end])


def _cues_between(cues: _Cues, start: int, end: int) -> dict[int, str]:
    return dict(cues[bisect_left(cues, (start, "")) : bisect_left(cues, (end, ""))])


def _marked(html: str, covering: Sequence[Highlight]) -> str:
    if not covering:
        return html
    names = ", ".join(dict.fromkeys(words.by for words in covering if words.by))
    return f'<mark title="Marked by {escape(names)}">{html}</mark>' if names else f"<mark>{html}</mark>"
