"""Markdown as HTML, where that shows every word of it."""

import re
from collections.abc import Iterator
from functools import cache
from html import escape, unescape
from typing import TYPE_CHECKING

from django.utils.safestring import SafeString, mark_safe

from labeling.conversation.direction import direction, direction_cue

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

LONGEST = 50_000
MOST_MARKUP = 15_000
# No links and no images: nothing in a transcript is fetched or followed.
_TAGS = {"p", "br", "em", "strong", "s", "code", "pre", "blockquote", "ul", "ol", "li", "hr", "span"}
_TAGS |= {"h1", "h2", "h3", "h4", "h5", "h6", "table", "thead", "tbody", "tr", "th", "td"}
_CLASSES = {"span": {"list-number", "code-title", "reads-ltr", "reads-rtl"}}
# All but Markdown's own signs. A number is taken whole, so that 2*3*4 cannot pass as 234.
_CONTENT = re.compile(r"\d+|[^\s*_~`#>+=|:\\-]")
_SIGN = re.compile(r"[-*_~`#>+!&<\[\]\\]")
_TAG = re.compile(r"<[^>]*>")
_LINE_END = re.compile(r"\r\n?|\n")
_BLANK_LINE = re.compile(r"\n[ \t]*\n")


def formatted(text: str) -> SafeString | None:
    """None where formatting would drop or change any of the text, or would take too long."""
    import nh3

    text = _LINE_END.sub("\n", text)
    if len(text) > LONGEST or markup_in(text) > MOST_MARKUP:
        return None
    parser = _parser()
    html = parser.renderer.render(list(_with_everything_shown(parser.parse(text), text)), parser.options, {})
    html = nh3.clean(html, tags=_TAGS, attributes={"*": {"dir"}}, allowed_classes=_CLASSES)
    shown = unescape(_TAG.sub("", html))
    return mark_safe(html) if _CONTENT.findall(shown) == _CONTENT.findall(text) else None


def markup_in(text: str) -> int:
    """The parser's work, which goes by lines, table cells and signs, and hardly by words."""
    text = _LINE_END.sub("\n", text)
    return 5 * text.count("\n") + 2 * _most_cells(text) + len(_SIGN.findall(text))


def _most_cells(text: str) -> int:
    """A table's short rows are filled out to the width of its first, so a little text can ask for millions."""
    blocks = (block.split("\n") for block in _BLANK_LINE.split(text))
    return sum(len(lines) * max(line.count("|") for line in lines) for lines in blocks)


def _with_everything_shown(tokens: list["Token"], text: str) -> Iterator["Token"]:
    """Markdown renumbers lists, and takes a code block's first line for the name of a language."""
    lines = text.split("\n")
    for token in tokens:
        if token.type == "fence" and token.info.strip():
            yield _html(f'<span class="code-title">{escape(token.info)}</span>\n')
        if token.type == "inline":
            token.children = list(_with_direction_cues(token.children or []))
        elif token.nesting == 1 and token.level == 0 and token.map:
            token.attrs = {"dir": "rtl"} if direction(" ".join(lines[slice(*token.map)])) == "rtl" else {}
        yield token
        if token.type == "list_item_open" and token.info:
            yield _html(f'<span class="list-number">{token.info}{token.markup}</span> ')


def _with_direction_cues(parts: list["Token"]) -> Iterator["Token"]:
    start = 0
    for end, part in enumerate(parts, 1):
        if part.tag == "br" or end == len(parts):
            line, start = parts[start:end], end
            yield _html(direction_cue("".join(each.content for each in line)))
            yield from line


def _html(content: str) -> "Token":
    from markdown_it.token import Token

    return Token("html_inline", "", 0, content=content)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
    return parser.disable(["link", "image", "autolink", "reference", "entity"])
