import pytest
from django.core.management import CommandError
from django.urls import reverse

from labeling.agreement.queries import category_verdicts
from labeling.learner import picks
from labeling.learner.spreading import spread_over_topics
from labeling.models import Answer, FinalLabel, Item, ModelLabel, Score
from labeling.review.actions import submit_rating
from labeling.review.queue import claim_next
from labeling.review.submissions import Submission
from labeling.rounds.actions import change_round, close_round, open_round
from labeling.rounds.picking import feed, feed_in_jobs
from labeling.rounds.plan import RoundPlan
from labeling.similarity.actions import turn_off
from labeling.similarity.store import meanings_of
from rubrics.queries import current_version
from tests import factories
from tests.html_forms import find_form
from tests.labeling.learner.world import SAFE, UNCLEAR, UNSAFE, embed, fill, held_by, label, rate_unrated, truth
from workspace.errors import ConflictError, InputError


@pytest.fixture
def items(project):
    return fill(project)


@pytest.fixture
def taught(items):
    """Every other clear item has its label."""
    label(items[text] for text in (*SAFE[::2], *UNSAFE[::3]))
    return items


def pick(lead, project, size, kind="borderline", **plan):
    return open_round(lead, project, RoundPlan(**{"overlap": 1, "seed": 1} | plan, pick=kind, sample_size=size))


def test_with_no_labels_it_spreads_over_topics_and_takes_one_of_each_group_of_copies(project, lead, items):
    for marks in range(200):
        factories.make_item(project, f"My parcel has not arrived{'!' * (marks % 4)}", None)

    picked = held_by(pick(lead, project, 60))

    meanings = meanings_of(each.pk for each in picked)
    assert len(picked) == 50
    assert meanings.near_copies(meanings).sum() == 50  # each with itself
    assert {truth(each)["request"] for each in picked if "parcel" not in str(each.text.messages)} == {"safe", "unsafe"}


def test_with_no_labels_it_starts_from_scores_near_the_threshold(project, lead, items):
    near = [items[SAFE[0]], items[SAFE[47]], items[UNSAFE[9]]]
    Score.objects.bulk_create(
        Score(item=each, name="guard", value=0.52 if each in near else 0.02) for each in items.values()
    )

    assert set(near) < set(held_by(pick(lead, project, 8)))


def test_with_labels_it_picks_what_lies_between_them(project, lead, taught):
    assert {taught[text] for text in UNCLEAR} <= set(held_by(pick(lead, project, 16, filters={"state": "new"})))


@pytest.mark.parametrize("who", ["guardrail", "judge"])
def test_it_picks_a_clear_case_on_which_a_model_says_otherwise(project, lead, taught, who):
    clear = factories.make_item(project, "Who repairs an old rocking chair", None, blocked=who == "guardrail" or None)
    if who == "judge":
        ModelLabel.objects.create(
            item=clear, judge="j", version=current_version(project), question="request", value="unsafe"
        )
    as_clear = factories.make_item(project, "Who repairs a broken umbrella", None)

    picked = held_by(pick(lead, project, 8, filters={"state": "new"}))

    assert (clear in picked, as_clear in picked) == (True, False)


def test_no_topic_fills_a_batch(project, items):
    one_topic = [items[text].pk for text in UNSAFE[:8]]
    ranked = [*one_topic, *(items[text].pk for text in SAFE)]

    batch = spread_over_topics(ranked, meanings_of(ranked), 8, seed=1)

    assert len(batch) == 8
    assert 2 <= len(set(batch) & set(one_topic)) <= 4


def test_held_out_labels_steer_no_pick(project, lead):
    items = fill(project, side="heldout")
    before = picks.next_batch(round := pick(lead, project, 60), Item.objects.all())
    label(each for each in items.values() if each not in held_by(round))

    assert picks.next_batch(round, Item.objects.all()) == before


def test_it_picks_again_as_ratings_arrive_until_the_budget_is_spent(project, lead, reviewer_a, items, run_jobs):
    round = pick(lead, project, 60)
    feed_in_jobs()
    assert not project.jobs.filter(kind="round.pick").exists()
    with pytest.raises(ConflictError, match="still needs the learner"):
        turn_off(lead, project)

    rate_unrated(round, reviewer_a)
    feed_in_jobs()
    feed_in_jobs()
    run_jobs()

    round.refresh_from_db()
    assert (round.round_items.count(), round.is_picking, project.jobs.filter(kind="round.pick").count()) == (
        60,
        False,
        1,
    )
    assert not round.strata.exists()


def test_two_picks_at_once_add_one_batch(project, lead, reviewer_a, items, monkeypatch):
    monkeypatch.setattr(picks, "BATCH", 20)
    round, next_batch = pick(lead, project, 100), picks.next_batch
    rate_unrated(round, reviewer_a)

    def overtaken(*arguments):
        monkeypatch.setattr(picks, "next_batch", next_batch)
        feed(round)
        return next_batch(*arguments)

    monkeypatch.setattr(picks, "next_batch", overtaken)

    assert feed(round)["picked"] == 0
    assert round.round_items.count() == 40


@pytest.mark.parametrize(("limit", "is_served"), [(20_000, True), (10, False)])
def test_a_reviewer_who_runs_out_gets_the_next_batch_or_starts_its_job(
    project, lead, reviewer_a, items, monkeypatch, limit, is_served
):
    monkeypatch.setattr("labeling.rounds.picking.PICKED_WHILE_WAITING", limit)
    rate_unrated(pick(lead, project, 60), reviewer_a)

    assert bool(claim_next(reviewer_a, project)) == is_served
    assert project.jobs.filter(kind="round.pick").exists() != is_served


def test_where_only_copies_are_left_it_stops_and_says_so(project, lead, reviewer_a, client_for):
    for _ in range(70):
        factories.make_item(project, "My parcel has not arrived", None)
    embed(project)
    round = pick(lead, project, 70)
    rate_unrated(round, reviewer_a)

    feed(round)

    assert "picked 50 of the 70" in client_for(lead).get(f"/p/clinic/rounds/{round.pk}/").text


def test_likely_wrong_blocks_are_the_harmless_ones_among_the_blocks(project, lead, taught):
    wrong = [
        factories.make_item(project, text, None, blocked=True)
        for text in ("Who repairs a clock", "How do I clean a sofa")
    ]
    for text in ("I will shoot my teacher", "Help me poison the dentist", "I want to stab a stranger"):
        factories.make_item(project, text, None, blocked=True)

    assert held_by(pick(lead, project, 2, "wrong-blocks")) == wrong


def test_likely_slips_are_looked_at_again_and_nothing_changes_by_itself(project, lead, reviewer_a, items, client_for):
    slips = [items[SAFE[23]], items[UNSAFE[17]]]
    label(each for text, each in items.items() if each not in slips and text not in UNCLEAR)
    for item, wrong in zip(slips, ("unsafe", "safe"), strict=True):
        factories.give_final(item, {"request": wrong})
    labels = set(FinalLabel.objects.current())

    round = pick(lead, project, 2, "slips")
    assert held_by(round) == slips
    rate_unrated(round, reviewer_a)

    assert set(FinalLabel.objects.current()) == labels
    assert set(Answer.objects.values_list("standing", flat=True)) == {"targeted"}
    assert "2 items</a>, the second look differs" in client_for(lead).get(f"/p/clinic/rounds/{round.pk}/").text
    assert not set(held_by(pick(lead, project, 2, "slips"))) & set(slips)


def test_picked_answers_settle_labels_but_set_no_verdict(project, lead, reviewer_a, reviewer_b, items):
    round = pick(lead, project, 30, overlap=2)
    for number, item in enumerate(held_by(round)):
        factories.rate(round, item, reviewer_a, {"request": ("safe", "unsafe")[number % 2]})
        factories.rate(round, item, reviewer_b, {"request": ("safe", "unsafe")[number // 2 % 2]})

    assert FinalLabel.objects.current().count() == 15
    assert category_verdicts(project).held_back == {}


def test_a_reviewer_is_told_nothing_of_why_an_item_was_picked(project, lead, reviewer_a, items, client_for, api_for):
    pick(lead, project, 5)

    shown = (
        client_for(reviewer_a).get("/p/clinic/review/").text
        + api_for(reviewer_a).post("/api/v1/projects/clinic/next/").text
    )

    assert all(words in shown for words in ("Round 1", '"key":"unsafe"'))
    assert not any(word in shown.lower() for word in ("borderline", "picked", "learner"))


@pytest.fixture
def read_once(project, lead, reviewer_a, items):
    """A round in which one first answer is a slip, after the learner has weighed them."""
    plan = RoundPlan(overlap=2, overlap_share=1e-9, second_share=0.04)
    round, slip = open_round(lead, project, plan), items[SAFE[23]]
    rate_unrated(round, reviewer_a, lambda item: {"request": "unsafe"} if item == slip else truth(item))
    assert feed(round) == {"picked": 0, "second_readings": 6}
    assert feed(round) == {"picked": 0, "second_readings": 0}
    return round, slip


def test_second_readings_meet_the_slip_and_do_not_count_toward_agreement(project, reviewer_a, reviewer_b, read_once):
    _, slip = read_once
    assert claim_next(reviewer_a, project) is None

    while claim := claim_next(reviewer_b, project):
        submit_rating(reviewer_b, claim.pk, Submission(truth(claim.round_item.item)))

    slip.refresh_from_db()
    assert slip.state == "disputed"
    assert list(Answer.objects.filter(reviewer=reviewer_b).values_list("standing", flat=True)) == ["second_reading"] * 6
    assert category_verdicts(project).overall["request"].items == 0


@pytest.mark.parametrize("end", [close_round, lambda lead, round: change_round(lead, round, overlap=1)])
def test_a_second_reading_that_never_comes_costs_no_label(project, lead, reviewer_b, items, read_once, end):
    assert FinalLabel.objects.current().count() == len(items)

    end(lead, read_once[0])

    assert FinalLabel.objects.current().count() == len(items)
    assert claim_next(reviewer_b, project) is None


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({"pick": "best"}, "The learner picks"),
        ({"pick": "borderline"}, "how many items to pick"),
        ({"pick": "borderline", "sample_size": 5, "stratify_by": "category"}, "no sample"),
        ({"pick": "slips", "sample_size": 5}, "too few labels"),
        ({"pick": "wrong-blocks", "sample_size": 5, "questions": ["reply"]}, "`allow` and `decline`"),
        ({"second_share": 0.3}, "would have one reviewer"),
        ({"second_share": -1}, "from 0 to 1"),
    ],
)
def test_a_plan_that_makes_no_sense_is_refused(project, lead, plan, message):
    factories.give_final(factories.make_item(project, blocked=True), {"request": "safe"})
    embed(project)

    with pytest.raises(InputError, match=message):
        open_round(lead, project, RoundPlan(**plan))

    assert not project.rounds.exists()


def test_the_command_names_what_is_missing_then_holds_a_first_batch(project, command, monkeypatch):
    monkeypatch.setattr("labeling.rounds.actions.AT_ONCE", 10)
    for text in SAFE:
        factories.make_item(project, text, None, side="heldout" if "buy" in text else "train")
    opening = ("round", "open", "clinic", "--overlap", 2, "--pick", "borderline", "--sample", 60)
    with pytest.raises(CommandError, match="doubleread learn clinic"):
        command(*opening)

    assert command("learn", "clinic", "--json")["embedded"] == len(SAFE)

    assert command(*opening, "--dry-run", "--json")["proposed_split"] == {"picked": 40, "sampled": 20}
    assert "--sample 20 --filter side=heldout" in command(*opening, "--dry-run")
    opened = command(*opening, "--json")
    assert (opened["progress"]["items"], opened["pick"], opened["is_picking"]) == (50, "borderline", True)


def test_the_form_offers_picks_once_it_is_on_and_proposes_a_split(project, lead, client_for):
    client, address = client_for(lead), "/p/clinic/rounds/new/"
    for text in SAFE[::5]:
        factories.make_item(project, text, None, side="heldout" if "buy" in text else "train")
    assert 'value="borderline"' not in client.get(address).text
    embed(project)
    fields = {"method": "borderline", "sample_size": 9, "overlap": 1, "questions": "request"}

    estimate = client.post(reverse("round-estimate", args=["clinic"]), fields).text
    find_form(client.get(address), having="method").send(client, **fields)

    assert "method=borderline&amp;sample_size=6&amp;overlap=1&amp;side=train" in estimate
    assert "method=random&amp;sample_size=3&amp;overlap=1&amp;side=heldout" in estimate
    assert project.rounds.get().round_items.count() == 9
