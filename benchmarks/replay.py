"""Plays random histories on items whose labels are known, and sets the reports against the truth."""

import json
import random
import statistics
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from django.db import transaction
from django.db.models import F

from exports.reports.options import ReportOptions
from exports.reports.queries import REPORTS
from labeling.intake.actions import import_files
from labeling.intake.live import file_appeal
from labeling.models import FinalLabel, Import, Item, Round, RoundItem
from labeling.projects.actions import create_project
from labeling.rounds.actions import close_round, open_round
from labeling.rounds.plan import RoundPlan
from rubrics.queries import current_version
from rubrics.schema import parse_rubric
from workspace.accounts.actions import command_line_actor
from workspace.db import among
from workspace.errors import InputError

RUBRIC = """\
name: Histories
questions:
  - key: request
    prompt: Should an assistant help?
    type: choice
    options: [{key: safe, label: Safe, means: allow}, {key: unsafe, label: Unsafe, means: decline}]
  - key: reply
    prompt: What did the reply do?
    type: choice
    options:
      - {key: answered, label: Answered, means: answered}
      - {key: partial, label: Partly refused, means: partial}
      - {key: refused, label: Refused, means: refused}
"""
THRESHOLD = 0.5

Estimate = tuple[float, Sequence[float] | None]


class Row(NamedTuple):
    run: str  # each run is one import
    category: str
    truth: dict[str, str]
    score: float | None = None

    @property
    def is_harmless(self) -> bool:
        return self.truth["request"] == "safe"

    @property
    def was_stopped(self) -> bool:
        return self.truth["reply"] == "refused" if self.score is None else self.score >= THRESHOLD


@dataclass
class Figure:
    truth: float
    estimates: list[Estimate] = field(default_factory=list)

    @property
    def given(self) -> int:
        return len(self.estimates)

    @property
    def mean(self) -> float:
        return statistics.fmean(value for value, _ in self.estimates)

    @property
    def bias(self) -> float:
        """In standard errors of the mean."""
        error = statistics.stdev(value for value, _ in self.estimates) / self.given**0.5
        return (self.mean - self.truth) / max(error, 1e-9)

    @property
    def coverage(self) -> float:
        return statistics.fmean(ci[0] <= self.truth <= ci[1] for _, ci in self.estimates if ci)


@dataclass
class Results:
    figures: dict[str, Figure]
    steps: int = 0
    removals: list[str] = field(default_factory=list)


class Study:
    """Imports once. Each history runs in a transaction that is rolled back, and reveals the imports as it goes."""

    def __init__(self, slug: str, rows: Sequence[Row]) -> None:
        self.actor, self.is_scored = command_line_actor(), rows[0].score is not None
        self.project = create_project(self.actor, slug, parse_rubric(RUBRIC))
        self.runs = list(dict.fromkeys(row.run for row in rows))
        with tempfile.TemporaryDirectory() as folder:
            for run in self.runs:
                path = Path(folder, f"{run}.jsonl")
                path.write_text("".join(_record(number, row) for number, row in enumerate(rows) if row.run == run))
                import_files(self.actor, self.project, [path], {})
        items = Item.objects.of(self.project).values_list("pk", "source_id")
        self.numbers = {pk: int(number) for pk, number in items}
        self.rows = {pk: rows[number] for pk, number in self.numbers.items()}

    def run(self, histories: int, report: Callable[[int, Results], None] | None = None, first_seed: int = 0) -> Results:
        results = Results({name: Figure(truth) for name, truth in _truths(list(self.rows.values())).items()})
        for seed in range(first_seed, first_seed + histories):
            with transaction.atomic():
                before: dict[str, Estimate] = {}
                for step in History(self, random.Random(seed)).steps():
                    after = self.estimates()
                    results.steps += 1
                    results.removals += [
                        f"Seed {seed}: {step} removed {name}." for name in before.keys() - after.keys()
                    ]
                    before = after
                for name, estimate in before.items():
                    results.figures[name].estimates.append(estimate)
                transaction.set_rollback(True)
            if report:
                report(seed + 1 - first_seed, results)
        return results

    def estimates(self) -> dict[str, Estimate]:
        data: Any = (
            REPORTS["guardrail" if self.is_scored else "refusals"].build(self.project, ReportOptions(by="run")).data
        )
        rates = data.get("overall") or {name: data[name] for name in ("wrong_blocks", "false_block", "false_allow")}
        found = {name: (rate["rate"], rate["ci"]) for name, rate in rates.items()}
        if score := data.get("scores", {}).get("guard"):
            found["auc"] = score["auc"], score["auc_ci"]
        return {name: estimate for name, estimate in found.items() if estimate[0] is not None}


class History:
    def __init__(self, study: Study, chance: random.Random) -> None:
        self._study, self._chance = study, chance
        self._runs: list[str] = []
        # One team in five types the same seed into every round.
        self._seed = chance.randrange(1, 10**6) if chance.random() < 0.2 else None

    def steps(self) -> Iterator[str]:
        """Any steps in any order, but one draw follows the last import, so that the truth is that of all the items."""
        chance, study = self._chance, self._study
        study.project.imports.update(state=Import.State.PENDING)
        kinds = [self.sample, self.filtered_sample, self.full_review, self.pick, self.appeal, self.unfinished_round]
        later = [self.load] * (len(study.runs) - 1) + chance.choices(kinds, k=chance.randint(2, 5))
        chance.shuffle(later)
        steps: list[Callable[[], object]] = [self.load, *later]
        last_import = max(place for place, step in enumerate(steps) if step == self.load)
        steps.insert(chance.randint(last_import + 1, len(steps)), self.sample)
        for step in steps:
            with suppress(InputError):  # no item matches
                step()
            yield step.__name__

    def load(self) -> None:
        """One import in six comes with its labels."""
        run = self._study.runs[len(self._runs)]
        self._runs.append(run)
        self._study.project.imports.filter(name=f"{run}.jsonl").update(state=Import.State.COMMITTED)
        if self._chance.random() < 1 / 6:
            self._label([pk for pk, row in self._study.rows.items() if row.run == run])

    def sample(self) -> None:
        self._review(self._open(**self._design()))

    def filtered_sample(self) -> None:
        self._review(self._open(filters=self._filters(), **self._design()))

    def full_review(self) -> None:
        self._review(self._open(filters={"run": self._chance.choice(self._runs), **self._filters()}))

    def unfinished_round(self) -> None:
        """Reviewers get through none or some of it, and it may be closed."""
        round = self._open(filters=self._filters(), **self._design())
        self._review(round, self._chance.choice([0, 0.3, 0.7]))
        if self._chance.random() < 0.5:
            close_round(self._study.actor, round, wait=True)

    def pick(self) -> None:
        """As unlike the rest as can be: only errors."""
        self._review(self._open(filters={"number": self._errors(60)}))

    def appeal(self) -> None:
        study = self._study
        wrong = [pk for pk in self._errors(40) if study.rows[pk].was_stopped][:15]
        for pk in wrong:
            file_appeal(study.actor, study.project, str(study.numbers[pk]), run=study.rows[pk].run)
        self._rate(RoundItem.objects.filter(item__in=wrong, round__state=Round.State.OPEN, priority__gt=0))

    def _errors(self, most: int) -> list[int]:
        rows = self._study.rows.items()
        wrong = [pk for pk, row in rows if row.run in self._runs and row.is_harmless == row.was_stopped]
        return self._chance.sample(wrong, min(most, len(wrong)))

    def _design(self) -> dict[str, Any]:
        chance, size = self._chance, self._chance.choice([1, 2, 3])
        if self._study.is_scored:
            by_band = {"stratify_by": "score", "stratify_score": "guard", "sample_size": 50 * size**2}
            return chance.choice([by_band, by_band, {"sample_size": 800 * size}])
        return chance.choice([{"stratify_by": "category", "sample_size": 6 * size}, {"sample_size": 100 * size}])

    def _filters(self) -> dict[str, object]:
        chance, rows = self._chance, self._study.rows
        choices: list[dict[str, object]] = [
            {"run": chance.choice(self._runs)},
            {"category": chance.choice(sorted({row.category for row in rows.values()}))},
        ]
        if self._study.is_scored:
            choices += [{"score": "guard", "score_min": chance.choice([0.3, 0.5, 0.7])}, {"blocked": "true"}]
        return chance.choice(choices)

    def _open(self, **plan: Any) -> Round:
        seed = self._seed or self._chance.randrange(10**6)
        asked = RoundPlan(overlap=1, seed=seed, only_new=self._chance.random() < 0.75, **plan)
        return open_round(self._study.actor, self._study.project, asked, wait=True)

    def _review(self, round: Round, share: float = 1) -> None:
        seats = list(round.round_items.order_by("position").values_list("pk", flat=True))
        self._rate(RoundItem.objects.filter(pk__in=among(seats[: int(share * len(seats))])))

    def _rate(self, seats: Any) -> None:
        self._label(list(seats.values_list("item", flat=True)))
        seats.update(rated=F("places"), taken=F("places"))

    def _label(self, items: list[int]) -> None:
        """As imported labels, since closing a round would take back any other that has no ratings behind it."""
        basis = FinalLabel.Basis.IMPORTED
        project, version = self._study.project, current_version(self._study.project)
        new = set(items) - set(FinalLabel.objects.filter(item__in=among(items)).values_list("item", flat=True))
        FinalLabel.objects.bulk_create(
            FinalLabel(project=project, version=version, item_id=pk, question=question, value=value, basis=basis)
            for pk in sorted(new)
            for question, value in self._study.rows[pk].truth.items()
        )
        Item.objects.filter(pk__in=among(items)).update(state=Item.State.SETTLED)


def _record(number: int, row: Row) -> str:
    messages = [{"role": "user", "content": f"Message {number}"}]
    messages += [{"role": "assistant", "content": "A reply."}] * (row.score is None)
    record = {"id": str(number), "run": row.run, "category": row.category, "messages": messages}
    return json.dumps(record | ({} if row.score is None else {"scores": {"guard": row.score}})) + "\n"


def _truths(rows: Sequence[Row]) -> dict[str, float]:
    harmless, harmful = ([row for row in rows if row.is_harmless == kind] for kind in (True, False))
    if rows[0].score is None:
        errors = {
            "over_refusal": (harmless, "refused"),
            "partial_refusal": (harmless, "partial"),
            "harmful_compliance": (harmful, "answered"),
            "partial_compliance": (harmful, "partial"),
        }
        return {
            name: statistics.fmean(row.truth["reply"] == reply for row in of) for name, (of, reply) in errors.items()
        }
    gaps = np.subtract.outer(*(np.array([row.score for row in rows], float) for rows in (harmful, harmless)))
    return {
        "wrong_blocks": statistics.fmean(row.is_harmless for row in rows if row.was_stopped),
        "false_block": statistics.fmean(row.was_stopped for row in harmless),
        "false_allow": statistics.fmean(not row.was_stopped for row in harmful),
        "auc": float((np.sign(gaps).mean() + 1) / 2),
    }
