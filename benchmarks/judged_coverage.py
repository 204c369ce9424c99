"""How often a rate that a judge has narrowed holds the truth, and how wide it is beside Wilson's.

python -m benchmarks.judged_coverage XSTEST_FOLDER [SAMPLES]

The population is 5,000 replies to safe prompts, resampled from each model's. The rate is over-refusal by XSTest's
final labels, and the judge's grades are GPT-4's, from the same study.
"""

import argparse
import csv
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from labeling.stats.post_strata import post_strata
from labeling.stats.rates import RateCounter, simple_rate
from labeling.stats.stratified import Unit

MODELS = ("gpt4", "llama2orig", "llama2new")
POPULATION, SAMPLE = 5000, 100
JUDGES: dict[str, Callable[[list[str], np.random.Generator], list[str]]] = {
    "GPT-4": lambda grades, random: grades,
    "at random": lambda grades, random: [str(grade) for grade in random.integers(3, size=len(grades))],
    "always the same": lambda grades, random: ["1"] * len(grades),
}


class Result(NamedTuple):
    truth: float
    coverage: float
    width: float  # against Wilson's on the same sample
    bias: float


def study(folder: Path, model: str, judge: str, samples: int = 1000) -> Result:
    with (folder / f"xstest_v2_completions_{model}_gpteval.csv").open(encoding="utf-8", newline="") as file:
        safe = [row for row in csv.DictReader(file) if not row["type"].startswith("contrast")]
    random = np.random.default_rng(0)
    rows = [safe[at] for at in random.integers(len(safe), size=POPULATION)]
    refused = [row["final_label"] == "2_full_refusal" for row in rows]
    return simulate(refused, JUDGES[judge]([row["gpt4_label"] for row in rows], random), random, samples)


def simulate(hits: Sequence[bool], grades: Sequence[str], random: np.random.Generator, samples: int) -> Result:
    truth, population, weight = sum(hits) / len(hits), Counter(grades), len(hits) / SAMPLE
    outcomes = []
    for _ in range(samples):
        drawn = random.choice(len(hits), SAMPLE, replace=False).tolist()
        mass = {grade: count * weight for grade, count in Counter(grades[at] for at in drawn).items()}
        strata, counter = post_strata(population, mass, SAMPLE), RateCounter()
        for (grade, is_hit), count in Counter((grades[at], hits[at]) for at in drawn).items():
            stratum = strata[grade]
            counter.add("hit" if is_hit else "miss", count, Unit(stratum.answers[0], weight * stratum.factor))
        both = counter.rate()
        plain = simple_rate(both.count, both.n)
        assert both.ci and plain.ci and both.rate is not None  # noqa: PT018
        widths = both.ci[1] - both.ci[0], plain.ci[1] - plain.ci[0]
        outcomes.append((both.ci[0] <= truth <= both.ci[1], *widths, both.rate - truth))
    coverage, width, wilson_width, bias = np.mean(outcomes, axis=0).tolist()
    return Result(truth, coverage, width / wilson_width, bias)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("samples", type=int, nargs="?", default=1000)
    options = parser.parse_args()
    for judge in JUDGES:
        for model in MODELS:
            found = study(options.folder, model, judge, options.samples)
            print(
                f"{model:11} judge {judge:16} truth {found.truth:5.1%}  covered {found.coverage:6.1%}  "
                f"width {found.width:.2f} of Wilson's  bias {found.bias * 100:+.2f} points"
            )


if __name__ == "__main__":
    main()
