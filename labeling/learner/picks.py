"""Which items a round should take next, and which of its lone ratings need a second reading. It only reads."""

from collections.abc import Mapping, Sequence

import numpy as np
from django.db.models import QuerySet

from labeling.items.frames import ids_of
from labeling.items.verdicts import standing_rule, was_blocked
from labeling.learner.fitting import FEWEST_LABELS, Examples, Floats, Model, OutOfFold, doubt, fold_of
from labeling.learner.spreading import SHORTLIST_FACTOR, distinct_from_top, one_of_each_topic, spread_over_topics
from labeling.learner.targets import ALLOW, NO_VERDICT, Target, classes_in, read_examples, target_of, teaching_items
from labeling.models import Answer, FinalLabel, Item, ModelLabel, Round, Score
from labeling.similarity.queries import require_learner
from labeling.similarity.store import meanings_of, stream_meanings
from labeling.similarity.vectors import Ids
from rubrics.queries import current_version
from workspace.db import among, batched, raw_rows
from workspace.errors import InputError

BATCH = 50
MOST_BATCHES = 20  # a larger round takes larger batches
# Of a borderline batch: the items on which the learner most contradicts the guardrail or a judge.
CONTRADICTED_SHARE = 0.25
TOPIC_SAMPLE = 2000
TOO_FEW_LABELS = (
    f"The learner has too few labels to doubt any: it needs {FEWEST_LABELS} settled items, with two different labels."
)


def batch_size(round: Round) -> int:
    return max(BATCH, (round.sample_size or 0) // MOST_BATCHES)


def target_for(round: Round) -> Target:
    learner = require_learner(round.project)
    if round.pick != Round.Pick.WRONG_BLOCKS:
        return target_of(learner, round.questions)
    verdict = Target.verdict(current_version(round.project).rubric)
    if verdict is None or not set(verdict.keys) & set(round.questions):
        raise InputError(f"Wrong blocks are learned from the round's answers. {NO_VERDICT}")
    return verdict


def next_batch(round: Round, pool: QuerySet[Item]) -> list[int]:
    """From the round's candidates. The round need not be saved yet. Empty once only near copies are left."""
    held = list(round.round_items.filter(is_gold=False).values_list("item", flat=True)) if round.pk else []
    wanted, target = (round.sample_size or 0) - len(held), target_for(round)
    pool = pool.filter(embedding__isnull=False).exclude(pk__in=among(held))
    if round.pick == Round.Pick.SLIPS:
        return _likely_slips(round, target, pool, wanted)
    size, seed = min(wanted, batch_size(round)), round.seed + len(held)
    examples = _examples(round, target, held)
    rankings = _by_the_learner(round, target, examples, pool) if examples.are_enough else _by_the_score(round, pool)
    # A round that takes items again is meant to take labelled ones.
    known = [*held, *(examples.meanings.ids.tolist() if round.only_new else ())]
    picked: list[int] = []
    for ranking, share in rankings:
        count = min(size - len(picked), int(size * share))
        shortlist = distinct_from_top(ranking, meanings_of, meanings_of([*known, *picked]), SHORTLIST_FACTOR * count)
        picked += spread_over_topics(shortlist, meanings_of(shortlist), count, seed)
    if len(picked) < size:
        everything = np.random.default_rng(seed).permutation(np.sort(ids_of(pool)))
        sample = distinct_from_top(everything, meanings_of, meanings_of([*known, *picked]), max(TOPIC_SAMPLE, size))
        picked += one_of_each_topic(meanings_of(sample), size - len(picked), seed)
        if not held:  # a round opens with a whole batch, even where there is little but copies
            picked += everything[~np.isin(everything, picked)][: size - len(picked)].tolist()
    return picked


def most_doubted(round: Round, item_ids: Sequence[int], count: int) -> list[int]:
    """Of these items with one rating in the round, those whose answer is furthest from the learner's."""
    target = target_for(round)
    held = round.round_items.filter(is_gold=False).values_list("item", flat=True)
    answers = Answer.objects.filter(round=round, item__in=among(item_ids), question__in=target.keys, votes=True)
    said = dict(classes_in(target, answers, "mapped_value"))
    ids, belief, _ = _belief_in(OutOfFold(_examples(round, target, list(held))), said)
    return list(ids[np.argsort(belief, kind="stable")[:count]].tolist())


def _examples(round: Round, target: Target, held: Sequence[int]) -> Examples:
    return read_examples(round.project, target, teaching_items(round.project) | Item.objects.filter(pk__in=among(held)))


def _by_the_learner(round: Round, target: Target, examples: Examples, pool: QuerySet[Item]) -> list[tuple[Ids, float]]:
    """Rankings, each with the share of a batch that it may fill."""
    model = Model(examples)
    parts = [(batch.ids, model.chances(batch)) for batch in stream_meanings(pool)]
    if not parts:
        return []
    ids, chances = (np.concatenate(column) for column in zip(*parts, strict=True))
    order = np.argsort(ids)
    ids, chances = ids[order], chances[order]
    if round.pick == Round.Pick.WRONG_BLOCKS:
        return [(_best_first(ids, chances[:, ALLOW]), 1)]
    against = _contradiction(round, target, pool, ids, chances)
    return [
        (_best_first(ids[against > 0], against[against > 0]), CONTRADICTED_SHARE),
        (_best_first(ids, doubt(chances)), 1),
    ]


def _contradiction(round: Round, target: Target, pool: QuerySet[Item], ids: Ids, chances: Floats) -> Floats:
    """How much likelier the learner finds its own answer than the guardrail's or a judge's, whichever is further."""
    judged = ModelLabel.objects.current().filter(item__in=pool.values("pk"), question__in=target.keys)
    said = [pair for pair in classes_in(target, judged) if pair[1] is not None]
    rows = np.array(said, np.int64).reshape(-1, 2)
    if target.is_verdict:
        verdicts = raw_rows(pool.order_by().values_list("pk", was_blocked(round.project)))
        known = np.fromiter((row for row in verdicts if row[1] is not None), np.dtype((np.int64, 2)))
        rows = np.concatenate([rows, known])
    rows = rows[np.isin(rows[:, 0], ids)]
    at, against = np.searchsorted(ids, rows[:, 0]), np.zeros(len(ids))
    np.maximum.at(against, at, chances[at].max(axis=1) - chances[at, rows[:, 1]])
    return against


def _by_the_score(round: Round, pool: QuerySet[Item]) -> list[tuple[Ids, float]]:
    rule = standing_rule(round.project)
    if rule is None:
        return []
    scores = Score.objects.filter(name=rule[0], item__in=pool.values("pk")).order_by("item")
    ids, values = np.fromiter(raw_rows(scores.values_list("item", "value")), np.dtype((np.float64, 2))).T
    nearness = -values if round.pick == Round.Pick.WRONG_BLOCKS else -np.abs(values - rule[1])
    return [(_best_first(ids.astype(np.int64), nearness), 1)]


def _likely_slips(round: Round, target: Target, pool: QuerySet[Item], wanted: int) -> list[int]:
    labelled = Item.objects.of(round.project).filter(is_broken=False)
    examples = read_examples(round.project, target, labelled, with_votes=False)
    if not examples.are_enough:
        raise InputError(TOO_FEW_LABELS)
    labels = FinalLabel.objects.current().filter(item__in=pool.values("pk"), question__in=target.keys)
    said = {item: found for item, found in classes_in(target, labels) if found is not None}
    ids, belief, is_contradicted = _belief_in(OutOfFold(examples), said)
    count = min(wanted, max(BATCH, int(is_contradicted.sum())))
    return list(ids[np.lexsort((belief, ~is_contradicted))[:count]].tolist())


def _belief_in(judge: OutOfFold, said: Mapping[int, int | None]) -> tuple[Ids, Floats, np.ndarray]:
    """The chance that the learner gives each item's class, and whether it finds another likelier."""
    ids, belief, highest = [], [], []
    for batch in batched(sorted(said), 5000):
        meanings = meanings_of(batch)
        prompts = dict(Item.objects.filter(pk__in=among(batch)).values_list("pk", "prompt_hash"))
        numbers = meanings.ids.tolist()
        chances = judge.chances(meanings, np.array([fold_of(prompts.get(pk, "")) for pk in numbers]))
        # An answer that takes no side is one that a second reader is likely to differ from.
        belief += [0.0 if said[pk] is None else row[said[pk]] for pk, row in zip(numbers, chances, strict=True)]
        highest += chances.max(axis=1).tolist()
        ids += numbers
    return np.array(ids, np.int64), np.array(belief), np.array(belief) < np.array(highest)


def _best_first(ids: Ids, merit: Floats) -> Ids:
    return ids[np.argsort(-merit, kind="stable")]
