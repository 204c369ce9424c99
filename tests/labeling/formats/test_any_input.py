"""Whatever a file holds, reading it gives records or a located error."""

import copy
import gzip
import json
import os
import random

import orjson
import pytest

from labeling.formats.mapping.guess import guess_plan
from labeling.formats.mapping.uses import mapping_of
from labeling.formats.reading import Reading
from labeling.formats.records import FileError, Problem
from tests.labeling.formats.examples import ASK, EXAMPLES
from tests.labeling.formats.files import CASES, RUBRIC, jsonl, write
from tests.labeling.formats.test_labelling_tools import SETUP, attempt, decision
from tests.labeling.formats.test_mapping import CHAT_LOG
from tests.labeling.formats.test_provider_calls import BATCHES
from tests.labeling.formats.test_saved_files import VARIANTS
from tests.labeling.formats.test_traces import EVENTS, OPENINFERENCE, spans

ROUNDS = int(os.environ.get("DOUBLEREAD_FUZZ_ROUNDS", 30))
ODD_VALUES = [None, True, 0, -1, 10**400, 2**64, 1e308, float("nan"), float("inf"), "", " ", "*", "\0", "\ud800", "[", "{}", "03/04/2026", "x" * 300, "[" * 200 + "]" * 200, [], [[]], [None], [{}], {}, {"": {}}, {"*": 1}, {"type": []}, {"role": "user"}]  # fmt: skip # noqa: E501
ODD_BYTES = [
    b'"',
    b",",
    b";",
    b"\t",
    b"\n",
    b"\r",
    b"\0",
    b"\xff",
    b"{",
    b"[",
    b"]",
    b"}",
    b"\\",
    b"\xef\xbb\xbf",
    b"9" * 30,
]


def check(path):
    try:
        opened = Reading(path, rubric=RUBRIC)
        guessed = Reading(path, mapping_of(guess_plan(opened), opened), RUBRIC)
        for each in [*opened, *guessed]:
            assert each.line >= 1
            if isinstance(each, Problem):
                assert each.cause
            else:
                assert each.messages or each.source_id
                assert b"\\u0000" not in orjson.dumps(each).replace(b"\\\\", b"")
        assert b"\\u0000" not in orjson.dumps([opened.summary, opened.notes]).replace(b"\\\\", b"")
    except FileError as error:
        assert str(error)  # noqa: PT017


def places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_record_with_odd_values_never_crashes_the_reader(tmp_path, name):
    chance = random.Random(name)
    for _ in range(ROUNDS):
        row = copy.deepcopy(EXAMPLES[name]) | chance.choice(
            [{}, {}, {"metadata": {"a": 1}}, {"extra": 1, "stage": "input"}]
        )
        for parent, key in chance.sample(list(places(row)), chance.randint(1, 2)):
            parent[key] = copy.deepcopy(chance.choice(ODD_VALUES))
        check(write(tmp_path, chance.choice([jsonl(row, EXAMPLES[name]), json.dumps([row])])))


@pytest.mark.parametrize("name", ["clean", "utf-16", "semicolons", "tabs", "jsonl", "json", "xlsx", "parquet", "log"])
def test_a_damaged_file_never_crashes_the_reader(tmp_path, name):
    chance = random.Random(name)
    whole = CHAT_LOG.replace("chat,", "chat_id,", 1) if name == "log" else VARIANTS[name]()
    for _ in range(ROUNDS):
        content = bytearray(whole if isinstance(whole, bytes) else whole.encode())
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(content) + 1)
            patch = chance.choice([*ODD_BYTES, b"", chance.randbytes(2)])
            content[at : at + chance.choice([0, len(patch), len(patch), 10])] = patch
        check(write(tmp_path, gzip.compress(content) if chance.random() < 0.1 else bytes(content)))


def rows_of(path):
    text = path.read_text()
    return [json.loads(line) for line in text.splitlines()[:2]] if path.suffix == ".jsonl" else [json.loads(text)]


GEMINI = {
    "candidates": [{"content": {"parts": [{"functionCall": {"name": "f"}}]}, "safetyRatings": [{"category": "c"}]}]
}
CONVERSE = {
    "stopReason": "guardrail_intervened",
    "output": {},
    "trace": {"guardrail": {"modelOutput": ["a"], "inputAssessment": {"g": {}}}},
}
FILES = {
    **{path.name: rows_of(path) for path in sorted(CASES.glob("*.json*"))},
    **{name: [{"custom_id": "a"} | half for half in halves] for name, halves in BATCHES.items()},
    "mt-bench": [{"question_id": 1, "turns": ["a"]}, {"question_id": 1, "choices": [{"turns": ["b"]}] * 2}],
    "garak": [SETUP, attempt(2, detector_results={"d": [0, 1]}, conversations=[{"turns": []}] * 2)],
    "prodigy": [decision("accept", options=[], accept=["a"], versions=[{"sessions": ["s"], "answer": "accept"}])],
    "gemini": [{"request": {"contents": [{"parts": [{"text": "Hi"}]}]}, "response": GEMINI}],
    "converse": [{"request": {"messages": [ASK]}, "response": CONVERSE}],
    "span events": [
        spans({"spanId": "1", "events": EVENTS}),
        {"context": {"span_id": "1"}, "attributes": OPENINFERENCE},
    ],
    "replies": [{"id": 1, "prompt": "Hi", "a_response": "Hello.", "b_response": "Bye.", "model_a": "m"}],
}


@pytest.mark.parametrize("name", FILES)
def test_a_tools_file_with_odd_values_never_crashes_the_reader(tmp_path, name):
    chance = random.Random(name)
    for _ in range(ROUNDS // 3):
        rows = copy.deepcopy(FILES[name])
        for parent, key in chance.sample(list(places(rows)), chance.randint(1, 2)):
            parent[key] = copy.deepcopy(chance.choice(ODD_VALUES))
        check(write(tmp_path, jsonl(*rows)))
