"""Moves running rounds to a new version. Steps of other actions: call them inside `changing_labels`."""

from collections.abc import Sequence

from django.db.models import F

from labeling.models import Round, RoundItem
from labeling.rounds.requests import ask_new_reply_questions
from rubrics.models import RubricVersion


def move_rounds(version: RubricVersion) -> None:
    for round in version.project.rounds.exclude(state=Round.State.CLOSED).select_related("version"):
        move_round(round, version)


def move_round(round: Round, version: RubricVersion) -> None:
    """A review round gains the new questions, and every round drops the removed ones. Claims keep their version."""
    if round.kind == Round.Kind.TRIAL or round.version_id == version.pk:
        return
    keys, earlier = version.rubric.question_keys, round.version.rubric.question_keys
    gained = [key for key in keys if key not in earlier] if round.kind == Round.Kind.REVIEW else []
    if gained:
        # Items with ratings are asked the new questions in a round of their own.
        round.round_items.filter(rated__gt=0, questions__isnull=True).update(questions=round.questions)
    if not set(earlier) <= set(keys):
        _drop_removed_questions(round, keys)
    if asked := [key for key in keys if key in round.questions or key in gained]:
        round.version, round.questions = version, asked
    else:
        round.state = Round.State.CLOSED
    round.save(update_fields=["version", "questions", "state"])
    ask_new_reply_questions(round, gained)


def _drop_removed_questions(round: Round, keys: Sequence[str]) -> None:
    seats = RoundItem.objects.filter(round=round)
    # A reviewer who has the item open is still answering the old questions.
    in_flight = list(seats.filter(taken__gt=F("rated")).values_list("pk", flat=True))
    seats.filter(pk__in=in_flight, questions__isnull=True).update(questions=round.questions)
    for asked in list(seats.filter(questions__isnull=False).values_list("questions", flat=True).distinct()):
        left, alike = [key for key in asked or () if key in keys], seats.filter(questions=asked)
        if not left:
            alike.update(places=F("taken"))
        elif left != asked:
            alike.exclude(pk__in=in_flight).update(questions=left)
