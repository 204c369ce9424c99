"""What a reviewer does with a claim: rate, correct, skip or report."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from django.db import IntegrityError
from django.db.models import F, Max, Q
from django.utils import timezone

from labeling.helpers.claims import release_claims
from labeling.helpers.clock import changing_labels
from labeling.models import Answer, Claim, Rating, Round, RoundItem
from labeling.ratings.actions import store_rating
from labeling.review.claims import HeldClaim, lock_claim, project_of_claim
from labeling.review.queries import opt_outs_of, skipped_count
from labeling.review.queue import claim_following, look_ahead
from labeling.review.submissions import (
    Submission,
    checked_answers,
    checked_note,
    checked_words,
    says_the_same,
)
from labeling.review.suggestions import keep_suggestion
from rubrics.schema import AnswerValue
from workspace.access import Permission, require
from workspace.audit.actions import audit
from workspace.db.writes import write
from workspace.errors import ConflictError, InputError
from workspace.models import Membership, Project, User
from workspace.text import storable

_KEPT = "Your rating is kept, but it is not counted."
PLACE_REFILLED = f"Your hold on that item ran out, and someone else took the place. {_KEPT}"
ENOUGH_RATINGS = f"That item already had all the ratings that it needs. {_KEPT}"
ROUND_CLOSED = f"The round was closed while you worked on that item. {_KEPT}"
TAKEN_OFF = f"You are no longer one of this round's reviewers. {_KEPT}"
SAW_ANSWERS = f"You had opened other people's answers to that item. {_KEPT}"


class AlreadyRatedError(ConflictError):
    """The item cannot be passed on, because its reviewer has rated it."""


class Submitted(NamedTuple):
    rating: Rating
    created: bool  # False for a repeat of the same submission
    surplus_because: str = ""  # in words for its author


def submit_rating(actor: User, claim_id: int, submission: Submission, *, project_id: int | None = None) -> Submitted:
    """Stores the rating for one of the actor's claims. `project_id` refuses a claim of any other project."""
    with lock_claim(actor, claim_id, project_id) as held:
        return _submit(actor, held, submission)


def submit_and_go_on(
    actor: User, claim_id: int, submission: Submission, *, project_id: int | None = None, round_id: int | None = None
) -> tuple[Submitted, Claim | None]:
    """`submit_rating`, and the next claim if it can be made in the same commit. Without one, ask `claim_next`."""
    outlook = look_ahead(actor, project_id or project_of_claim(actor, claim_id), claim_id, round_id)
    try:
        with lock_claim(actor, claim_id, project_id) as held:
            goes_on = _is_routine(held)
            submitted = _submit(actor, held, submission)
            return submitted, claim_following(actor, held.claim, outlook) if goes_on else None
    except IntegrityError:  # another request took the place first, and the rating was rolled back with our claim
        return submit_rating(actor, claim_id, submission, project_id=project_id), None


def submit_again(
    actor: User, claim_id: int, submission: Submission, sent_before: Sequence[Submission], *, project_id: int
) -> Submitted:
    """After tries that got no answer. If one of them was stored, whatever has changed since corrects it."""
    with lock_claim(actor, claim_id, project_id) as held:
        stored = Rating.objects.filter(pk=held.latest_rating_id or 0).first()
        if stored is None or _is_among(stored, held.claim, [submission]):
            return submit_rating(actor, claim_id, submission)
        if reason := why_not_correctable(held.claim, stored):
            raise ConflictError(f"Your rating had been stored before you changed it. {reason}")
        return correct_rating(actor, claim_id, submission, replaces=0, sent_before=sent_before)


def correct_rating(
    actor: User,
    claim_id: int,
    submission: Submission,
    *,
    project_id: int | None = None,
    replaces: int | None = None,
    sent_before: Sequence[Submission] = (),
) -> Submitted:
    """Supersedes the rating given under this claim. The earlier one is kept.

    With `replaces`, the rating that its author was shown, it supersedes no other unless they sent that just before.
    """
    with lock_claim(actor, claim_id, project_id) as held:
        claim = held.claim
        if held.latest_rating_id is None:
            raise ConflictError("You have not rated this item, so there is nothing to correct.")
        earlier = Rating.objects.get(pk=held.latest_rating_id)
        rating, answers = _draft(claim, submission)
        if reason := why_not_correctable(claim, earlier):
            raise ConflictError(reason)
        if replaces not in (None, earlier.pk) and not _is_among(earlier, claim, [submission, *sent_before]):
            raise ConflictError("You have rated this item since the page was loaded. Reload; your changes are kept.")
        suggested = keep_suggestion(actor, claim.round_item.item, submission, is_correction=True)
        if says_the_same(earlier, rating, answers):
            return Submitted(earlier, suggested)
        rating.supersedes, rating.seconds = earlier, earlier.seconds
        standing = Answer.Standing.INFORMED if held.saw_answers and claim.state == Claim.State.RATED else None
        store_rating(rating, answers, standing=standing, current=held.current_version)
        audit(actor, "rating.corrected", claim.project, claim.round_item.item, rating=rating.pk)
    return Submitted(rating, True)


def why_not_correctable(claim: Claim, rating: Rating) -> str:
    seat = claim.round_item
    if seat.item.erased_at:
        return "This item has been erased."
    if seat.round.kind == Round.Kind.PRACTICE:
        return "A practice answer cannot be changed once you have seen the final label."
    if seat.round.state == Round.State.CLOSED:
        return "This round is closed, so its ratings can no longer be changed."
    had_a_vote = claim.state == Claim.State.RATED and seat.round.settles_labels and not seat.is_gold
    if had_a_vote and rating.answers.filter(votes=False).exists():
        return "This item has been sent for review again, so your earlier rating can no longer be changed."
    return ""


def skip(actor: User, claim_id: int, *, project_id: int | None = None) -> None:
    """Frees the place. The item is not offered to the actor again until they ask with `revisit_skipped`."""
    _pass_on(actor, claim_id, project_id, Claim.State.SKIPPED, "", "item.skipped")


def report_broken(actor: User, claim_id: int, note: str = "", *, project_id: int | None = None) -> None:
    """Frees the place and tells the leads, who decide whether the item leaves the rounds."""
    _pass_on(actor, claim_id, project_id, Claim.State.BROKEN, checked_note(note), "item.reported_broken")


def revisit_skipped(actor: User, project: Project) -> int:
    """Puts the actor's skipped items ahead of all others, the one in hand included. Returns how many can come back."""
    require(actor, Permission.REVIEW, project)
    own = Claim.objects.filter(project=project, reviewer=actor)
    with changing_labels(project):
        count = skipped_count(actor, project)
        skipped = own.filter(state__in=[Claim.State.SKIPPED, Claim.State.REVISITING])
        finished = Q(round__state=Round.State.CLOSED) | Q(round_item__rated__gte=F("round_item__places"))
        skipped.filter(finished).update(state=Claim.State.RELEASED)
        skipped.update(state=Claim.State.REVISITING)
        if count:
            release_claims(own)
            audit(actor, "skips.revisited", project, items=count)
        _search_from_the_start(actor, project)
    return count


def set_opt_outs(actor: User, project: Project, categories: Collection[str]) -> list[str]:
    """Items of these categories are no longer offered to the actor. The audit log does not say which they are."""
    require(actor, Permission.REVIEW, project)
    chosen = sorted({storable(category) for category in categories})
    if len(chosen) > 1000 or any(len(category) > 200 for category in chosen):
        raise InputError("Choose at most 1,000 categories, each of up to 200 characters.")
    with changing_labels(project):
        Membership.objects.filter(project=project, user=actor).update(opted_out_categories=chosen)
        release_claims(Claim.objects.filter(project=project, reviewer=actor, round_item__item__category__in=chosen))
        _search_from_the_start(actor, project)
        audit(actor, "opt_outs.changed", project, categories=len(chosen))
    return chosen


def change_opt_outs(
    actor: User, project: Project, *, add: Collection[str] = (), remove: Collection[str] = ()
) -> list[str]:
    """Leaves the other opt-outs as they are."""
    require(actor, Permission.REVIEW, project)
    with changing_labels(project):
        before = set(opt_outs_of(actor, project))
        after = before.union(add).difference(remove)
        return sorted(before) if after == before else set_opt_outs(actor, project, after)


def opt_out(actor: User, claim_id: int, *, project_id: int | None = None) -> list[str]:
    """Opts out of the category of the claim's item, which the desk does not show. Returns all the opt-outs."""
    with lock_claim(actor, claim_id, project_id) as held:
        return change_opt_outs(actor, held.claim.project, add=[held.claim.round_item.item.category])


def _is_routine(held: HeldClaim) -> bool:
    """Whether a search from before the rating still holds after it."""
    return (
        held.claim.state == Claim.State.LIVE  # or whatever ended it may have ended the offers too
        and held.claim.round_item.round.kind != Round.Kind.PRACTICE  # feedback comes first
        and held.current_version is not None  # a rating under an old version can add items to a round
    )


def _submit(actor: User, held: HeldClaim, submission: Submission) -> Submitted:
    claim = held.claim
    rating, answers = _draft(claim, submission)
    keep_suggestion(actor, claim.round_item.item, submission, is_correction=False)
    if held.latest_rating_id:
        return _repeat(rating, answers)
    surplus_because = _occupy(held)
    standing = Answer.Standing.SURPLUS if surplus_because else None
    store_rating(rating, answers, standing=standing, current=held.current_version, rated_elsewhere=held.rated_elsewhere)
    audit(actor, "item.rated", claim.project, claim.round_item.item, rating=rating.pk)
    return Submitted(rating, True, surplus_because)


def _is_among(rating: Rating, claim: Claim, submissions: Sequence[Submission]) -> bool:
    for submission in submissions:
        with suppress(InputError):  # then it was never stored
            if says_the_same(rating, *_draft(claim, submission)):
                return True
    return False


def _draft(claim: Claim, submission: Submission) -> tuple[Rating, dict[str, AnswerValue]]:
    seat = claim.round_item
    if seat.item.erased_at:
        raise ConflictError("This item has been erased, so it can no longer be rated.")
    held_for = (timezone.now() - claim.created_at).total_seconds()
    rating = Rating(
        project=claim.project,
        item=seat.item,
        round_item=seat,
        reviewer_id=claim.reviewer_id,
        version=claim.version,
        claim=claim,
        note=checked_note(submission.note),
        unsure=submission.unsure,
        highlights=checked_words(submission.highlights, seat.item),
        seconds=held_for if submission.seconds is None else min(submission.seconds, held_for),
    )
    return rating, checked_answers(submission, seat, claim.version.rubric)


def _repeat(draft: Rating, answers: dict[str, AnswerValue]) -> Submitted:
    for earlier in Rating.objects.filter(round_item=draft.round_item, reviewer=draft.reviewer_id).order_by("-pk"):
        if says_the_same(earlier, draft, answers):
            was_surplus = earlier.claim is not None and earlier.claim.state != Claim.State.RATED
            return Submitted(earlier, False, ENOUGH_RATINGS if was_surplus else "")
    raise ConflictError("You have already rated this item, with other answers. Correct that rating from your history.")


def _occupy(held: HeldClaim) -> str:
    """Makes the claim the holder of a rated place, or says why it cannot be."""
    claim, seat = held.claim, held.claim.round_item
    if claim.state != Claim.State.LIVE:
        # The same item may have come round again while this claim was still open in another window.
        seat.taken -= release_claims(seat.claims.filter(reviewer=claim.reviewer_id))
    if reason := _why_surplus(held):
        release_claims(Claim.objects.filter(pk=claim.pk))
        return reason
    if claim.state != Claim.State.LIVE:
        RoundItem.objects.filter(pk=seat.pk).update(taken=F("taken") + 1)
        claim.place = seat.claims.aggregate(last=Max("place"))["last"] + 1
    claim.state = Claim.State.RATED
    write("UPDATE labeling_claim SET state = 'rated', place = %s WHERE id = %s", claim.place, claim.pk)
    return ""


def _why_surplus(held: HeldClaim) -> str:
    seat = held.claim.round_item
    if held.saw_answers:
        return SAW_ANSWERS
    if seat.round.state == Round.State.CLOSED:
        return ROUND_CLOSED
    if held.claim.state != Claim.State.LIVE:
        named = seat.round.reviewers
        if named.exists() and not named.filter(pk=held.claim.reviewer_id).exists():
            return TAKEN_OFF
    if held.claim.state == Claim.State.EXPIRED and seat.taken >= seat.places:
        return PLACE_REFILLED
    in_use = seat.rated if held.claim.state == Claim.State.LIVE else seat.taken
    return ENOUGH_RATINGS if in_use >= seat.places else ""


def _pass_on(actor: User, claim_id: int, project_id: int | None, state: Claim.State, note: str, action: str) -> None:
    with lock_claim(actor, claim_id, project_id) as held:
        claim = held.claim
        if held.latest_rating_id:
            raise AlreadyRatedError("You have already rated this item.")
        if claim.state not in (state, Claim.State.BROKEN):
            release_claims(claim.round_item.claims.filter(reviewer=actor))
            Claim.objects.filter(pk=claim.pk).update(state=state, note=note)
            audit(actor, action, claim.project, claim.round_item.item)


def _search_from_the_start(actor: User, project: Project) -> None:
    """Items that the reviewer's searches had passed are on offer again."""
    for round in project.rounds.exclude(state=Round.State.CLOSED):
        latest = Claim.objects.filter(round=round, reviewer=actor).order_by("-pk").values("pk")[:1]
        Claim.objects.filter(pk__in=latest).update(started_from=1, fresh_from=0)
