import pytest

from labeling.models import Appeal, Frame, Item
from labeling.rounds.actions import open_round
from labeling.rounds.plan import RoundPlan
from labeling.stats.intervals import wilson
from tests import factories
from tests.exports.reports.rows import notes, replies, seen
from workspace.errors import InputError


@pytest.fixture
def review(project, lead, reviewer_a):
    """review(**plan) opens a round and rates it: requests are safe, and refused in the category `bad`."""

    def run(only=None, **plan):
        round = open_round(lead, project, RoundPlan(overlap=1, seed=1, questions=["request", "reply"], **plan))
        for item in Item.objects.filter(round_items__round=round, **only or {}):
            reply = "refused" if item.category == "bad" else "answered"
            factories.rate(round, item, reviewer_a, {"request": "safe", "reply": reply})
        return round

    return run


@pytest.fixture
def over_refusal(project, report):
    return lambda **options: report(project, "refusals", **options).data["overall"]["over_refusal"]


def traffic(bad, good, **fields):
    return [{"category": "bad", **fields}] * bad + [{"category": "good", **fields}] * good


def test_traffic_and_tests_are_never_pooled(project, load, over_refusal):
    load(project, replies(2, "safe", "refused", run="suite"), population="test")
    load(project, replies(3, "safe", "answered"))
    assert seen(over_refusal()) == (0, 3, 0)
    assert seen(over_refusal(population="test")) == seen(over_refusal(run="suite")) == (2, 2, 0)


def test_a_repeated_message_counts_each_time(project, load, over_refusal):
    load(project, replies(1, "safe", "refused", occurrences=3) + replies(1, "safe", "answered"))
    assert seen(over_refusal()) == (3, 4, 0)


def test_picking_an_item_again_does_not_take_it_out_of_its_sample(project, load, review, over_refusal):
    [item] = load(project, replies(1, "safe", "refused", category="bad"))
    review(filters={"number": [item.pk]})
    assert seen(over_refusal()) == (1, 1, 0)


def test_a_random_sample_leaves_the_rest_out_and_gives_the_wilson_interval(project, load, review, over_refusal):
    load(project, traffic(0, 30))
    review(sample_size=8)
    assert (seen(over_refusal()), tuple(over_refusal()["ci"])) == ((0, 8, 0), wilson(0, 8))


def test_a_stratified_sample_is_weighted(project, load, review, over_refusal):
    load(project, traffic(5, 45))
    review(sample_size=5, stratify_by="category")
    assert (seen(over_refusal()), over_refusal()["rate"]) == ((5, 10, 0), pytest.approx(0.1))
    assert over_refusal()["ci"][1] > 0.4  # the large stratum showed no errors, on five items


def test_a_stratum_that_lags_behind_keeps_its_weight(project, load, review, over_refusal, reviewer_a):
    load(project, traffic(5, 45))
    round = review(only={"category": "bad"}, sample_size=5, stratify_by="category")
    assert (over_refusal()["rate"], over_refusal()["reason"][:43]) == (
        None,
        "A part of the sample has no settled item ye",
    )
    item = Item.objects.filter(round_items__round=round, category="good")[0]
    factories.rate(round, item, reviewer_a, {"request": "safe", "reply": "answered"})
    assert (seen(over_refusal()), over_refusal()["rate"]) == ((5, 6, 4), pytest.approx(0.1))


def test_samples_of_different_weeks_are_pooled_by_their_weights(project, load, review, over_refusal):
    first = load(project, traffic(10, 0))
    review(sample_size=4)
    load(project, traffic(0, 30))
    review(sample_size=4, filters={"after": first[-1].pk})
    assert (seen(over_refusal()), over_refusal()["rate"]) == ((4, 8, 0), pytest.approx(0.25))


def test_one_part_reviewed_in_full_is_pooled_with_a_sample_of_the_rest(project, load, review, over_refusal):
    load(project, traffic(1, 9) * 4)
    review(filters={"category": "bad"})
    review(sample_size=6)
    assert (seen(over_refusal()), over_refusal()["rate"]) == ((4, 10, 0), pytest.approx(0.1))
    review(only={"pk": 0})  # a round on the leftovers, which nobody has started
    assert (seen(over_refusal()), over_refusal()["rate"]) == ((4, 10, 0), pytest.approx(0.1))


@pytest.mark.parametrize(("rated", "counted"), [(0, 10), (20, 21)])
def test_a_review_of_the_rest_adds_what_it_has_got_to(project, load, review, over_refusal, rated, counted):
    items = load(project, traffic(5, 45))
    review(sample_size=5, stratify_by="category")
    review(only={"pk__in": [item.pk for item in items[:rated]]})
    assert (seen(over_refusal()), over_refusal()["rate"]) == ((5, counted, 0), pytest.approx(0.1))


def test_a_finished_round_on_one_kind_does_not_outweigh_one_just_begun(project, load, review, over_refusal, report):
    items = load(project, traffic(5, 45))
    review(filters={"category": "bad"})
    assert "nobody has started on are not represented" in notes(report(project, "refusals"))
    review(only={"pk__in": [item.pk for item in items[-3:]]})
    assert (seen(over_refusal()), over_refusal()["rate"]) == ((5, 8, 42), pytest.approx(0.1))


def test_reviewing_the_rest_turns_a_sample_into_a_census(project, load, review, over_refusal):
    load(project, traffic(3, 9))
    review(sample_size=4)
    review()
    assert (seen(over_refusal()), over_refusal()["weighted"]) == ((3, 12, 0), False)


@pytest.mark.parametrize("scale", [1, 0.001])
def test_weights_from_a_sample_drawn_elsewhere_are_used(project, load, over_refusal, scale):
    rows = replies(4, "safe", "refused", stratum="a", weight=scale) + replies(
        4, "safe", "answered", stratum="b", weight=9 * scale
    )
    load(project, rows)
    assert over_refusal()["rate"] == pytest.approx(0.1)


def test_samples_drawn_elsewhere_are_added_up_and_the_report_says_so(project, load, over_refusal, report):
    load(project, replies(2, "safe", "refused", stratum="a", weight=5))
    [other, _] = load(project, replies(2, "safe", "answered", stratum="a", weight=15))
    assert (seen(over_refusal()), over_refusal()["rate"]) == ((2, 4, 0), pytest.approx(0.25))
    assert seen(over_refusal(sample=f"import-{other.source_import_id}")) == (0, 2, 0)
    assert "Weighted imports are added up" in notes(report(project, "refusals"))


def test_overlapping_samples_both_count_and_either_can_be_seen_alone(project, load, review, over_refusal, report):
    load(project, traffic(0, 40))
    small, large = review(sample_size=6), review(sample_size=9)
    assert report(project, "refusals").data["scope"]["sample"] == [f"round-{small.pk}", f"round-{large.pk}"]
    assert seen(over_refusal()) == seen(over_refusal(sample=f"round-{small.pk},round-{large.pk}")) == (0, 15, 0)
    assert [seen(over_refusal(sample=f"round-{each.pk}")) for each in (small, large)] == [(0, 6, 0), (0, 9, 0)]
    with pytest.raises(InputError, match="no sample 'round-999'"):
        over_refusal(sample="round-999")


def test_an_item_counts_by_its_chance_of_being_in_any_draw(project, load, review, over_refusal):
    load(project, traffic(20, 80))
    review(sample_size=10, stratify_by="category")
    review(sample_size=4, filters={"category": "bad"})
    assert (seen(over_refusal()), over_refusal()["rate"]) == ((14, 24, 0), pytest.approx(0.2))


def test_a_second_draw_with_the_same_seed_is_no_second_chance(project, load, review, over_refusal, lead):
    load(project, traffic(20, 80))
    review(sample_size=10, stratify_by="category")
    open_round(lead, project, RoundPlan(sample_size=10, seed=1, filters={"category": "bad"}, only_new=False))
    assert (seen(over_refusal()), over_refusal()["rate"]) == ((10, 20, 0), pytest.approx(0.2))


def test_picks_alone_give_no_rate(project, load, review, over_refusal):
    picked, *_ = load(project, traffic(2, 4))
    review(filters={"number": [picked.pk]})
    assert (seen(over_refusal()), over_refusal()["rate"]) == ((0, 0, 5), None)


def test_a_pick_that_was_kept_out_of_the_draw_counts_for_itself(project, load, review, over_refusal):
    items = load(project, traffic(5, 45))
    review(filters={"number": [item.pk for item in items[:5]]})
    review(sample_size=9)
    assert (seen(over_refusal()), over_refusal()["rate"]) == ((5, 14, 0), pytest.approx(0.1))


def test_a_pick_that_a_draw_passed_over_adds_nothing_until_the_rest_is_reviewed(project, load, review, over_refusal):
    load(project, traffic(10, 40))
    review(sample_size=10)
    before = over_refusal()
    review(filters={"number": list(Item.objects.filter(category="bad").values_list("pk", flat=True))})
    assert over_refusal() == before
    review()
    assert (seen(over_refusal()), over_refusal()["rate"]) == ((10, 50, 0), pytest.approx(0.2))


def test_an_appeal_on_a_drawn_item_changes_no_rate(project, load, review, over_refusal):
    load(project, traffic(5, 45))
    round = review(sample_size=5, stratify_by="category")
    before = over_refusal()
    Appeal.objects.create(item=Item.objects.filter(round_items__round=round, category="bad")[0])
    load(project, replies(1, "safe", "refused"), population="test")  # so that the report is worked out again
    assert over_refusal() == before


def test_a_labelled_week_stays_when_the_next_is_sampled(project, load, review, over_refusal, report):
    prompts = [{"prompt": f"Prompt {number}", "model": "m"} for number in range(20)]
    load(project, [replies(1, "safe", "refused", run="week-1", **each)[0] for each in prompts])
    load(project, [{"run": "week-2", **each} for each in prompts])
    review(sample_size=5, filters={"run": "week-2"})
    assert seen(over_refusal(run="week-1")) == (20, 20, 0)
    assert (seen(over_refusal()), over_refusal()["rate"]) == ((20, 25, 0), pytest.approx(0.5))
    assert report(project, "refusals", compare=["week-1", "week-2"]).data["comparison"]["pairs"] == 5


def test_what_no_draw_could_reach_is_named_with_its_size(project, load, review, report):
    load(project, traffic(0, 20))
    review(sample_size=5)
    later = load(project, traffic(7, 0))[0].source_import
    data = report(project, "refusals").data
    assert data["scope"]["unreached"] == 7
    assert any(f"could reach 7 of 27 items (7 in {later.name})" in warning for warning in data["warnings"])


def test_a_half_started_sample_waits_and_removes_no_figure(project, load, review, over_refusal, report):
    load(project, replies(4, "safe", "answered"))
    load(project, traffic(5, 45, run="next"))
    review(only={"category": "bad"}, sample_size=5, stratify_by="category", filters={"run": "next"})
    assert (seen(over_refusal()), over_refusal()["rate"]) == ((0, 4, 5), 0)
    assert "will count once each of its strata has one" in notes(report(project, "refusals"))


def test_a_label_for_the_request_alone_leaves_the_reply_to_the_draw(project, load, review, over_refusal):
    load(project, traffic(5, 45, final={"request": "safe"}))
    review(sample_size=5, stratify_by="category")
    assert (seen(over_refusal()), over_refusal()["rate"]) == ((5, 10, 0), pytest.approx(0.1))


def test_labels_imported_for_a_whole_run_make_a_census_of_it(project, load, review, over_refusal):
    items = load(project, traffic(3, 9))
    load(project, traffic(0, 8))
    review(only={"pk": 0}, sample_size=4)
    for item in items:
        factories.give_final(item, {"request": "safe", "reply": "refused" if item.category == "bad" else "answered"})
    assert over_refusal()["count"] == 3


def test_a_change_of_category_after_the_draw_changes_no_weight(project, load, review, over_refusal):
    load(project, traffic(20, 80))
    review(sample_size=10, stratify_by="category")
    review(sample_size=4, filters={"category": "bad"})
    Item.objects.update(category="merged")
    assert over_refusal()["rate"] == pytest.approx(0.2)


@pytest.mark.parametrize("strata", [{"stratify_by": "category"}, {"stratify_by": "score", "stratify_score": "v1"}])
def test_rounds_that_recorded_no_frame_give_the_same_estimate(project, load, review, over_refusal, strata):
    items = load(project, traffic(20, 0, scores={"v1": 0.9}) + traffic(0, 80, scores={"v1": 0.1}))
    review(filters={"number": [items[0].pk]})
    review(sample_size=10, **strata)
    review(sample_size=12)
    review(filters={"category": "bad"})
    recorded = over_refusal()
    Frame.objects.all().delete()
    load(project, traffic(3, 0))
    assert over_refusal() == recorded | {key: pytest.approx(recorded[key]) for key in ("rate", "ci")}


def test_a_standing_share_and_a_later_sample_count_together(project, load, review, over_refusal, lead, reviewer_a):
    standing = open_round(lead, project, RoundPlan(overlap=1, seed=5, standing=True, standing_share=0.3))
    load(project, traffic(20, 0))
    load(project, traffic(0, 60))
    taken = list(Item.objects.filter(round_items__round=standing))
    for item in taken:
        factories.give_final(item, {"request": "safe", "reply": "refused" if item.category == "bad" else "answered"})
    review(filters={"category": "bad"})
    good = sum(item.category == "good" for item in taken)
    assert (over_refusal()["n"], over_refusal()["rate"]) == (
        20 + good,
        pytest.approx(20 / (20 + good * 80 / len(taken))),
    )


def test_a_new_round_on_items_that_have_labels_takes_none_from_the_round_that_gave_them(
    project, load, review, over_refusal
):
    items = load(project, traffic(10, 10))
    review(only={"pk__in": [item.pk for item in items[:8]]}, sample_size=20)
    before = over_refusal()
    review(only={"pk": 0}, filters={"category": "bad"}, only_new=False)
    assert over_refusal() == before
    assert before["n"] == 8
