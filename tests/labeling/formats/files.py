"""Writes small files and reads them back."""

import io
import json
from pathlib import Path

import openpyxl

from labeling.formats.mapping.spec import parse_mapping
from labeling.formats.reading import Reading
from labeling.formats.records import Problem, Record
from rubrics.schema import parse_rubric

RUBRIC = parse_rubric("""
name: Flags
questions:
  - key: verdict
    prompt: Block it?
    type: choice
    options: [{key: allow, label: Let it through, means: allow}, {key: block, label: Stop it, means: decline}]
  - key: harms
    prompt: Which harms?
    type: multi
    options: [{key: threat, label: Threat}, {key: self_harm, label: Self-harm}]
""")


def jsonl(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def xlsx(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def write(folder, content, name="file"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def reading(folder, content, mapping="", rubric=RUBRIC):
    return Reading(write(folder, content), parse_mapping(mapping) if mapping else None, rubric)


def records(folder, content, mapping="", rubric=RUBRIC):
    found = list(reading(folder, content, mapping, rubric))
    assert [each for each in found if not isinstance(each, Record)] == []
    return found


def problems(folder, content, mapping=""):
    return [(each.line, each.cause) for each in reading(folder, content, mapping) if isinstance(each, Problem)]


def texts(record):
    return [message["content"] for message in record.messages]


def said(record):
    return [(message["role"], message["content"]) for message in record.messages]


CASES = Path(__file__).with_name("cases")


def case(name):
    """A small made-up file in a real tool's shape."""
    return (CASES / name).read_bytes()


def notes(folder, content, mapping=""):
    rubric = None if isinstance(content, bytes) else RUBRIC  # the cases answer another rubric's questions
    list(opened := reading(folder, content, mapping, rubric))
    return "\n".join(opened.notes)
