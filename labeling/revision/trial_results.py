"""What a trial found. A draft is only ever compared with the trial's own fresh sample."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, F, Q

from labeling.agreement.evidence import level_of, read_answers
from labeling.agreement.words import VERDICTS
from labeling.helpers.thresholds import thresholds_of
from labeling.models import Answer, Round, Trial
from labeling.revision.meanings import changed_questions
from labeling.stats.cells import Cell, category_cell
from labeling.stats.improvement import Comparison, compare_alphas
from labeling.stats.patterns import Patterns
from rubrics.schema import Option, Question

OUTCOMES = {
    "improved": "Agreement improved",
    "worse": "Agreement got worse",
    "no_clear_change": "No clear change",
    "not_comparable": "No comparison",
}


@dataclass(frozen=True)
class Sample:
    round: Round
    items: int
    finished: int

    @property
    def is_running(self) -> bool:
        return self.finished < self.items and self.round.state != Round.State.CLOSED


@dataclass(frozen=True)
class Finding:
    """For one edited question. A `multi` question has one for each edited option, taken as yes/no."""

    question: Question
    option: Option | None
    before: Cell | None
    after: Cell
    comparison: Comparison

    @property
    def title(self) -> str:
        return f"{self.question.prompt} → {self.option.label}" if self.option else self.question.prompt

    @property
    def headline(self) -> str:
        return OUTCOMES[self.comparison.outcome]

    @property
    def verdict_name(self) -> str:
        return VERDICTS[self.after.verdict].name


@dataclass(frozen=True)
class Results:
    trial: Trial
    before: Sample | None
    after: Sample

    @property
    def is_running(self) -> bool:
        """Once another version is published, the first sample can gain no more ratings under the old one."""
        before = self.before
        return self.after.is_running or bool(
            before and before.is_running and before.round.version_id == self.trial.base_id
        )

    def findings(self) -> list[Finding]:
        """None until the trial has ended: stopping when the figure looks good would make chance look like progress."""
        if self.is_running:
            return []
        base, tried = self.trial.base.rubric, self.trial.version.rubric
        found: list[Finding] = []
        for key in changed_questions(base, tried):
            old = base.question(key) if key in base.question_keys else None
            found += _findings(self.trial, old, tried.question(key))
        return found

    def as_json(self) -> dict[str, Any]:
        trial = self.trial
        return {
            "id": trial.pk,
            "category": trial.category or None,
            "running": self.is_running,
            "base_version": trial.base.number,
            "published_as": trial.published_as and trial.published_as.number,
            "before": self.before and _sample_json(self.before),
            "after": _sample_json(self.after),
            "findings": [_finding_json(finding) for finding in self.findings()],
        }


def results_of(trial: Trial) -> Results:
    return Results(trial, sample_of(trial.before_round) if trial.before_round else None, sample_of(trial.after_round))


def sample_of(round: Round) -> Sample:
    """Without the unfinished items that can no longer be rated."""
    finished = Q(rated__gte=F("overlap"))
    ratable = Q(item__is_broken=False, item__is_example=False, item__erased_at=None, places__gte=F("overlap"))
    counts = round.round_items.filter(finished | ratable).aggregate(
        items=Count("pk"), finished=Count("pk", filter=finished)
    )
    return Sample(round, **counts)


def _findings(trial: Trial, old: Question | None, new: Question) -> Iterator[Finding]:
    thresholds, level = thresholds_of(trial.project), level_of(new)
    comparable = old is not None and bool(old.options) and old.kind.shape == new.kind.shape
    for option in _options_to_show(old, new):
        after = _patterns(trial.after_round, [trial.version_id, trial.published_as_id], new, option)
        before = None
        if trial.before_round and old and comparable and (option is None or option.key in old.option_keys):
            before = _patterns(trial.before_round, [trial.base_id], old, option)
        yield Finding(
            question=new,
            option=option,
            before=category_cell(before, level, thresholds, None) if before else None,
            after=category_cell(after, level, thresholds, None),
            comparison=compare_alphas(before, after, level, thresholds.min_items),
        )


def _options_to_show(old: Question | None, new: Question) -> list[Option | None]:
    if not new.kind.takes_several:
        return [None] if new.options else []
    edited: list[Option | None] = [option for option in new.options if old is None or option not in old.options]
    return edited or list(new.options)


def _patterns(round: Round, version_ids: list[int | None], question: Question, option: Option | None) -> Patterns:
    """The round's answers under these versions alone: a round that is still open moves on with each publishing."""
    # Publishing makes a repeat of an answer whose item another round had rated. The trial's figures stay.
    blind = Answer.objects.filter(standing__in=[Answer.Standing.COUNTED, Answer.Standing.REPEAT])
    rows = blind.filter(question=question.key, round=round, rating__version__in=version_ids)
    answers = read_answers(round.project, rows.filter(item__in=round.round_items.values("item")), merges={})
    return (answers.yes_no(option.key) if option else answers.possible_in(question).ratings(question)).patterns()


def _sample_json(sample: Sample) -> dict[str, int]:
    return {"round": sample.round.pk, "items": sample.items, "finished": sample.finished}


def _finding_json(finding: Finding) -> dict[str, Any]:
    def cell_json(cell: Cell) -> dict[str, Any]:
        return {name: getattr(cell, name) for name in ("items", "alpha", "alpha_ci", "raw", "ac1", "verdict")}

    return {
        "question": finding.question.key,
        "option": finding.option and finding.option.key,
        "before": finding.before and cell_json(finding.before),
        "after": cell_json(finding.after),
        "outcome": finding.comparison.outcome,
        "difference": finding.comparison.difference,
        "difference_ci": finding.comparison.difference_ci,
        "reason": finding.comparison.reason,
    }
