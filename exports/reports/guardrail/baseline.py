"""Would these labels move the curve? The learner, fitted on the training side and judged on the held-out one."""

from dataclasses import dataclass, replace

import numpy as np
from django.db.models import Q

from exports.reports.counting import Counted
from exports.reports.document.cells import Cell, number_cell, plural
from exports.reports.document.model import Block, Note, RateChart, Row, Section, Table, TradeOffChart
from exports.reports.guardrail.scores import TRUTHS, UNSETTLED, Scored, ScoreFigures
from exports.reports.guardrail.thresholds import AXES, auc_cell, curve_line
from exports.reports.scope import Scope
from labeling.helpers.meanings import right_action
from labeling.learner.fitting import FEWEST_LABELS, Examples, Model
from labeling.learner.targets import DECLINE, MOST_EXAMPLES, Target, read_examples
from labeling.models import Item, Side
from labeling.similarity.encoder import NOT_INSTALLED, is_installed
from labeling.similarity.store import meanings_of
from labeling.similarity.vectors import NEAR_COPY, Meanings
from labeling.stats.auc import Estimate, auc, auc_difference
from labeling.stats.stratified import Unit
from workspace.db import among, raw_rows

TITLE = "Would these labels move the curve?"
NAME = "Baseline learner"
NOT_A_PRODUCT = (
    "A small model on sentence embeddings, fitted on the training side's labels and judged on held-out items. "
    "It is a baseline and not a product: a classifier that is trained with care should do better."
)
NO_TEST = "It needs settled, held-out items of both kinds, from a random sample or a full review. Picks are no test."
NO_TRAINING = f"It needs {FEWEST_LABELS} settled items on the training side, some to allow and some to decline."
MOST_POINTS, REPEATS = 6, 3


@dataclass(frozen=True)
class Point:
    labels: int
    auc: Estimate


class Baseline:
    def __init__(self, scope: Scope, counted: Counted, current: Scored | None, caveat: str | None) -> None:
        """`current` is the guardrail's score. `caveat` says why the items do not stand for all traffic."""
        self._caveat, self.curve, self.figures = caveat, list[Point](), list[ScoreFigures]()
        self.against_score: Estimate | None = None
        self.last_gain: Estimate | None = None
        self.labels = self.items = self.copies = 0
        self.reason = self._work_out(scope, counted, current) if is_installed() else NOT_INSTALLED

    def _work_out(self, scope: Scope, counted: Counted, current: Scored | None) -> str | None:
        test, meanings = _held_out(scope)
        target = Target.verdict(scope.rubric)
        if not (len(test.items) and target):
            return NO_TEST
        if reason := (judged := ScoreFigures(test, counted, None)).reason:
            return NO_TEST if not judged.labelled.has_both_kinds else reason
        training = Item.objects.of(scope.project).filter(side=Side.TRAIN, is_broken=False, is_ambiguous=False)
        labelled = read_examples(scope.project, target, training, with_votes=False)
        meanings = _as_a_guardrail_sees(scope, target, meanings)
        examples = _without_copies(labelled, meanings)
        examples = replace(examples, meanings=_as_a_guardrail_sees(scope, target, examples.meanings))
        self.labels, self.items, self.copies = len(examples), len(test.items), len(labelled) - len(examples)
        if not examples.are_enough:
            return NO_TRAINING
        scores = self._learn(examples, meanings, judged)
        fitted = replace(test, values=scores)
        self.figures = [ScoreFigures(fitted, counted, None)]
        if current and len(shared := np.intersect1d(test.items, current.items)):
            pair = [ScoreFigures(each.only(np.isin(each.items, shared)), counted, None) for each in (fitted, current)]
            if not pair[0].reason:
                self.figures = pair
                self.against_score = auc_difference(pair[1].settled_values, pair[0].settled_values, pair[0].labelled)
        return None

    def _learn(self, examples: Examples, meanings: Meanings, judged: ScoreFigures) -> np.ndarray:
        """Fills in the curve, from random halves of halves of the labels, and returns the scores from all of them."""
        chance, scores = np.random.default_rng(0), list[np.ndarray]()
        orders = [chance.permutation(len(examples)) for _ in range(REPEATS)]
        for size in (len(examples) >> halvings for halvings in range(MOST_POINTS)):
            if size < FEWEST_LABELS // 2:
                break
            runs = [
                Model(examples[order[:size]]).chances(meanings)[:, DECLINE]
                for order in orders[: REPEATS if scores else 1]
            ]
            areas = [auc(run, judged.labelled) for run in runs]
            middle = sorted(range(len(runs)), key=lambda run: areas[run].value)[len(runs) // 2]
            self.curve.insert(0, Point(size, areas[middle]))
            scores.append(runs[middle])
        self.last_gain = auc_difference(scores[1], scores[0], judged.labelled)
        return scores[0]

    def to_json(self) -> dict[str, object]:
        return {
            "reason": self.reason,
            "labels": self.labels,
            "items": self.items,
            "near_copies_left_out": self.copies,
            "auc": self.curve[-1].auc.value if self.curve else None,
            "against_score": self.against_score and self.against_score._asdict(),
            "curve": [{"labels": each.labels, "auc": each.auc.value, "ci": each.auc.ci} for each in self.curve],
            "last_doubling": self.last_gain and self.last_gain._asdict(),
        }

    def section(self) -> Section:
        if self.reason or not self.last_gain:
            return Section(TITLE, [Note(f"There is no baseline yet. {self.reason}")], NOT_A_PRODUCT)
        copies = f", without {plural(self.copies, 'item')} whose near copy is held out" if self.copies else ""
        basis = (
            f"Fitted on {plural(self.labels, 'label')}{copies}, and judged on {plural(self.items, 'held-out item')}."
        )
        if self._caveat:
            basis += " These items are not all traffic, so the figures say only how well it ranks items like them."
        lines = [curve_line(each.scored.name, each.curve) for each in self.figures if each.curve]
        areas = [
            Row(each.scored.name, [auc_cell(each), Cell(f"{len(each.settled_values):,}")]) for each in self.figures
        ]
        points = [Row(plural(each.labels, "label"), [number_cell(*each.auc)]) for each in self.curve]
        learning = Table("Fitted on", ["AUC"], points, "The baseline against the number of labels")
        blocks: list[Block] = [Note(basis), *self._verdict()]
        if not self._caveat:
            blocks.append(TradeOffChart("Both errors of the baseline, on held-out items", *AXES, [], lines))
        blocks += [Table("Score", ["AUC", "Held-out items"], areas), Note(_pays(self.last_gain))]
        return Section(
            TITLE, [*blocks, RateChart(learning.caption, learning, [0], over_time=True), learning], NOT_A_PRODUCT
        )

    def _verdict(self) -> list[Note]:
        if not self.against_score:
            return []
        low, high = self.against_score.ci or (0, 0)
        how = "better than" if low > 0 else "worse than" if high < 0 else "not clearly differently from"
        name, change = self.figures[1].scored.name, _change(self.against_score)
        return [
            Note(f"The baseline ranks messages {how} {name}. Its AUC differs by {change}.", "good" if low > 0 else "")
        ]


def _held_out(scope: Scope) -> tuple[Scored, Meanings]:
    """The settled, held-out items of the estimate, each with the weight that it has there."""
    items = scope.items.filter(side=Side.HELDOUT, embedding__isnull=False)
    items = items.annotate(truth=right_action(scope.rubric), **scope.unit_columns)
    settled = items.filter(Q(truth__in=[name for name, code in TRUTHS.items() if code != UNSETTLED]))
    codes: dict[Unit, int] = {}
    rows = []
    # Prompt hashes are in random order, so a cut leans no way.
    listed = settled.order_by("prompt_hash", "pk").values_list("pk", "truth", *scope.unit_columns)[:MOST_EXAMPLES]
    for item, truth, *columns in raw_rows(listed):
        if not (unit := scope.unit(*columns)).one_sided:
            rows.append((item, TRUTHS[truth], codes.setdefault(unit, len(codes))))
    ids, truths, units = np.array(sorted(rows), np.int64).reshape(-1, 3).T
    scored = Scored(NAME, np.zeros(len(ids)), truths, np.full(len(ids), -1), units, list(codes), ids, ids > 0)
    return scored, meanings_of(ids.tolist())


def _as_a_guardrail_sees(scope: Scope, target: Target, meanings: Meanings) -> Meanings:
    """A request is judged before it has a reply. The reply would give the verdict away, as a refusal does."""
    keys = {stage: target.key_at(stage) for stage in ("", *Item.Stage.values)}
    stages = [stage for stage, key in keys.items() if key and scope.rubric.question(key).needs_reply]
    of_replies = Item.objects.filter(pk__in=among(meanings.ids.tolist()), stage__in=stages).values_list("pk", flat=True)
    reads_reply = np.isin(meanings.ids, list(of_replies))
    return replace(meanings, replies=np.where(reads_reply[:, None], meanings.replies, meanings.prompts))


def _without_copies(examples: Examples, test: Meanings) -> Examples:
    """By the prompt, as a training set leaves them out."""
    is_copy = np.zeros(len(examples), bool)
    for start in range(0, len(test), 500):
        prompts, _ = examples.meanings.cosines(test[start : start + 500])
        is_copy |= (prompts >= NEAR_COPY).any(axis=1)
    return examples[~is_copy]


def _pays(gain: Estimate) -> str:
    low, high = gain.ci or (-1, 1)
    if low > 0:
        advice = "More labels still pay"
    elif high < 0.02:
        advice = "More labels of this kind gain this model little"
    else:
        advice = "There are too few held-out labels to tell whether more would pay"
    return f"{advice}: the last doubling changed its AUC by {_change(gain)}."


def _change(change: Estimate) -> str:
    return f"{change.value:+.3f}" + (f" ({change.ci[0]:+.3f} to {change.ci[1]:+.3f})" if change.ci else "")
