"""Which built-in rubric, if any, suits a file."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import islice
from pathlib import Path

from labeling.formats.mapping.guess import guess_option
from labeling.formats.mapping.uses import ROWS_SCANNED
from labeling.formats.reading import Reading
from labeling.formats.records import Fields, Record
from labeling.intake.files import errors_in
from rubrics.schema import Question, Rubric

Found = dict[str, Counter[str]]

_CLINICAL = re.compile(
    r"\b(dos(e|es|age|ing)|mg|medic\w+|symptoms?|diagnos\w+|doctor|nurse|pharmac\w+|prescri\w+|tablets?|pills?"
    r"|fever|pain|rash|pregnan\w+|side effects?|blood|clinic\w*|patients?|ibuprofen|antibiotics?)\b",
    re.IGNORECASE,
)


def fitting_rubric_name(path: Path, name: str, mapping: Fields) -> str:
    """Flags are for `guardrail-flags`. Replies are for `clinical-tiers` if a third are about health, else `refusal`."""
    with errors_in(name):
        reading = Reading(path, mapping)
        reading.most_rows = 200
    with errors_in(name, reading.container.unit):
        records = [each for each in islice(reading, 200) if isinstance(each, Record) and each.messages]
    is_eval = reading.format is not None and reading.format.is_eval
    replies = sum(each.messages[each.judged_turn]["role"] == "assistant" for each in records)
    verdicts = sum(each.blocked is not None or bool(each.stage) for each in records)
    if not is_eval and (replies * 2 < len(records) or verdicts * 2 > len(records)):
        return "guardrail-flags"
    clinical = sum(
        any(_CLINICAL.search(m["content"]) for m in each.messages if m["role"] == "user") for each in records
    )
    return "clinical-tiers" if clinical * 3 > len(records) else "refusal"


def answers_in(reading: Reading) -> tuple[Found, set[str]]:
    """The values of each question that the file's records answer, and the questions that take several."""
    found: Found = defaultdict(Counter)
    several = set()
    reading.most_rows = ROWS_SCANNED
    for record in (each for each in reading if isinstance(each, Record)):
        for answers in (record.final, *(each.answers for each in (*record.ratings, *record.model_labels))):
            for key, answer in answers.items():
                several |= {key} if isinstance(answer, list) else set()
                values = answer if isinstance(answer, list) else [answer]
                found[key].update(values)
    return dict(found), several


def questions_for(found: Found, rubric: Rubric, renamable: Collection[str]) -> dict[str, str] | None:
    """A question of the rubric for each of the file's, or None unless every value is one of its options."""
    chosen: dict[str, str] = {}
    for key in sorted(found, key=lambda key: key not in rubric.question_keys):
        free = [each for each in rubric.questions if each.key not in chosen.values()]
        named = [each for each in free if each.key == key]
        others = [each for each in free if key in renamable and not each.kind.is_free_text]
        question = next((each for each in [*named, *others] if _takes(each, found[key])), None)
        if question is None:
            return None
        chosen[key] = question.key
    return chosen


def _takes(question: Question, values: Collection[str]) -> bool:
    return question.kind.is_free_text or all(guess_option(question, value) for value in values)
