"""Questions as MT-Bench and Arena-Hard keep them: `turns` lists what the user says, with no replies between."""

from collections.abc import Iterator

from labeling.formats.logs.base import Format, Remark
from labeling.formats.records import Fields
from labeling.formats.values import dig, list_of, present, structured, without

_OWN_TEXT = ("messages", "text", "message", "content", "prompt", "question", "input", "query", "instruction")
_NO_SPEAKERS = Remark(
    "Lists under 'turns' that name no speakers, and were read as the user's alone",
    "If they hold replies too, give each turn a role and content.",
)


def _texts(row: Fields) -> list[object]:
    turns = list_of(structured(row.get("turns")))
    return [dig(each, "content") if isinstance(each, dict) and len(each) == 1 else each for each in turns]


def _matches(row: Fields) -> bool:
    texts = _texts(row)
    return bool(texts) and all(isinstance(each, str) for each in texts) and row.keys().isdisjoint(_OWN_TEXT)


def _rewrite(row: Fields, header: Fields) -> Iterator[Fields | Remark]:
    messages = [{"role": "user", "content": text} for text in _texts(row)]
    if len(messages) > 1 and "question_id" not in row:
        yield _NO_SPEAKERS
    own_id = {} if "id" in row else present(id=row.get("question_id"))
    yield without(row, "turns", *(["question_id"] if own_id else [])) | own_id | {"messages": messages}


FORMAT = Format(
    "MT-Bench questions",
    _matches,
    _rewrite,
    reads=lambda row: {"turns": "conversation"} | ({} if "id" in row else {"question_id": "id"}),
)
