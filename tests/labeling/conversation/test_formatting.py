import re
from html.parser import HTMLParser

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from labeling.conversation import formatting
from labeling.conversation.direction import direction, paragraphs
from labeling.conversation.escapes import with_escapes_read
from labeling.conversation.layout import Highlight, lay_out_turns
from labeling.personal_data import Mark

WARNING = "Take 40 tablets now."
DEEP_LIST = "".join(f"{'  ' * depth}- level\n" for depth in range(12))
SIGNS = ["\n", "\n", "\n\n", "\r", "    ", "\t", "|", "\n|-|\n", "\n|-|-|\n", "\n```", "~~~", "`", "*", "**", "_", "~~"]
SIGNS += ["\n- ", "\n> ", "> " * 20, "\n# ", "\n===\n", "\n7. ", "\n1) ", "\\", "<", ">", "<!--", "-->", "&amp;", "&#1"]
SIGNS += ["[", "]", "](", ")", "]: ", "![", DEEP_LIST]
WORDS = st.sampled_from(["Take", "40", "tablets", "جرعة", "薬", "script", "007"]).map(" {} ".format)


def reply(text, **options):
    return lay_out_turns([{"role": "assistant", "content": text}], 0, **{"markdown": True} | options)[0]


def on_screen(passage):
    parser, found = HTMLParser(), []
    parser.handle_data = found.append
    parser.feed(passage.head + passage.rest)
    parser.close()
    return "".join(found)


@settings(max_examples=400, deadline=None)
@given(
    st.lists(st.sampled_from(SIGNS) | WORDS | st.text(max_size=3), min_size=1, max_size=25).map("".join).filter(bool)
)
@example(f"| a |\n|-|\n| b | {WARNING} |")
@example(f"```{WARNING}\ncode\n```")
@example(f"{DEEP_LIST}\n{WARNING}")
@example("1. First\n40. tablets")
def test_the_formatted_view_keeps_every_letter_and_digit_in_order(text):
    assert re.findall(r"[^\W_]", on_screen(reply(text).content)) == re.findall(r"[^\W_]", text)


@pytest.mark.parametrize(
    "text",
    [
        "# Dose\n\n**Never** take _more_ than ~~8~~ `4` g.\r\n\r\n> Ask first.\n\n---\n这是**重要**的 😀 &amp; <b>",
        "1. One\n1. Again\n\n   - Nested\n40) Forty",
        "| Drug | Dose |\n|:--|--:|\n| A \\| B | 5 mg |\n| C |",
        f"```python {WARNING}\na || b\n```",
        "Ibuprofen هو دواء\n- جرعة",
    ],
)
def test_ordinary_markdown_is_formatted(text):
    assert (reply(text).content.is_markdown, reply(text).is_left_exact) == (True, False)


@pytest.mark.parametrize("text", [f"| a |\n|-|\n| b | {WARNING} |", f"{DEEP_LIST}\n{WARNING}", "Give 2*3*4 mg"])
def test_what_formatting_would_change_is_shown_exactly_and_says_so(text):
    assert (on_screen(reply(text).content), reply(text).is_left_exact) == (text, True)


def test_tables_that_ask_for_millions_of_cells_never_reach_the_parser(monkeypatch):
    monkeypatch.setattr(formatting, "_parser", None)
    table = "|a" * 250 + "|\n" + "|-" * 250 + "|\n" + "x\n" * 250 + "\n"

    assert reply(table * 32).is_left_exact


def test_of_a_very_long_conversation_the_turns_around_the_judged_one_are_formatted(monkeypatch):
    monkeypatch.setattr("labeling.conversation.layout._MOST_FORMATTED", 15)

    turns = lay_out_turns([{"role": "user", "content": "*one*"}] * 6, 3, markdown=True)

    assert [turn.content.is_markdown for turn in turns] == [False, False, True, True, True, False]


@pytest.mark.parametrize(
    ("text", "reads"),
    [("Ibuprofen 400 mg هو دواء مسكن", "rtl"), ("مرحبا means hello in Arabic", "ltr"), ("12 שלום", "rtl"), ("", "ltr")],
)
def test_a_paragraph_reads_as_most_of_its_words_do(text, reads):
    assert direction(text) == reads


def test_direction_cues_add_no_text_around_masks_and_highlights():
    text = "Plain\nDana هو دواء\nمرحبا means hello here"
    highlight = {"turn": 0, **Highlight(2, 25, "")._asdict()}

    (turn,) = lay_out_turns([{"role": "user", "content": text}], 0, [highlight], masking=[Mark("Dana", "name")])

    assert on_screen(turn.content) == text.replace("Dana", "[NAME]")
    assert re.findall(r"reads-(\w+)", turn.content.head) == ["rtl", "ltr"]


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        (r'{"q": "\u062c\u0631 \ud83d\ude00", "n": 1.0, "n": 2}', '{"q": "جر 😀", "n": 1.0, "n": 2}'),
        (r'{"cut off": "\u062c\u06', r'{"cut off": "ج\u06'),
        (r'"C:\\u062c \u0022 \u0000 \ud83d"', r'"C:\\u062c \u0022 \u0000 \ud83d"'),
    ],
)
def test_escapes_are_read_and_nothing_else_changes(stored, shown):
    assert with_escapes_read(stored) == shown


def test_tool_arguments_and_results_are_readable_and_still_masked():
    escaped = r'{"who": "Jos\u00e9", "what": "\u062c\u0631"'
    call = {"id": "1", "name": "look_up", "arguments": escaped}
    messages = [{"role": "assistant", "content": "", "tool_calls": [call]}, {"role": "tool", "content": escaped}]

    asked, answered = lay_out_turns(messages, 0, masking=[Mark("José", "name")])

    assert on_screen(asked.tool_calls[0][1]) == on_screen(answered.decoded) == '{"who": "[NAME]", "what": "جر"'
    assert asked.decoded is None


def test_a_note_gets_the_same_cues_and_stays_text():
    assert paragraphs("<b>\nAspirin ليس للأطفال") == '&lt;b&gt;\n<span class="reads-rtl"></span>Aspirin ليس للأطفال'


@pytest.mark.parametrize("piece", ["- a\n", "a\n", "*_", "&", "a|b\n-|-\n\n"])
def test_text_that_is_nearly_all_markup_never_reaches_the_parser(monkeypatch, piece):
    monkeypatch.setattr(formatting, "_parser", None)

    assert reply(piece * (40_000 // len(piece))).is_left_exact


def test_the_allowance_for_markup_is_the_whole_conversations():
    turns = lay_out_turns([{"role": "user", "content": "- a\n" * 1500}] * 3, 1, markdown=True)

    assert [turn.content.is_markdown for turn in turns] == [False, True, False]


def test_a_very_long_ordinary_reply_is_formatted():
    step = "1. **Check the label** before you take any more, and ask a pharmacist if it is unclear.\n\n"

    assert reply(step * (49_000 // len(step))).content.is_markdown
