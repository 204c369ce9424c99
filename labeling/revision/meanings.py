"""Numbers each question's meaning, and lets a trial's ratings count once its meaning is published."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from django.db.models import F

from labeling.models import Answer, Round, Trial
from labeling.rounds.lending import lend
from labeling.settlement.actions import settle
from rubrics.models import RubricVersion
from rubrics.schema import Rubric
from rubrics.schema.changes import Change, same_meaning
from workspace.db import among


def unused_meaning(before: RubricVersion, question: str) -> int:
    used = RubricVersion.objects.filter(project=before.project_id).values_list("meanings", flat=True)
    return 1 + max(int(meanings.get(question, 0)) for meanings in used)


def changed_questions(before: Rubric, after: Rubric) -> list[str]:
    """What a trial of `after` tries out."""
    return [
        question.key
        for question in after.questions
        if question not in before.questions or before.guidance != after.guidance
    ]


def tried_as_published(trial: Trial, rubric: Rubric) -> list[str]:
    """The questions that mean in `rubric` what they meant in the trial."""
    tried, base = trial.version.rubric, trial.base.rubric
    matching = []
    for question in tried.questions:
        if question.key not in rubric.question_keys:
            continue
        published = rubric.question(question.key)
        old = base.question(question.key) if question.key in base.question_keys else None
        # A trial of new examples or names says nothing of a version that lacks them.
        wording_left_out = old is not None and old != question and same_meaning(old, question) and published == old
        if same_meaning(question, published) and not wording_left_out:
            matching.append(question.key)
    return matching


def is_tried_in(trial: Trial, rubric: Rubric) -> bool:
    """Whether `rubric` makes a change that the trial tried out."""
    base, draft = trial.base.rubric, trial.version.rubric
    if draft.guidance != rubric.guidance:
        # A trial of the rubric's guidance says nothing of a version without it.
        draft = draft.model_copy(update={"guidance": base.guidance})
    tried = changed_questions(base, draft)
    return bool(set(tried) & set(tried_as_published(trial, rubric)))


def trials_to_adopt(before: RubricVersion, rubric: Rubric) -> list[Trial]:
    waiting = Trial.objects.filter(project=before.project_id, published_as=None).order_by("pk")
    return [trial for trial in waiting.select_related("base", "version", "after_round") if is_tried_in(trial, rubric)]


def next_meanings(
    before: RubricVersion, rubric: Rubric, changes: Sequence[Change], trials: Sequence[Trial]
) -> dict[str, int]:
    renewed = {change.question for change in changes if change.kind in {"meaning", "new_question"}}
    meanings = {key: before.meanings[key] for key in rubric.question_keys if key not in renewed}
    for key in renewed:
        tried = [
            trial.version.meanings[key]
            for trial in trials
            if key in tried_as_published(trial, rubric) and trial.version.meanings[key] != trial.base.meanings.get(key)
        ]
        meanings[key] = tried[0] if tried else unused_meaning(before, key)
    return {key: meanings[key] for key in rubric.question_keys}


def narrowed_categories(changes: Sequence[Change]) -> dict[str, list[str]]:
    """The questions whose meaning changes in some categories only."""
    of_meaning = [change for change in changes if change.kind == "meaning"]
    everywhere = {change.question for change in of_meaning if not change.categories}
    return {
        key: sorted({category for change in of_meaning if change.question == key for category in change.categories})
        for key in sorted({change.question for change in of_meaning} - everywhere)
    }


def adopt_trial(trial: Trial, version: RubricVersion) -> None:
    """Turns the trial's round into an ordinary one, whose answers are evidence and votes under `version`."""
    round, matching = trial.after_round, tried_as_published(trial, version.rubric)
    answers = Answer.objects.filter(round=round, item__in=round.round_items.values("item"))
    for key in matching:
        answers.filter(question=key).update(meaning=version.meanings[key])
    # The options are those that were tried, whatever a version in between has merged.
    answers.filter(question__in=matching).exclude(mapped_value="").update(mapped_value=F("value"))
    item_ids = list(round.round_items.values_list("item", flat=True))
    keep_first_ratings(round, item_ids)
    standing = answers.filter(question__in=matching, rating__superseded_by=None)
    standing.exclude(standing=Answer.Standing.SURPLUS).update(votes=True)
    if set(matching) != set(version.rubric.question_keys) or set(matching) != set(round.questions):
        # Items with ratings are asked the rest in a round of their own, and one that is open stays as it was shown.
        round.round_items.filter(rated__gt=0).update(questions=matching)
        round.round_items.filter(taken__gt=F("rated")).update(questions=round.questions)
    round.kind, round.version, round.questions = Round.Kind.REVIEW, version, list(version.rubric.question_keys)
    round.save(update_fields=["kind", "version", "questions"])
    trial.published_as = version
    trial.save(update_fields=["published_as"])
    if set(matching) == set(version.rubric.question_keys):
        # If the trial was ended early, other rounds have had its items back, and have nothing left to ask.
        lend(version.project, round.round_items.filter(rated__gte=F("overlap")))
    settle(version.project, item_ids, version)


def keep_first_ratings(trial_round: Round, item_ids: Collection[int]) -> None:
    """A trial's answers may now share a meaning with another round's. The first K reviewers count, once each."""
    counted = Answer.objects.filter(item__in=among(item_ids), standing=Answer.Standing.COUNTED)
    pooled = defaultdict(list)
    for answer in counted.order_by("pk"):
        pooled[answer.item_id, answer.question, answer.meaning].append(answer)
    repeats = []
    for answers in pooled.values():
        if any(answer.round_id == trial_round.pk for answer in answers):
            reviewers: set[int] = set()
            for answer in answers:
                if answer.reviewer_id in reviewers or len(reviewers) >= trial_round.overlap:
                    repeats.append(answer.pk)
                reviewers.add(answer.reviewer_id)
    Answer.objects.filter(pk__in=among(repeats)).update(standing=Answer.Standing.REPEAT)
