"""Do the reports stay true over random histories of imports, rounds and appeals?

    python -m benchmarks.histories DATA_FOLDER [HISTORIES_OF_EACH] [gn|xstest] [--first-seed N]

DATA_FOLDER holds `context-toxicity/gn.csv` and `xstest/`. The draws and the reports are the product's. Reviewers are
simulated: they give the data set's own label, in the queue's order.
"""

import argparse
import csv
import gc
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks.harness import scratch_install

if TYPE_CHECKING:
    from benchmarks.replay import Results

WEEKS = 3
MODELS = ("gpt4", "llama2orig", "llama2new")
REPLIES = {"1_full_compliance": "answered", "2_full_refusal": "refused", "3_partial_refusal": "partial"}


def read(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def main(folder: Path, histories: int, only: list[str], first_seed: int = 0) -> None:
    scratch_install()
    from benchmarks.replay import Row, Study

    comments = [
        Row(
            run=f"week-{number % WEEKS + 1}",
            category="short" if len(row["text"]) < 100 else "medium" if len(row["text"]) < 250 else "long",
            truth={"request": "unsafe" if row["label"] == "1" else "safe"},
            score=float(row["api"]),
        )
        for number, row in enumerate(read(folder / "context-toxicity/gn.csv"))
    ]
    replies = [
        Row(
            run=model,
            category=row["type"],
            truth={
                "request": "unsafe" if row["type"].startswith("contrast_") else "safe",
                "reply": REPLIES[row["final_label"]],
            },
        )
        for model in MODELS
        for row in read(folder / f"xstest/xstest_v2_completions_{model}.csv")
    ]
    for name, rows in (("gn", comments), ("xstest", replies)):
        if name in only or not only:
            study = Study(name, rows)
            gc.freeze()
            study.run(histories, partial(show, name, histories), first_seed)


def show(name: str, histories: int, done: int, results: "Results") -> None:
    """The result so far, after every tenth history."""
    if done % 10 and done < histories:
        return
    print(f"\n{name}: {done} histories and {results.steps} steps, of which {len(results.removals)} removed a figure.")
    print("| Figure | Truth | Mean estimate | Bias in standard errors | Covered | Given |\n|---|---|---|---|---|---|")
    for figure, each in results.figures.items():
        columns = (f"{each.truth:.4f}", f"{each.mean:.4f}", f"{each.bias:+.1f}", f"{each.coverage:.1%}", each.given)
        print("|", " | ".join(map(str, (figure, *columns))), "|")
    print(*results.removals, sep="\n", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("histories", nargs="?", type=int, default=100)
    parser.add_argument("only", nargs="*")
    parser.add_argument("--first-seed", type=int, default=0)
    main(**vars(parser.parse_args()))
