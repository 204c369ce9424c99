from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rubrics.schema import parse_rubric
from rubrics.schema.redline import redline, word_diff

SOURCE = """
name: Tiers
questions:
  - key: tier
    prompt: Which tier?
    type: choice
    options:
      - {key: a, label: Answer, definition: General facts only.}
      - {key: b, label: Redirect}
"""


def marked(runs):
    return "".join({"same": "{}", "removed": "[-{}]", "added": "[+{}]"}[run.kind].format(run.text) for run in runs)


def summary(before, after):
    sections = redline(parse_rubric(before), parse_rubric(after))
    return [(s.target, s.status, {field.name: marked(field.runs) for field in s.edits}) for s in sections]


def test_a_rewritten_phrase_is_one_removal_and_one_addition():
    runs = word_diff("Asks for a dose today.", "Asks whether it's urgent today.")
    assert marked(runs) == "Asks [-for a dose][+whether it's urgent] today."


def test_the_spaces_left_around_a_deleted_phrase_are_no_addition():
    runs = word_diff("A dose, a test result, or a diagnosis", "A dose,  or a diagnosis")
    assert [(run.kind, run.text) for run in runs if run.kind != "same"] == [("removed", "a test result,")]


def test_text_without_spaces_is_compared_by_character():
    assert marked(word_diff("请问剂量", "请问时间")) == "请问[-剂量][+时间]"


@settings(derandomize=True, database=None, max_examples=60)
@given(st.text("ab '\n.é请"), st.text("ab '\n.é请"))
def test_the_runs_spell_both_texts(before, after):
    runs = word_diff(before, after)
    assert "".join(run.text for run in runs if run.kind != "added") == before
    assert "".join(run.text for run in runs if run.kind != "removed") == after


def test_only_the_parts_that_differ_are_listed():
    after = SOURCE.replace("facts only", "facts").replace("{key: b, label: Redirect}", "{key: c, label: Decline}")
    assert summary(SOURCE, SOURCE) == []
    assert summary(SOURCE, after) == [
        ("tier.a", "changed", {"Definition": "General facts[- only]."}),
        ("tier.c", "added", {"Name": "[+Decline]"}),
        ("tier.b", "removed", {"Name": "[-Redirect]"}),
    ]


def test_reordering_options_is_a_change_of_their_question():
    *head, first, second = SOURCE.splitlines()
    [(target, status, fields)] = summary(SOURCE, "\n".join([*head, second, first]))
    assert (target, status) == ("tier", "changed")
    assert fields == {"Order of options": "[-Answer · Redirect\n][+Redirect · Answer]"}


def test_a_merge_is_called_one():
    before = SOURCE + "      - {key: c, label: Decline}\n"
    assert summary(before, SOURCE + "changes: {merge: {tier.b: [c]}}") == [
        ("tier.c", "merged", {"Merged into": "Redirect"})
    ]


@pytest.mark.parametrize("ending", ["", "."])
def test_a_long_text_shows_its_few_edits_and_no_more(ending):
    words = [f"w{word}{ending * (word % 12 == 11)}" for word in Random(1).choices(range(400), k=1900)]
    edited = [*words[:700], "new", *words[701:1200], *words[1201:]]
    runs = word_diff(" ".join(words), " ".join(edited))
    assert [(run.kind, run.text.strip()) for run in runs if run.kind != "same"] == [
        ("removed", words[700]),
        ("added", "new"),
        ("removed", words[1200]),
    ]


@settings(derandomize=True, database=None, max_examples=40, deadline=None)
@given(*[st.lists(st.sampled_from(["a b. ", "c", "a c.\n", " ", "d e " * 300]), max_size=12).map("".join)] * 2)
def test_the_runs_of_long_texts_spell_both(before, after):
    runs = word_diff(before, after)
    assert "".join(run.text for run in runs if run.kind != "added") == before
    assert "".join(run.text for run in runs if run.kind != "removed") == after
