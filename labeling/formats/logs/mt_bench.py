"""MT-Bench and Arena-Hard. A question's `turns` are the user's alone, and an answer's `choices` the model's alone."""

from collections.abc import Iterator
from itertools import chain

from labeling.formats.logs.base import Format, Remark
from labeling.formats.logs.halves import Halves
from labeling.formats.records import BadRecord, Fields
from labeling.formats.values import dig, list_of, objects_in, present, shown, structured, text_of, without

_OWN_TEXT = ("messages", "text", "message", "content", "prompt", "question", "input", "query", "instruction")
_JOIN = "Put the questions and the answers in one file, as with `cat question.jsonl model_answer/*.jsonl`"
_NO_SPEAKERS = Remark(
    "Lists under 'turns' that name no speakers, and were read as the user's alone",
    "If they hold replies too, give each turn a role and content.",
)
_UNANSWERED = Remark("Answers with fewer turns than their question, whose later turns are in no item")


def _texts(holder: Fields) -> list[object]:
    turns = list_of(structured(holder.get("turns")))
    return [dig(each, "content") if isinstance(each, dict) and "role" not in each else each for each in turns]


def _choices(row: Fields) -> list[Fields]:
    return [each for each in objects_in(structured(row.get("choices"))) if "turns" in each]


def _is_question(row: Fields) -> bool:
    turns, texts = list_of(structured(row.get("turns"))), _texts(row)
    are_bare = all(len(each) == 1 for each in objects_in(turns))
    return bool(texts) and are_bare and all(isinstance(each, str) for each in texts)


def _matches(row: Fields) -> bool:
    is_answer = "question_id" in row and bool(_choices(row))
    return (is_answer or _is_question(row)) and row.keys().isdisjoint(_OWN_TEXT)


def _rewrite(row: Fields, header: Fields) -> Iterator[Fields | Remark]:
    if not _is_question(row):
        raise BadRecord(f"this is an answer to question_id {shown(row['question_id'])}, without its question. {_JOIN}")
    asked = [{"role": "user", "content": text} for text in _texts(row)]
    own_id = {} if "id" in row else present(id=row.get("question_id"))
    fields = without(row, "turns", *(["question_id"] if own_id else [])) | own_id
    if choices := _choices(row):
        yield from _answered(fields, asked, choices)
        return
    if len(asked) > 1 and "question_id" not in row:
        yield _NO_SPEAKERS
    yield fields | {"messages": asked}


def _answered(row: Fields, asked: list[dict[str, object]], choices: list[Fields]) -> Iterator[Fields | Remark]:
    fields = without(row, "choices", "model_id", "tstamp") | present(model=row.get("model_id"), time=row.get("tstamp"))
    for number, choice in enumerate(choices, 1):
        replies = [{"role": "assistant", "content": text} for text in _texts(choice)]
        if len(replies) > len(asked):
            raise BadRecord(f"the answer has {len(replies)} turns, but its question has {len(asked)}")
        if len(replies) < len(asked):
            yield _UNANSWERED
        own_id = {"id": f"{text_of(row['id'])}#{number}"} if len(choices) > 1 and "id" in row else {}
        yield fields | own_id | {"messages": list(chain(*zip(asked, replies, strict=False)))}


def _reads(row: Fields) -> dict[str, str]:
    answer = {"choices": "reply", "model_id": "model", "tstamp": "time"} if _choices(row) else {}
    return {"turns": "conversation"} | answer | ({} if "id" in row else {"question_id": "id"})


_HALVES = Halves(
    "question_id",
    is_half=lambda row: _matches(row) and _is_question(row) != bool(_choices(row)),
    is_request=_is_question,
    together=lambda question, answer: question | answer,
)

FORMAT = Format("MT-Bench", _matches, _rewrite, reads=_reads, join=_HALVES.join)
