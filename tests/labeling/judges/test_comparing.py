import pytest

from labeling.judges.actions import add_judge
from labeling.models import ModelLabel
from tests.factories import make_item, make_project
from tests.labeling.pairs.pairing import MIXED, make_pair
from tests.mock_judge import says


@pytest.fixture
def project(db):
    return make_project(rubric=MIXED)


@pytest.mark.parametrize(("questions", "items"), [(["better"], 1), (["reply", "better"], 2)])
def test_a_judge_is_shown_both_replies_of_a_pair(project, lead, endpoint, mock, command, questions, items):
    add_judge(lead, project, "small", endpoint, "small-model", questions)
    pair = make_pair(project, b="Ask kim@example.org.", better="b")
    make_item(project)
    make_item(project, reply=None)
    mock.behave = lambda asked: says(better="b") if "reply_b" in asked.data else says(reply="answered")

    assert command("judge", "run", "clinic", "small", "--json")["answered"] == items

    [asked] = [each for each in mock.asked if "reply_b" in each.data]
    assert [turn["role"] for turn in asked.data["conversation"]] == ["user"]
    assert [asked.data[f"reply_{name}"]["content"] for name in "ab"] == ["Rest and fluids.", "Ask [EMAIL]."]
    assert "Reply B as `reply_b`" in asked.body["messages"][0]["content"]
    assert list(ModelLabel.objects.filter(item=pair).values_list("question", "value")) == [("better", "b")]
    report = command("report", "clinic", "judges", "--json")
    assert "better" in str(report)
