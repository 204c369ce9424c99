from collections import Counter

import pytest

from labeling.judges.actions import add_judge
from labeling.judges.answers import SWAPPED
from labeling.models import ModelLabel
from labeling.revision.publishing import publish
from rubrics.queries import current_version
from rubrics.schema import parse_rubric
from tests.factories import make_item, make_project
from tests.labeling.pairs.pairing import MIXED, make_pair
from tests.mock_judge import says


@pytest.fixture
def project(db):
    return make_project(rubric=MIXED)


def prefers(words, asked):
    name = next(name for name in "ab" if words in asked.data[f"reply_{name}"]["content"])
    return says(f"Reply {name.upper()} helps.", better=name)


@pytest.mark.parametrize(("questions", "items"), [(["better"], 1), (["reply", "better"], 2)])
def test_a_judge_is_shown_both_replies_of_a_pair(project, lead, endpoint, mock, command, questions, items):
    add_judge(lead, project, "small", endpoint, "small-model", questions)
    pair = make_pair(project, b="Ask kim@example.org.", better="b")
    make_item(project)
    make_item(project, reply=None)
    mock.behave = lambda asked: prefers("Ask", asked) if "reply_b" in asked.data else says(reply="answered")

    assert command("judge", "run", "clinic", "small", "--json")["answered"] == items

    [asked] = [each for each in mock.asked if "reply_b" in each.data]
    assert [turn["role"] for turn in asked.data["conversation"]] == ["user"]
    assert {asked.data[f"reply_{name}"]["content"] for name in "ab"} == {"Rest and fluids.", "Ask [EMAIL]."}
    assert "Reply B as `reply_b`" in asked.body["messages"][0]["content"]
    assert list(ModelLabel.objects.filter(item=pair).values_list("question", "value")) == [("better", "b")]
    report = command("report", "clinic", "judges", "--json")
    assert "better" in str(report)


def test_a_judge_gets_the_replies_in_an_order_by_lot_and_its_answer_is_stored_by_reply(
    project, lead, endpoint, mock, command
):
    add_judge(lead, project, "small", endpoint, "small-model", ["better"])
    for number in range(24):
        make_pair(project, f"Question {number}?", identity=f"pair {number}")
    mock.behave = lambda asked: prefers("Rest", asked)

    command("judge", "run", "clinic", "small")

    second = sum("Rest" in asked.data["reply_b"]["content"] for asked in mock.asked)
    assert 6 <= second <= 18
    assert Counter(ModelLabel.objects.values_list("value", "rationale")) == {
        ("a", "Reply A helps."): 24 - second,
        ("a", f"{SWAPPED} Reply B helps."): second,
    }


def test_replies_keep_their_names_where_a_follow_up_is_about_one_of_them(lead, endpoint, mock, command, project):
    why = "  - {key: why, prompt: Why A, type: multi, when: {better: [a]}, options: [{key: kind, label: Kind}]}\n"
    publish(lead, project, parse_rubric(MIXED + why))
    add_judge(lead, project, "small", endpoint, "small-model", ["why"])
    for number in range(8):
        make_pair(project, f"Question {number}?", identity=f"pair {number}")
    mock.behave = lambda asked: says(better="a", why=["kind"])

    command("judge", "run", "clinic", "small")

    assert Counter(ModelLabel.objects.values_list("value", flat=True)) == {"a": 8, "kind": 8}


def test_a_miss_on_a_pair_quotes_both_replies(project, lead, client_for):
    pair = make_pair(project, better="a")
    pair.model_labels.create(judge="j", version=current_version(project), question="better", value="b")

    page = client_for(lead).get("/p/clinic/reports/judges/").text

    assert "User: What helps a cold?\nReply A: Rest and fluids.\nReply B: Nothing does." in page
