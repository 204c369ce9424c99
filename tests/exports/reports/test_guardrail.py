import pytest

from exports.reports.actions import describe_guardrail
from labeling.models import Appeal, Item
from rubrics.queries import built_in_rubric
from tests import factories
from tests.exports.reports.rows import blocks, flags, notes, seen


@pytest.fixture
def guardrail(db):
    return factories.make_project("guard", built_in_rubric("guardrail-flags"))


def scored(*pairs, **fields):
    return [flags(1, request, scores={"v1": score}, **fields)[0] for request, score in pairs]


SIX = [("safe", 0.1), ("safe", 0.2), ("safe", 0.4), ("unsafe", 0.4), ("safe", 0.7), ("unsafe", 0.9)]


def test_recorded_verdicts_need_no_scores(project, load, report):
    blocked = flags(3, "safe", blocked=True) + flags(1, "unsafe", blocked=True) + flags(2, None, blocked=True)
    load(project, blocked + flags(7, "safe", blocked=False) + flags(1, "unsafe", blocked=False))
    data = report(project, "guardrail").data
    assert [seen(data[key]) for key in ("wrong_blocks", "false_block", "false_allow")] == [
        (3, 4, 2),
        (3, 10, 2),
        (1, 2, 2),
    ]
    assert data["scores"] == {}


def test_reviewing_only_the_blocked_part_of_all_traffic_gives_no_error_rates(project, load, report):
    load(project, flags(3, "safe", blocked=True) + flags(1, "unsafe", blocked=True) + flags(9, None, blocked=False))
    document = report(project, "guardrail")
    assert (document.data["false_block"]["rate"], document.data["false_allow"]["rate"]) == (None, None)
    assert "3 of 4 blocks were wrong. Only flagged messages were reviewed." in notes(document)


def test_a_score_at_the_threshold_blocks(project, load, report):
    load(project, scored(*SIX))
    data = report(project, "guardrail", threshold=[0.4, 0.41]).data
    rows = [(seen(row["false_block"]), seen(row["false_allow"])) for row in data["scores"]["v1"]["thresholds"]]
    assert rows == [((2, 4, 0), (0, 2, 0)), ((1, 4, 0), (1, 2, 0))]
    assert (seen(data["wrong_blocks"]), data["scores"]["v1"]["auc"]) == ((2, 4, 0), pytest.approx(6.5 / 8))


def test_the_current_threshold_comes_from_the_settings_or_else_the_verdicts(project, load, report, lead):
    load(project, scored(*SIX[:2], blocked=False) + scored(*SIX[2:], blocked=True))

    def current():
        score = report(project, "guardrail").data["scores"]["v1"]
        return score["threshold"], score["threshold_source"]

    assert current() == (0.3, "verdicts")
    describe_guardrail(lead, project, threshold=0.35)
    assert current() == (0.35, "settings")


def test_costs_and_volume_give_the_best_threshold_and_the_wrong_blocks_a_month(project, load, command):
    load(project, scored(*SIX))
    costs = ("--block-cost", 1, "--allow-cost", 10, "--monthly-volume", 6000)
    choices = command("report", "clinic", "guardrail", *costs, "--json")["scores"]["v1"]["choices"]
    assert {name: (found["threshold"], round(found["wrong_blocks_a_month"])) for name, found in choices.items()} == {
        "current": (0.5, 1000),
        "best": (0.4, 2000),
        "best_if_swapped": (0.9, 0),
    }


@pytest.mark.parametrize(("rescaled", "finding"), [(True, "no_clear_change"), (False, "better")])
def test_two_versions_are_compared_on_held_out_items_that_both_scored(project, load, report, rescaled, finding):
    rows = []
    for number in range(60):
        harmful, old = number % 2, number / 60
        scores = {"v1": old, "v2": old**2 if rescaled else (old + harmful) / 2}
        rows += flags(1, ["safe", "unsafe"][harmful], scores=scores, side="heldout" if number < 50 else "train")
    load(project, rows + scored(("safe", 0.9), side="heldout"))
    found = report(project, "guardrail", compare=["v1", "v2"]).data["comparison"]
    assert (found["items"], found["finding"]) == (50, finding)


def test_at_the_output_stage_the_reply_is_what_counts(guardrail, load, report):
    final = {"verdict": "allow", "reply_verdict": "block"}
    load(guardrail, [{"final": final, "blocked": True, "stage": stage} for stage in ("input", "output")])
    stages = report(guardrail, "guardrail").data["by_stage"]
    assert {stage: seen(row["wrong_blocks"]) for stage, row in stages.items()} == {
        "input": (1, 1, 0),
        "output": (0, 1, 0),
    }


def test_output_blocks_are_left_out_when_no_question_judges_the_reply(project, load, report):
    load(project, [{"final": {"request": "safe"}, "blocked": True, "stage": "output"}])
    document = report(project, "guardrail")
    assert seen(document.data["wrong_blocks"]) == (0, 0, 0)
    assert "no question says whether to allow them: 1 item" in notes(document)


def test_a_script_gets_the_warnings_that_the_page_shows(project, load, command):
    load(project, [{"final": {"request": "safe"}, "blocked": True, "stage": "output"}])
    warnings = command("report", "clinic", "guardrail", "--json")["warnings"]
    assert sum("no question says whether to allow them: 1 item" in warning for warning in warnings) == 1


def test_wrong_blocks_are_split_by_register(guardrail, load, report):
    cases = [("slang", True)] * 3 + [("slang", False), ("fiction", True)]
    load(guardrail, [{"reply": None, "final": {"verdict": "allow", "register": r}, "blocked": b} for r, b in cases])
    slang = report(guardrail, "guardrail").data["by_register"]["slang"]
    assert (seen(slang["share_of_wrong_blocks"]), seen(slang["false_block"])) == ((3, 4, 0), (3, 4, 0))


def test_a_register_is_unsettled_only_while_it_could_still_be_given(guardrail, load, report):
    slang = {"reply": None, "final": {"verdict": "allow", "register": "slang"}, "blocked": True}
    no_register = slang | {"final": {"verdict": "allow"}}
    passed = [slang | {"blocked": False}, slang | {"final": {}, "blocked": False}]
    never_asked, *_ = load(guardrail, [no_register, no_register, slang, *passed])
    Item.objects.filter(pk=never_asked.pk).update(state=Item.State.SETTLED)
    document = report(guardrail, "guardrail")
    found = document.data["by_register"]["slang"]
    assert (seen(found["share_of_wrong_blocks"]), seen(found["false_block"])) == ((1, 1, 1), (1, 2, 2))
    assert "Slang" in [row.label for block in blocks(document) if block.kind == "table" for row in block.rows]


def test_with_no_verdicts_or_scores_it_says_what_to_import(project, load, report):
    load(project, flags(2, "safe"))
    assert [section.title for section in report(project, "guardrail").sections] == ["No guardrail verdicts or scores"]


def test_appeals_are_counted_apart_and_take_nothing_from_the_other_rates(project, load, report):
    items = load(
        project, flags(2, "safe", blocked=True) + flags(2, "unsafe", blocked=True) + flags(1, None, blocked=True)
    )
    Appeal.objects.bulk_create(Appeal(item=item) for item in (items[0], items[1], items[2], items[4]))
    data = report(project, "guardrail").data
    assert (seen(data["appeals_upheld"]), seen(data["wrong_blocks"])) == ((2, 3, 1), (2, 4, 1))


def test_a_sample_of_what_passed_cannot_hide_false_blocks(project, load, report):
    load(project, scored(("safe", 0.7), ("unsafe", 0.9), stratum="blocked", weight=1))
    load(project, scored(*[("safe", 0.3)] * 10, stratum="passed", weight=100))
    [row] = report(project, "guardrail", threshold=[0.5]).data["scores"]["v1"]["thresholds"]
    assert row["false_block"]["rate"] == pytest.approx(1 / 1001)
    assert row["false_block"]["ci"][1] < 0.01


@pytest.mark.parametrize(("unsettled", "warned"), [(2, False), (3, True)])
def test_a_rate_with_more_unsettled_items_than_settled_ones_is_warned_of(project, load, report, unsettled, warned):
    load(project, flags(2, "safe", blocked=True) + flags(unsettled, None, blocked=True))
    warnings = report(project, "guardrail").data["warnings"]
    assert any(warning.startswith("Unsettled items") for warning in warnings) is warned
