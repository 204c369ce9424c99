"""A rating given under an earlier version is stored as given, then carried or reopened like the rest."""

from labeling.helpers.values import chosen
from labeling.models import Answer, Claim, FinalLabel, Publication, Rating, RoundItem, Trial
from labeling.revision.impact import seats_for
from labeling.revision.meanings import keep_first_ratings, tried_as_published
from labeling.revision.reopening import fill_new_question_round, fill_relabel_round
from labeling.settlement.actions import settle, withdraw_labels
from labeling.settlement.merging import mapped
from rubrics.queries import current_version
from rubrics.schema import Rubric
from rubrics.schema.changes import merges


def catch_up(rating: Rating) -> None:
    """Takes a rating that was just stored through every version published since the one that its reviewer saw."""
    answers = list(rating.answers.all())
    seen = rating.version.number or _adopt(rating, answers)
    if seen is None:
        return
    current = current_version(rating.project)
    later = Publication.objects.filter(version__project=rating.project_id, version__number__gt=seen)
    settles = any(answer.votes for answer in answers)
    for publication in later.select_related("version").order_by("version__number"):
        in_doubt = [answer for answer in answers if answer.votes and _is_reopened(publication, rating, answer)]
        for answer in answers:
            answer.mapped_value = mapped(answer.mapped_value, merges(publication.changes, answer.question))
            answer.votes &= answer not in in_doubt and answer.question in publication.version.meanings
        _reopen(publication, rating, [answer.question for answer in in_doubt], current.rubric)
        if settles and rating.supersedes_id is None:
            _ask_new_questions(publication, rating, current.rubric)
    Answer.objects.bulk_update(answers, ["meaning", "mapped_value", "votes"])
    if rating.version.number is None:
        keep_first_ratings(rating.round_item.round, [rating.item_id])
    if settles:
        settle(rating.project, [rating.item_id], current)


def _adopt(rating: Rating, answers: list[Answer]) -> int | None:
    """For a rating under a trial's version: the number under which that was published, if it was."""
    trial = Trial.objects.filter(version=rating.version).first()
    if trial is None or trial.published_as is None:
        return None
    matching = tried_as_published(trial, trial.published_as.rubric)
    for answer in answers:
        if answer.question in matching:
            answer.meaning = trial.published_as.meanings[answer.question]
        else:
            answer.votes = False
    return trial.published_as.number


def _is_reopened(publication: Publication, rating: Rating, answer: Answer) -> bool:
    changes = [change for change in publication.changes if change.question == answer.question]
    used = any(change.reopens(chosen(answer.mapped_value), rating.item.category) for change in changes)
    reopens_any = any(change.kind == "meaning" for change in changes)
    return used or (reopens_any and answer.question in _being_relabelled(publication, rating))


def _being_relabelled(publication: Publication, rating: Rating) -> list[str]:
    seat = RoundItem.objects.filter(round=publication.relabel_round_id, item=rating.item_id).first()
    return seat.asked if seat else []


def _reopen(publication: Publication, rating: Rating, questions: list[str], rubric: Rubric) -> None:
    if not questions:
        return
    decided = FinalLabel.objects.current().filter(
        item=rating.item_id, decision__created_at__gte=publication.version.created_at
    )
    relabelled = _being_relabelled(publication, rating)
    dealt_with = {*relabelled, *decided.values_list("question", flat=True)}
    questions = [key for key in questions if key in rubric.question_keys and key not in dealt_with]
    for key in questions:
        withdraw_labels([rating.item_id], key)
    if relabelled and questions:
        # The item's seat there asks other questions, so this one needs a round of its own.
        publication.relabel_round = None
    fill_relabel_round(publication, seats_for(rubric, {key: {rating.item_id} for key in questions}))


def _ask_new_questions(publication: Publication, rating: Rating, rubric: Rubric) -> None:
    added = [change.question for change in publication.changes if change.kind == "new_question"]
    if added := [key for key in added if key in rubric.question_keys]:
        seat, item = rating.round_item, rating.item
        rest = [key for key in seat.asked if key not in added]
        # Whoever else has the item open may have the new questions on screen.
        if rest and not seat.claims.filter(state=Claim.State.LIVE).exists():
            RoundItem.objects.filter(pk=seat.pk).update(questions=rest)
        # A follow-up is asked whatever this rating said, since the final label may say otherwise.
        applying = [key for key in added if rubric.question(key).fits(has_reply=item.has_reply, is_pair=item.is_pair)]
        fill_new_question_round(publication, seats_for(rubric, {key: {rating.item_id} for key in applying}))
