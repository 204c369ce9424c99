"""Turns the manual's Markdown into HTML whose links and pictures stay inside the app."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from django.conf import settings
from django.templatetags.static import static
from django.urls import reverse

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token


@dataclass(frozen=True)
class Page:
    title: str
    html: str
    sections: list[tuple[str, str]]  # the anchor and words of each second-level heading


def page_files() -> dict[str, Path]:
    return {path.stem: path for path in settings.DOCS_FOLDER.glob("*.md")}


def contents() -> Page:
    """The README's table of pages."""
    readme = (settings.DOCS_FOLDER.parent / "README.md").read_text(encoding="utf-8")
    return render("# Help\n" + readme.partition("\n## Manual\n")[2].partition("\n## ")[0])


def render(text: str) -> Page:
    tokens = markdown().parse(text)
    found = list(headings(tokens))
    for token, anchor, _ in found:
        token.attrSet("id", anchor)
    for token in tokens:
        # A table can scroll sideways, so a keyboard must reach it.
        if token.type == "table_open":
            token.attrSet("tabindex", 0)
        for child in token.children or ():
            for name in {"href", "src"} & child.attrs.keys():
                child.attrSet(name, _in_the_app(str(child.attrs[name])))
    html = markdown().renderer.render(tokens, markdown().options, {})
    return Page(found[0][2], html, [(anchor, words) for token, anchor, words in found if token.tag == "h2"])


def headings(tokens: "list[Token]") -> "Iterator[tuple[Token, str, str]]":
    """Each with its anchor, as GitHub forms it, and its words."""
    for token, inline in pairwise(tokens):
        if token.type == "heading_open":
            words = "".join(child.content for child in inline.children or ())
            yield token, re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-"), words


@cache
def markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("js-default")


def _in_the_app(address: str) -> str:
    parts = urlsplit(address)
    if parts.scheme or not parts.path:
        return address
    path = PurePosixPath(parts.path)
    if path.suffix != ".md":
        return static(f"help/{path.name}")
    return reverse("help-page", args=[path.stem]) + (f"#{parts.fragment}" if parts.fragment else "")
