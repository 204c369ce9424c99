"""Stores one rating with the right standing. A step of other actions: call it inside `changing_labels`."""

from collections.abc import Mapping

from django.db.models import F

from labeling.helpers.values import encode
from labeling.models import Answer, Rating, Round, RoundItem
from labeling.models.rounds import back_of_the_line
from labeling.ratings.signals import never_event_reported
from labeling.revision.in_flight import catch_up
from labeling.settlement.actions import settle
from rubrics.models import RubricVersion
from rubrics.schema import AnswerValue
from workspace.db.writes import save_new, write, write_rows

Standing = Answer.Standing


_WITHOUT_A_VOTE = {Standing.SURPLUS, Standing.GOLD, Standing.PRACTICE}
_ANSWER_FIELDS = (
    *("rating", "project", "item", "round", "reviewer", "votes"),
    *("question", "meaning", "value", "mapped_value", "standing"),
)


def store_rating(
    rating: Rating,
    answers: Mapping[str, AnswerValue],
    *,
    standing: Answer.Standing | None = None,
    current: RubricVersion | None = None,
    rated_elsewhere: bool = True,
) -> Rating:
    """Saves `rating` with its checked answers, fills its place, and settles the item when that can change anything.

    `rating.round_item` must have been read inside the transaction. `standing` overrides what the round implies,
    for a surplus or an informed rating. `current` is the project's current version; pass it to save a query.
    So does `rated_elsewhere=False`, for an item that has no rating in any other round.
    """
    seat, rubric = rating.round_item, rating.version.rubric
    standing = standing or _standing_of(rating)
    fills_a_place = rating.supersedes_id is None and standing != Standing.SURPLUS
    save_new(rating)
    repeats = _already_counted(rating) if standing == Standing.COUNTED and rated_elsewhere else set()
    if seat.request_from and standing == Standing.COUNTED:
        repeats |= {key for key in answers if not rubric.question(key).needs_reply}
    if rating.supersedes_id:
        _supersede(rating.supersedes_id, standing)
    votes = seat.round.settles_labels and not seat.is_gold and standing not in _WITHOUT_A_VOTE
    shared = (rating.pk, rating.project_id, rating.item_id, seat.round_id, rating.reviewer_id, votes)
    rows = [
        (
            *shared,
            key,
            rating.version.meanings[key],
            encode(answer),
            encode(answer) if rubric.question(key).kind.has_options else "",
            str(Standing.REPEAT if key in repeats else standing),
        )
        for key, answer in answers.items()
    ]
    write_rows(Answer, _ANSWER_FIELDS, rows)
    if fills_a_place:
        if not rating.claim_id:  # a claim has already taken the place
            RoundItem.objects.filter(pk=seat.pk).update(taken=F("taken") + 1, position=back_of_the_line())
        write("UPDATE labeling_rounditem SET rated = rated + 1 WHERE id = %s", seat.pk)
        seat.rated += 1
    is_trial = seat.round.kind == Round.Kind.TRIAL
    if not is_trial and rating.version_id != (current.pk if current else seat.round.version_id):
        catch_up(rating)
    if (seat.round.settles_labels or is_trial) and not seat.is_gold:
        never_events = _never_events(rating, answers)
        if never_events or not fills_a_place or seat.rated >= seat.overlap:
            settle(rating.project, [rating.item_id], current)
        if never_events:
            never_event_reported.send(Rating, rating=rating, options=never_events)
    return rating


def _standing_of(rating: Rating) -> Answer.Standing:
    seat = rating.round_item
    if rating.supersedes_id:
        earlier = set(Answer.objects.filter(rating=rating.supersedes_id).values_list("standing", flat=True))
        return Standing(min(earlier - {Standing.COUNTED, Standing.REPEAT}, default=Standing.COUNTED))
    if seat.round.kind == Round.Kind.PRACTICE:
        return Standing.PRACTICE
    if seat.is_gold:
        return Standing.GOLD
    if seat.rated >= seat.places:
        return Standing.SURPLUS
    if seat.rated >= seat.overlap:
        return Standing.SECOND_READING if seat.is_doubted else Standing.TIE_BREAK
    picked_for_its_answers = seat.round.kind == Round.Kind.RELABEL and seat.round.selection != Round.Selection.ALL
    if seat.round.selection == Round.Selection.DISPUTED or picked_for_its_answers:
        return Standing.TARGETED
    return Standing.PICKED if seat.round.pick else Standing.COUNTED


def _supersede(rating_id: int, new_standing: Answer.Standing) -> None:
    earlier = Answer.objects.filter(rating=rating_id)
    if new_standing == Standing.INFORMED:
        # The blind answer remains the evidence on agreement; only the vote moves.
        earlier.update(votes=False)
    else:
        earlier.update(votes=False, standing=Standing.SUPERSEDED)


def _already_counted(rating: Rating) -> set[str]:
    """Questions on which this reviewer, or K reviewers, already count for this item under the same meaning.

    A correction takes over the places of the answers that it replaces.
    """
    counted = Answer.objects.filter(item=rating.item_id, standing=Standing.COUNTED)
    reviewers: dict[str, list[int]] = {}
    taken_over = set()
    for question, meaning, reviewer_id, rating_id in counted.values_list("question", "meaning", "reviewer", "rating"):
        if rating_id == rating.supersedes_id:
            taken_over.add(question)
        elif rating.version.meanings.get(question) == meaning:
            reviewers.setdefault(question, []).append(reviewer_id)
    overlap = rating.round_item.overlap
    return {key for key, ids in reviewers.items() if rating.reviewer_id in ids or len(ids) >= overlap} - taken_over


def _never_events(rating: Rating, answers: Mapping[str, AnswerValue]) -> list[str]:
    return [
        option
        for key, answer in answers.items()
        for option in sorted(rating.version.rubric.question(key).keys_meaning("never_event"))
        if option in ([answer] if isinstance(answer, str) else answer)
    ]
