import re

import pytest
from django.urls import reverse

from labeling.adjudication.actions import decide
from labeling.agreement.queries import category_verdicts
from labeling.calibration.actions import open_practice
from labeling.calibration.feedback import practice_feedback
from labeling.helpers.shuffling import reply_order
from labeling.items.filters import matching_items
from labeling.models import ModelLabel
from labeling.revision.examples import quote
from labeling.revision.publishing import publish
from labeling.rounds.actions import open_round
from labeling.rounds.plan import RoundPlan
from rubrics.editor.form import problems
from rubrics.queries import built_in_rubric, current_version
from rubrics.schema import RubricError, parse_rubric
from tests.factories import SMALL_RUBRIC, make_item, make_member, make_project, make_round, rate
from tests.labeling.pairs.pairing import MIXED, ONLY_COMPARE, make_pair
from tests.labeling.review.helpers import rate_next
from tests.labeling.revision.revising import edited, labels, state


@pytest.fixture
def project(db):
    return make_project(rubric=MIXED)


def who_sees(order, project, item, role="reviewer"):
    while reply_order((person := make_member(project, role)).pk, item.pk) != tuple(order):
        pass
    return person


def on_screen(html):
    return "".join(re.findall(r'"speaker">Reply (\w)', html)).lower(), re.findall(r'"answer.better" value="(\w+)', html)


def test_a_compare_question_brings_its_options():
    assert (
        parse_rubric(ONLY_COMPARE).questions[0].option_keys == built_in_rubric("side-by-side").questions[0].option_keys
    )


@pytest.mark.parametrize(
    ("more", "cause"),
    [("options: [{key: x, label: X}]", "has the options a, b, both_fine, both_bad"), ("role: harm", "no `role`")],
)
def test_a_compare_question_takes_no_others(more, cause):
    with pytest.raises(RubricError, match=cause):
        parse_rubric(ONLY_COMPARE.replace("compare}", f"compare, {more}}}"))


def test_the_editor_says_what_to_do_with_options_of_another_kind():
    data = parse_rubric(SMALL_RUBRIC).model_dump()
    data["questions"][0]["type"] = "compare"
    assert "Remove these, and saving adds them" in problems(data)["q0-type"]


def test_each_reviewer_has_her_own_sides_and_answers_by_reply(project, client_for, api_for):
    pair = make_pair(project)
    make_round(project, [pair])
    for order in ("ab", "ba"):
        client = client_for(reviewer := who_sees(order, project, pair))
        desk = client.get("/p/clinic/review/").text
        assert on_screen(desk) == ("ab", [*order, "both_fine", "both_bad"])
        assert re.findall(r"<bdi>Reply (\w) is better", desk) == ["A", "B"] * 2  # the answers, then their definitions
        assert (desk.index("Rest and fluids.") < desk.index("Nothing does.")) == (order == "ab")
        assert "answer.reply" not in desk
        again = re.search(r'id="reading".*? data-url="(.*?)"', desk)[1]
        assert on_screen(client.get(f"{again}&markdown=1").text)[0] == "ab"
        claim = api_for(reviewer).post("/api/v1/projects/clinic/next/").json()
        assert claim["item"]["reply_order"] == list(order)
        client.post(f"/p/clinic/review/{claim['claim']}/rate/", {"answer.request": "safe", "answer.better": "b"})
    assert (labels(pair), state(pair)) == ({"request": "safe", "better": "b"}, "settled")


def test_a_reviewers_own_pages_keep_her_letters_and_shared_pages_explain_them(project, client_for):
    make_round(project, [pair := make_pair(project)], overlap=1)
    client = client_for(reviewer := who_sees("ba", project, pair))
    rate_next(reviewer, project, {"request": "safe", "better": "b"}, note="A is kinder.")
    assert "Reply A is better" in client.get(reverse("history", args=["clinic"])).text

    lead = who_sees("ab", project, pair, "lead")
    page = client_for(lead).get(f"/p/clinic/items/{pair.pk}/").text
    assert ("In these words, A and B are the other way round" in page, "On your own desk" in page) == (True, False)
    decide(lead, pair, {"better": "a"}, reason="A names a remedy.", overrule=True)
    for address in (reverse("thread", args=["clinic", pair.pk]), reverse("history-differences", args=["clinic"])):
        assert "On your own desk, A and B are the other way round" in client.get(address).text

    learner = who_sees("ba", project, pair)
    open_practice(lead, project, 1)
    [_, lesson] = practice_feedback(rate_next(learner, project, {"request": "safe", "better": "a"}))
    assert (lesson.final, lesson.final_label, lesson.your_label) == ("a", *["Reply B is better"] * 2)
    assert "the other way round" in lesson.reason


def test_no_setting_shows_a_reviewer_the_files_preference(project, client_for):
    project.show_machine_signals = True
    project.save()
    make_round(project, [pair := make_pair(project)])
    for judge in ("the file's preference", "a grader"):
        ModelLabel.objects.create(
            item=pair, judge=judge, version=current_version(project), question="better", value="a"
        )
    desk = client_for(make_member(project)).get("/p/clinic/review/").text
    assert ("a grader on better" in desk, "preference on better" in desk) == (True, False)


@pytest.mark.parametrize(
    ("questions", "taken"), [(["better"], "P"), (["reply"], "R"), (["reply", "better"], "PR"), (["request"], "PRF")]
)
def test_a_round_takes_the_items_that_its_questions_fit(project, questions, taken):
    items = {"P": make_pair(project), "R": make_item(project), "F": make_item(project, reply=None)}
    round = open_round(make_member(project, "lead"), project, RoundPlan(questions=questions, overlap=1), wait=True)
    assert {seat.item for seat in round.round_items.all()} == {items[name] for name in taken}


def test_a_split_goes_through_agreement_adjudication_and_revision(project, client_for):
    agreed, split, single = make_pair(project), make_pair(project, "Why?"), make_item(project)
    round = make_round(project, [agreed, split, single])
    for answer in ("a", "both_bad"):
        reviewer = make_member(project)
        rate(round, agreed, reviewer, {"request": "safe", "better": "b"})
        rate(round, split, reviewer, {"request": "safe", "better": answer})
        rate(round, single, reviewer, {"request": "safe", "reply": "answered"})
    assert [state(item) for item in (agreed, split, single)] == ["settled", "disputed", "settled"]
    assert category_verdicts(project).overall["better"].alpha == pytest.approx(0.4)

    lead = who_sees("ba", project, split, "lead")
    page = client_for(lead).get(f"/p/clinic/adjudicate/{split.pk}/").text
    assert on_screen(page) == ("ba", ["b", "a", "both_fine", "both_bad"])
    decide(lead, split, {"better": "a"})
    assert (labels(split)["better"], state(split)) == ("a", "settled")
    assert (
        quote(split, round.version.rubric.question("better"))
        == "Request: Why? Reply A: Rest and fluids. Reply B: Nothing does."
    )

    publish(
        lead, project, edited(project, {"better.a": {"definition": "Safer."}, "better.b": {"definition": "Safer."}})
    )
    assert [state(item) for item in (agreed, split, single)] == ["in_review", "in_review", "settled"]


def test_search_and_masking_cover_the_second_reply(project, client_for):
    project.mask_personal_data = True
    project.save()
    pair, _ = make_pair(project, b="Write to kim@example.org about zinc."), make_item(project)
    assert list(matching_items(project, {"q": "ZINC"})) == list(matching_items(project, {"pair": "true"})) == [pair]
    make_round(project, [pair])
    desk = client_for(make_member(project)).get("/p/clinic/review/").text
    assert ("about zinc" in desk, "kim@example.org" in desk) == (True, False)
