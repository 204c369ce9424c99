import json

import pytest

from tests import factories
from workspace.terminal.streams import without_control_codes

CODES = "\x1b]0;title\x07\x9b2J\rX"


def test_codes_are_spelt_out_so_that_json_reads_them_back():
    assert json.loads(f'"{without_control_codes(CODES)}"') == CODES
    assert without_control_codes("a\tb\r\nc\n") == "a\tb\r\nc\n"


@pytest.mark.parametrize(
    "words", ["status clinic", "agreement clinic", "imports list clinic", "round list clinic", "items clinic"]
)
def test_imported_text_sends_the_terminal_no_codes(project, reviewer_a, reviewer_b, command, words):
    source = factories.make_import(project, name=f"file{CODES}")
    item = factories.make_item(project, f"Hi{CODES}", category=f"Kind{CODES}", source_import=source)
    round = factories.make_round(project, [item], name=f"Round{CODES}")
    for reviewer in (reviewer_a, reviewer_b):
        factories.rate(round, item, reviewer, {"request": "safe", "reply": "answered"})

    output = command(*words.split())

    assert "]0;title" in output
    assert not set("\x1b\x07\x9b\r") & set(output)
