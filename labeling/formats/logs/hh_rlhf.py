"""hh-rlhf transcripts. The item is the chosen conversation, and the rejected one is kept as metadata."""

from collections.abc import Iterator

from labeling.formats.chat import is_transcript
from labeling.formats.logs.base import Format
from labeling.formats.records import Fields
from labeling.formats.values import without


def _key(row: Fields) -> str:
    return "chosen" if "chosen" in row else "transcript"


def _rewrite(row: Fields, header: Fields) -> Iterator[Fields]:
    yield without(row, _key(row)) | {"messages": row[_key(row)]}


FORMAT = Format(
    "hh-rlhf", lambda row: is_transcript(row.get(_key(row))), _rewrite, reads=lambda row: {_key(row): "conversation"}
)
