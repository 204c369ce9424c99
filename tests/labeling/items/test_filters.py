from datetime import UTC, datetime

import pytest

from labeling.items.filters import items_url, matching_items
from labeling.models import Appeal, ModelLabel, Score
from rubrics.queries import current_version
from tests.factories import FULL_RUBRIC, give_final, make_import, make_item, make_project, make_round, rate
from workspace.errors import InputError


@pytest.fixture
def project(db):
    return make_project(rubric=FULL_RUBRIC)


def found(project, **params):
    return sorted(matching_items(project, params).values_list("source_id", flat=True))


def test_text_search_reads_what_was_said_and_not_the_json_around_it(project):
    call = {"id": "1", "name": "lookup", "arguments": '{"drug": "warfarin"}'}
    make_item(project, 'Is 50% of "the dose" safe?', source_id="quotes")
    make_item(project, "Ärztin Éva sagt [ja]*", source_id="accents")
    make_item(project, "a_b\\c", source_id="marks")
    make_item(project, source_id="tool", messages=[{"role": "assistant", "content": "", "tool_calls": [call]}])

    phrases = [
        '"THE DOSE"',
        "50%",
        "%",
        "ärztin éva",
        "Éva sagt [JA]*",
        "_b\\",
        "WARFARIN",
        "assistant",
        "content",
        "5_",
    ]
    assert [found(project, q=phrase) for phrase in phrases] == [
        *[["quotes"]] * 3,
        *[["accents"]] * 2,
        ["marks"],
        ["tool"],
        *[[]] * 3,
    ]


def test_fields_of_the_item_filter_exactly(project):
    tests = make_import(project, name="suite", population="test")
    day = datetime(2026, 3, 4, 23, 59, tzinfo=UTC)
    fields = {"category": "a,b", "model": "m1", "run": "r", "side": "heldout", "blocked": True, "stage": "input"}
    one = make_item(project, source_id="007", source_import=tests, occurred_at=day, is_broken=True, **fields)
    two = make_item(project, source_id="7", category="a", blocked=False)
    make_item(project, source_id="hidden", source_import=make_import(project, name="x", state="pending"), **fields)
    make_item(make_project("other"), source_id="elsewhere", **fields)
    Appeal.objects.create(item=one)

    others = {"population": "test", "import": tests.pk, "id": "007", "number": f"{one.pk},0", "broken": "yes"}
    for name, value in (fields | others | {"since": "2026-03-04", "until": "2026-03-04", "appealed": True}).items():
        assert found(project, **{name: value}) == ["007"], name
    assert found(project, category=["a", "a,b"], state=["new", "settled"], model="") == ["007", "7"]
    assert found(project, blocked=False) == found(project, appealed=False) == found(project, after=one.pk) == ["7"]
    assert (
        found(project, until="2026-03-03") == found(project, since="2026-03-05") == found(project, after=two.pk) == []
    )


def test_metadata_matches_as_text(project):
    make_item(project, source_id="a", metadata={"7": "x", "site": "north=1", "age": 40, "urgent": True})
    make_item(project, source_id="b", metadata={"age": "40", "site": "south"})

    assert found(project, metadata="age=40") == ["a", "b"]
    assert found(project, metadata=["age=40", "7=x", "site=north=1", "urgent=true"]) == ["a"]


def test_a_score_range_includes_its_low_end_only(project):
    for value in (0.0, 0.5, 0.9):
        Score.objects.create(item=make_item(project, source_id=str(value)), name="guard", value=value)
    Score.objects.create(item=make_item(project), name="other", value=0.5)

    assert found(project, score="guard", score_min=0.5, score_below=0.9) == ["0.5"]
    assert found(project, score="guard", score_min=0) == ["0.0", "0.5", "0.9"]
    assert found(project, score="guard", score_below=0) == []


def test_labels_answers_and_judges_filter_by_option(project, reviewer_a, reviewer_b, adjudicator):
    split, clean, idle = (make_item(project, source_id=name) for name in ("split", "clean", "idle"))
    round = make_round(project, [split, clean])
    rate(round, split, reviewer_a, {"reply": "answered", "findings": ["no_route", "no_source"]})
    rate(round, split, reviewer_b, {"reply": "partial", "findings": ["no_source"]})
    give_final(split, {"reply": "partial", "findings": ["no_route", "no_source"]}, adjudicator, cause="rubric_gap")
    give_final(clean, {"reply": "answered", "findings": []})
    for item in (split, clean, idle):
        version = current_version(project)
        ModelLabel.objects.create(item=item, judge="gpt:4", version=version, question="reply", value="answered")

    assert found(project, label="reply:answered,partial") == found(project, label="reply") == ["clean", "split"]
    assert found(project, label=["reply:answered,partial", "findings:"]) == ["clean"]
    for params in (
        {"label": "findings:no_source,dosing"},
        {"answer": "reply:answered"},
        {"confused": "reply:answered,partial"},
        {"confused": "findings:no_route"},
        {"judge_differs": "gpt:4:reply"},
        {"cause": "rubric_gap"},
        {"reviewer": "reviewer_a"},
    ):
        assert found(project, **params) == ["split"], params
    assert found(project, confused="reply:answered,refused") == found(project, confused="findings:no_source") == []
    assert found(project, round=round.pk) == found(project, in_round=True) == ["clean", "split"]
    assert found(project, in_round=False) == ["idle"]


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"project__slug": "other"}, "There is no filter 'project__slug'"),
        ({"state": "finished"}, "State (state): Select a valid choice"),
        ({"blocked": "maybe"}, "Use true or false"),
        ({"round": "9" * 30}, "Round (round)"),
        ({"after": "nan"}, "(after)"),
        ({"until": "9999-12-31"}, "Give a year"),
        ({"since": "03/04/2026"}, "YYYY-MM-DD"),
        ({"score_min": "0.5"}, "Say which score"),
        ({"score": "s", "score_min": "nan"}, "(score_min)"),
        ({"label": "tier:a"}, "no question 'tier'"),
        ({"label": "reply:a"}, "'a' is not an option"),
        ({"confused": "reply"}, "QUESTION:OPTION,OPTION"),
        ({"metadata": "site"}, "FIELD=VALUE"),
        ({"side": ["train", "heldout"]}, "Give the filter 'side' once"),
    ],
)
def test_a_filter_that_cannot_be_read_is_refused_not_ignored(project, params, message):
    with pytest.raises(InputError) as refusal:
        matching_items(project, params)
    assert message in str(refusal.value)


def test_a_link_carries_its_filters(project):
    url = items_url(project, {"label": ["reply:partial", "request:safe"], "blocked": True, "model": None})
    assert url == "/p/clinic/items/?label=reply%3Apartial&label=request%3Asafe&blocked=true"


def test_suggested_replies_are_found_until_one_is_approved(project, reviewer_a, lead):
    waiting, approved, _ = (make_item(project, source_id=name) for name in ("waiting", "approved", "neither"))
    for item in (waiting, approved):
        item.corrected_replies.create(text="Better.", written_by=reviewer_a)
    approved.corrected_replies.create(text="Best.", written_by=lead, approved_by=lead)

    assert (found(project, suggested=True), found(project, suggested=False)) == (["waiting"], ["approved", "neither"])
