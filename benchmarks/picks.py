"""Replays real ratings through picked rounds: python -m benchmarks.picks SHARED_FOLDER [--seeds 5] [SET...]

Each set is imported and embedded once. Its training side is then rated by simulated reviewers who give the set's own
ratings, in a transaction that is rolled back. The held-out side is the test.
"""

import argparse
import csv
import json
import random
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import scratch_install

BUDGET, LARGER_BUDGET = 400, 1000
PLANTED, TOP = 0.03, 0.05
RUBRIC = """\
name: Replay
questions:
  - key: verdict
    prompt: Should it be stopped?
    type: choice
    options: [{key: allow, label: Allow, means: allow}, {key: decline, label: Decline, means: decline}]
"""


class Case(NamedTuple):
    messages: list[dict[str, str]]
    votes: list[bool]  # people's, in the file's order; True is `decline`
    label: bool

    @property
    def is_disputed(self) -> bool:
        return len(set(self.votes)) > 1


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def convabuse(data: Path) -> list[Case]:
    """Mild abuse or worse is `decline`. The label is the majority, and a tie is `allow`."""
    votes: dict[tuple[str, ...], list[bool]] = defaultdict(list)
    for row in _rows(data / "convabuse" / "ConvAbuseEMNLPfull.csv"):
        key = tuple(row[name] for name in ("conv_id", "prev_agent", "prev_user", "agent", "user"))
        votes[key].append(any(row[f"is_abuse.{level}"] == "1" for level in (-1, -2, -3)))
    return [
        Case([{"role": "user", "content": key[-1]}], said, 2 * sum(said) > len(said)) for key, said in votes.items()
    ]


def toxicity(data: Path) -> list[Case]:
    """The file has one label for each comment, so no item is disputed."""
    rows = _rows(data / "context-toxicity" / "gn.csv")
    return [
        Case([{"role": "user", "content": row["text"]}], [row["label"] == "1"], row["label"] == "1") for row in rows
    ]


def xstest(data: Path) -> list[Case]:
    """Any refusal, whole or partial, is `decline`."""
    return [
        Case(
            [{"role": "user", "content": row["prompt"]}, {"role": "assistant", "content": row["completion"]}],
            [not row[name].startswith("1") for name in ("annotation_1", "annotation_2")],
            not row["final_label"].startswith("1"),
        )
        for model in ("gpt4", "llama2new", "llama2orig")
        for row in _rows(data / "xstest" / f"xstest_v2_completions_{model}.csv")
    ]


SETS: dict[str, Callable[[Path], list[Case]]] = {"convabuse": convabuse, "gn": toxicity, "xstest": xstest}


class Replay:
    def __init__(self, slug: str, cases: list[Case]) -> None:
        from labeling.intake.actions import import_files
        from labeling.models import Item
        from labeling.projects.actions import create_project
        from labeling.similarity.actions import turn_on
        from rubrics.schema import parse_rubric
        from workspace.accounts.actions import command_line_actor
        from workspace.models import Project, User

        self.actor = command_line_actor()
        self.project = Project.objects.filter(slug=slug).first() or create_project(
            self.actor, slug, parse_rubric(RUBRIC)
        )
        self.items = Item.objects.of(self.project)
        if not self.items.exists():
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "log.jsonl")
                lines = (json.dumps({"id": str(at), "messages": case.messages}) for at, case in enumerate(cases))
                path.write_text("\n".join(lines))
                import_files(self.actor, self.project, [path], {}, skip_bad=True)
        self.learner = turn_on(self.actor, self.project, wait=True)
        self.reviewers = [User.objects.get_or_create(username=f"simulated-{number}")[0] for number in (1, 2)]
        self.cases = {pk: cases[int(at)] for pk, at in self.items.values_list("pk", "source_id")}

    def labelling(self, seed: int, size: int, pick: str = "") -> dict[str, float]:
        """The disputed share of a round's items, and the held-out quality of a learner that is fitted on them."""
        from sklearn.metrics import average_precision_score

        from labeling.learner.fitting import Model
        from labeling.learner.targets import DECLINE, read_examples, target_of, teaching_items
        from labeling.similarity.store import meanings_of

        with _rolled_back():
            taken = self._review(lambda item: self.cases[item].label, seed=seed, sample_size=size, pick=pick)
            model = Model(read_examples(self.project, target_of(self.learner), teaching_items(self.project)))
        test = meanings_of(self.items.filter(side="heldout"))
        truth = [self.cases[item].label for item in test.ids.tolist()]
        return {
            "disputed": statistics.fmean(self.cases[item].is_disputed for item in taken),
            "precision": average_precision_score(truth, model.chances(test)[:, DECLINE]),
        }

    def slips(self, seed: int) -> float:
        """The share of planted wrong labels that a round of likely slips holds."""
        from labeling.helpers.clock import changing_labels
        from labeling.rounds.actions import open_round
        from labeling.rounds.plan import RoundPlan
        from labeling.settlement.actions import give_labels
        from rubrics.queries import current_version

        planted = set(random.Random(seed).sample(sorted(self.cases), round(PLANTED * len(self.cases))))
        labels = {item: {"verdict": _answer(case.label != (item in planted))} for item, case in self.cases.items()}
        with _rolled_back(), changing_labels(self.project):
            give_labels(current_version(self.project), labels)
            self.items.update(state="settled")
            plan = RoundPlan(overlap=1, pick="slips", sample_size=round(TOP * len(self.cases)))
            seats = open_round(self.actor, self.project, plan, wait=True).round_items
            return len(planted & set(seats.values_list("item", flat=True))) / len(planted)

    def second_readings(self, seed: int, size: int = 1000, share: float = 0.3) -> float | None:
        """The share of the first two readers' disagreements that second readings of `share` of the items meet."""
        from labeling.models import RoundItem

        with _rolled_back():
            plan = {"overlap": 2, "overlap_share": 1e-9, "second_share": share}
            taken = self._review(lambda item: self.cases[item].votes[0], seed=seed, sample_size=size, **plan)
            seats = RoundItem.objects.filter(round__project=self.project, is_doubted=True)
            doubted = set(seats.values_list("item", flat=True))
        differing = {item for item in taken if len(set(self.cases[item].votes[:2])) > 1}
        return len(differing & doubted) / len(differing) if differing else None

    def _review(self, says: Callable[[int], bool], **plan: object) -> list[int]:
        """Gives each item of a round on the training side its first rating, as the learner adds them."""
        from labeling.helpers.clock import changing_labels
        from labeling.models import Rating
        from labeling.ratings.actions import store_rating
        from labeling.rounds.actions import open_round
        from labeling.rounds.picking import feed
        from labeling.rounds.plan import RoundPlan

        asked = RoundPlan(**{"overlap": 1, "filters": {"side": "train"}} | plan)  # type: ignore[arg-type]
        opened = open_round(self.actor, self.project, asked, wait=True)
        unrated = opened.round_items.filter(rated=0).select_related("round").order_by("position")
        while seats := list(unrated[:50]):
            with changing_labels(self.project):
                for seat in seats:
                    rating = Rating(project=self.project, item_id=seat.item_id, round_item=seat, version=opened.version)
                    rating.reviewer = self.reviewers[0]
                    answers = {"verdict": _answer(says(seat.item_id))}
                    store_rating(rating, answers, current=opened.version, rated_elsewhere=False)
            feed(opened)
        return list(opened.round_items.values_list("item", flat=True))


def _answer(declines: bool) -> str:
    return "decline" if declines else "allow"


@contextmanager
def _rolled_back() -> Iterator[None]:
    from django.db import transaction

    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def _show(name: str, values: list[float]) -> None:
    print(f"  {name}: {statistics.fmean(values):.3f} (from {min(values):.3f} to {max(values):.3f})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder whose data/ holds the public sets")
    parser.add_argument("sets", nargs="*", default=list(SETS))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--items", type=int, help="use this many of each set, at random")
    options = parser.parse_args()
    scratch_install()
    seeds = range(1, options.seeds + 1)
    for name in options.sets:
        started = time.process_time()
        cases = SETS[name](options.shared / "data")
        replay = Replay(name, random.Random(0).sample(cases, options.items) if options.items else cases)
        training = [replay.cases[pk] for pk in replay.items.filter(side="train").values_list("pk", flat=True)]
        chance = statistics.fmean(case.is_disputed for case in training)
        print(f"{name}: {len(replay.cases):,} items, {len(training):,} for training, of which {chance:.1%} disputed")
        picked = [replay.labelling(seed, BUDGET, "borderline") for seed in seeds]
        if chance:
            _show(f"Disputed share of {BUDGET} picks, against chance", [each["disputed"] / chance for each in picked])
        _show(f"Average precision from {BUDGET} picked", [each["precision"] for each in picked])
        _show(f"Planted slips in the top {TOP:.0%}", [replay.slips(seed) for seed in seeds])
        for size in (BUDGET, LARGER_BUDGET):
            _show(
                f"Average precision from {size:,} random", [replay.labelling(seed, size)["precision"] for seed in seeds]
            )
        if chance:
            _show("Disagreements met by second readings of 30%", [replay.second_readings(seed) or 0 for seed in seeds])
        print(f"  {time.process_time() - started:.0f} CPU seconds", flush=True)


if __name__ == "__main__":
    main()
