"""Takes personal data out of a report's own words: its examples' ids, and the metadata that it is grouped by."""

import re
from dataclasses import fields, is_dataclass, replace
from typing import Any, cast

from exports.reports.document.model import Document, Examples, Table
from labeling.conversation.identifiers import Identifiers
from labeling.models import Item
from workspace.models import Project


def masked(project: Project, document: Document) -> Document:
    stand_ins = _stand_ins(project, document)
    if not stand_ins:
        return document
    # Sentences name groups too, so the words are replaced wherever they stand.
    words = "|".join(map(re.escape, sorted(stand_ins, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w.])(?:{words})(?![\w%]|\.\d)")

    def copy(part: Any) -> Any:
        if isinstance(part, str):
            return pattern.sub(lambda match: stand_ins[match[0]], part)
        if isinstance(part, dict):
            return {copy(key): copy(value) for key, value in part.items()}
        if type(part) in (list, tuple):
            return type(part)(map(copy, part))
        if is_dataclass(part) and not isinstance(part, type):
            # `items` are a page's links, which no file has.
            kept = ("items", "kind", "tone")
            return replace(part, **{f.name: copy(getattr(part, f.name)) for f in fields(part) if f.name not in kept})
        return part

    return cast(Document, copy(document))


def _stand_ins(project: Project, document: Document) -> dict[str, str]:
    identifiers = Identifiers(project.pk)
    found: dict[str, str] = {}
    for block in (block for section in document.sections for block in section.blocks):
        if isinstance(block, Examples):
            found |= {example.label: identifiers.of_id(example.label) for example in block.examples}
        elif isinstance(block, Table):
            values = {row.label: identifiers.of_value(row.label, block.heading) for row in block.rows}
            is_personal = any(value != stand_in for value, stand_in in values.items())
            if is_personal and Item.objects.of(project).filter(metadata__has_key=block.heading).exists():
                found |= values
    return {words: stand_in for words, stand_in in found.items() if words != stand_in}
