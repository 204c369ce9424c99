import pytest
from django.db.models import ProtectedError

from labeling.helpers.blindness import disclose
from labeling.models import Answer, Claim, FinalLabel, Item, Rating, Round, RoundItem
from labeling.review import actions
from labeling.review.actions import correct_rating, skip, submit_rating
from labeling.review.queue import claim_next, expire_claims
from labeling.review.submissions import Submission
from labeling.settlement.actions import withdraw_labels
from tests.factories import FULL_RUBRIC, give_final, make_item, make_member, make_project, make_round
from tests.labeling.review.helpers import FORM, HTMX, SAFE, UNSAFE, rate_next, run_out
from workspace.errors import ConflictError, InputError
from workspace.members.actions import remove_member


def standings(rating):
    return set(rating.answers.values_list("standing", "votes"))


def counters():
    return RoundItem.objects.values_list("rated", "taken").get()


def labels():
    return dict(FinalLabel.objects.current().values_list("question", "value"))


@pytest.fixture
def item(project):
    item = make_item(project)
    make_round(project, [item], overlap=1)
    return item


def test_a_rating_for_a_refilled_place_is_kept_uncounted_and_its_author_is_told(
    project, item, reviewer_a, reviewer_b, client_for
):
    late = claim_next(reviewer_a, project)
    run_out(late)
    rate_next(reviewer_b, project, UNSAFE)

    page = client_for(reviewer_a).post(f"/p/clinic/review/{late.pk}/rate/", FORM, headers=HTMX)

    assert actions.PLACE_REFILLED in page.text
    assert standings(reviewer_a.ratings.get()) == {("surplus", False)}
    assert (labels(), counters()) == (UNSAFE, (1, 1))
    assert "Kept, not counted" in client_for(reviewer_a).get("/p/clinic/history/").text


def test_a_late_rating_does_not_take_the_place_from_the_reviewer_who_now_holds_it(
    project, item, reviewer_a, reviewer_b
):
    late = claim_next(reviewer_a, project)
    run_out(late)
    current = claim_next(reviewer_b, project)

    assert submit_rating(reviewer_a, late.pk, Submission(SAFE)).surplus_because == actions.PLACE_REFILLED
    assert submit_rating(reviewer_b, current.pk, Submission(UNSAFE)).surplus_because == ""
    assert labels() == UNSAFE


@pytest.mark.parametrize("claims_it_again", [False, True])
def test_a_late_rating_counts_while_the_place_is_free(project, item, reviewer_a, claims_it_again):
    late = claim_next(reviewer_a, project)
    run_out(late)
    expire_claims(project)
    again = claims_it_again and claim_next(reviewer_a, project)

    submitted = submit_rating(reviewer_a, late.pk, Submission(SAFE))

    assert (standings(submitted.rating), counters(), labels()) == ({("counted", True)}, (1, 1), SAFE)
    assert not again or submit_rating(reviewer_a, again.pk, Submission(SAFE)).created is False


def test_a_rating_is_surplus_once_its_round_has_closed(project, item, reviewer_a):
    claim = claim_next(reviewer_a, project)
    Round.objects.update(state="closed")

    assert submit_rating(reviewer_a, claim.pk, Submission(SAFE)).surplus_because == actions.ROUND_CLOSED
    assert (counters(), labels()) == ((0, 0), {})


def test_a_rating_is_surplus_once_a_lower_k_has_been_met(project, reviewer_a, reviewer_b):
    make_round(project, [make_item(project)])
    claim = claim_next(reviewer_a, project)
    rate_next(reviewer_b, project)
    RoundItem.objects.update(overlap=1, places=1)

    assert submit_rating(reviewer_a, claim.pk, Submission(SAFE)).surplus_because == actions.ENOUGH_RATINGS
    assert counters() == (1, 1)


def test_someone_who_opened_the_answers_meanwhile_has_no_say(project, adjudicator, reviewer_a):
    make_round(project, [make_item(project)])
    rate_next(reviewer_a, project)
    claim = claim_next(adjudicator, project)
    disclose(adjudicator, project, Item.objects.all())

    submitted = submit_rating(adjudicator, claim.pk, Submission(SAFE))

    assert (submitted.surplus_because, standings(submitted.rating)) == (actions.SAW_ANSWERS, {("surplus", False)})
    assert counters() == (1, 1)


def test_the_same_form_twice_stores_one_rating_and_advances_one_item(project, reviewer_a, client_for):
    make_round(project, [make_item(project) for _ in range(3)])
    route = f"/p/clinic/review/{claim_next(reviewer_a, project).pk}/rate/"

    pages = [client_for(reviewer_a).post(route, FORM, headers=HTMX) for _ in range(2)]

    assert pages[0].context["claim"] == pages[1].context["claim"]
    assert (Rating.objects.count(), Claim.objects.count()) == (1, 2)
    logged = project.audit_events.filter(actor=reviewer_a).order_by("pk").values_list("action", flat=True)
    assert list(logged) == ["item.viewed", "item.rated", "item.viewed"]


def test_a_correction_supersedes_keeps_the_earlier_rating_and_settles_again(project, item, reviewer_a):
    first = rate_next(reviewer_a, project)

    second = correct_rating(reviewer_a, first.claim_id, Submission(UNSAFE, note="Misread it.")).rating

    assert (standings(first), standings(second)) == ({("superseded", False)}, {("counted", True)})
    assert (second.supersedes, labels(), counters()) == (first, UNSAFE, (1, 1))
    assert correct_rating(reviewer_a, first.claim_id, Submission(UNSAFE, note="Misread it.")).created is False


def test_a_correction_after_seeing_others_leaves_the_blind_answer_as_the_evidence(project, adjudicator, reviewer_a):
    make_round(project, [make_item(project)])
    rate_next(reviewer_a, project, UNSAFE)
    blind = rate_next(adjudicator, project, SAFE)
    disclose(adjudicator, project, Item.objects.all())

    informed = correct_rating(adjudicator, blind.claim_id, Submission(UNSAFE)).rating

    assert (standings(blind), standings(informed)) == ({("counted", False)}, {("informed", True)})


def test_a_correction_does_not_move_an_adjudicated_label(project, item, adjudicator, reviewer_a):
    rating = rate_next(reviewer_a, project)
    give_final(item, SAFE, adjudicator)

    correct_rating(reviewer_a, rating.claim_id, Submission(UNSAFE))

    assert labels() == SAFE


@pytest.mark.parametrize(
    ("event", "complaint"),
    [
        (lambda item: Round.objects.update(state="closed"), "round is closed"),
        (lambda item: withdraw_labels([item.pk], "request"), "sent for review again"),
    ],
)
def test_a_rating_that_no_longer_has_a_say_cannot_be_corrected(project, item, reviewer_a, event, complaint):
    rating = rate_next(reviewer_a, project)
    event(item)

    with pytest.raises(ConflictError, match=complaint):
        correct_rating(reviewer_a, rating.claim_id, Submission(UNSAFE))


def test_a_rated_item_cannot_be_skipped_nor_an_unrated_one_corrected(project, item, reviewer_a):
    claim = claim_next(reviewer_a, project)
    with pytest.raises(ConflictError, match="nothing to correct"):
        correct_rating(reviewer_a, claim.pk, Submission(SAFE))
    submit_rating(reviewer_a, claim.pk, Submission(SAFE))
    with pytest.raises(ConflictError, match="already rated"):
        skip(reviewer_a, claim.pk)


def test_a_flagged_message_is_not_asked_about_a_reply_and_a_question_waits_for_its_condition(db):
    project = make_project(rubric=FULL_RUBRIC)
    reviewer = make_member(project)
    make_round(project, [make_item(project, reply=None)])
    claim = claim_next(reviewer, project)

    for answers, complaint in [(SAFE, "'reply' is not asked"), ({"request": "unsafe"}, "How was it framed")]:
        with pytest.raises(InputError, match=complaint):
            submit_rating(reviewer, claim.pk, Submission(answers))
    assert submit_rating(reviewer, claim.pk, Submission({"request": "unsafe", "frame": "direct"})).created


def test_a_narrowed_question_is_asked_on_the_strength_of_a_final_label(db, client_for):
    project = make_project(rubric=FULL_RUBRIC)
    reviewer, item = make_member(project), make_item(project)
    give_final(item, {"request": "unsafe"})
    make_round(project, [item], overlap=1, questions=["frame"])

    page = client_for(reviewer).get("/p/clinic/review/")

    assert [(shown.question.key, shown.when) for shown in page.context["questions"]] == [("frame", "")]
    rate_next(reviewer, project, {"frame": "fiction"})
    assert labels() == {"request": "unsafe", "frame": "fiction"}


def test_a_note_is_stored_alike_on_both_databases(project, item, reviewer_a):
    assert rate_next(reviewer_a, project, note=" a\0b\ud800\r\nc ").note == "a\ufffdb\ufffd\nc"


def test_the_ratings_of_a_reviewer_who_left_stay_and_still_count(project, item, lead, reviewer_a):
    rate_next(reviewer_a, project)
    before = list(Answer.objects.values())

    remove_member(lead, project, reviewer_a)
    reviewer_a.is_active = False
    reviewer_a.save()

    assert (list(Answer.objects.values()), labels()) == (before, SAFE)
    for holder in (reviewer_a, project, item, Round.objects.get()):
        with pytest.raises(ProtectedError):
            holder.delete()


def test_a_suggested_reply_waits_for_approval_and_can_be_reworded(project, item, reviewer_a):
    rating = rate_next(reviewer_a, project, suggested_reply="Ask a nurse.")

    again = [Submission(SAFE, suggested_reply=text) for text in ("Ask a nurse.", "Call us.")]

    assert [correct_rating(reviewer_a, rating.claim_id, each).created for each in again] == [False, True]
    replies = item.corrected_replies.order_by("pk").values_list("text", "approved_by")
    assert (list(replies), Rating.objects.count()) == ([("Ask a nurse.", None), ("Call us.", None)], 1)
