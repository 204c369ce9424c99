"""Reads the desk's form. The actions check what it says."""

import json
import math

from django.http import QueryDict

from labeling.review.serializers import WordsSerializer
from labeling.review.submissions import Submission, Words
from workspace.errors import InputError

_SINGLE, _MULTI = "answer.", "answers."
_MOST_TRIES = 10


def read_submission(data: QueryDict) -> Submission:
    answers: dict[str, object] = {}
    for name in data:
        if name.startswith(_SINGLE):
            answers[name.removeprefix(_SINGLE)] = str(data[name]).replace("\r\n", "\n")
        elif name.startswith(_MULTI):
            # "None of these" has an empty value.
            answers[name.removeprefix(_MULTI)] = [option for option in data.getlist(name) if option]
    return Submission(
        answers=answers,
        note=data.get("note", ""),
        unsure="unsure" in data,
        highlights=read_words(data.get("highlights", "")),
        suggested_reply=data.get("suggested_reply", ""),
        withdraw_suggestion="suggested_reply" in data and not data.get("suggested_reply", "").strip(),
        seconds=_seconds(data.get("seconds", "")),
    )


def sent_before(data: QueryDict) -> list[QueryDict]:
    """The form as it stood at earlier tries, to which the desk got no answer."""
    return [QueryDict(text) for text in data.getlist("sent_before")[-_MOST_TRIES:]]


def read_words(text: str) -> list[Words]:
    try:
        data = json.loads(text or "[]")
    except (ValueError, RecursionError):
        data = None
    if data == []:
        return []
    words = WordsSerializer(data=data, many=True)
    if not words.is_valid():
        raise InputError("The marked words could not be read. Remove them and mark them again.")
    return list(words.validated_data)


def number_in(data: QueryDict, name: str) -> int | None:
    text = data.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 18 else None


def _seconds(text: str) -> float | None:
    try:
        seconds = float(text)
    except ValueError:
        return None
    return seconds if math.isfinite(seconds) and seconds >= 0 else None
