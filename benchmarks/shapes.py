"""The cost of each awkward shape of data, at one size and at ten times that, beside an earlier commit's.

python -m benchmarks.shapes [SHAPE...] [--against COMMIT] [--turns 1] [--size N]

Times are CPU seconds, so that a busy machine changes them little, and commands also show the wait for them. With
several turns, medians are shown. The ratio is taken within each turn, since a shared machine's speed drifts.
"""

import argparse
import json
from statistics import median

from benchmarks.against import Tree, trees
from benchmarks.shape import SHAPES


def measure(both: list[Tree], shape: str, size: int, turns: int) -> None:
    runs = [[json.loads(tree.run("shape", shape, str(size))) for tree in both] for _ in range(turns)]
    for figure in runs[0][-1]:
        rows = [[each[figure] for each in run] for run in runs]
        ratios = [row[0] / row[1] for row in rows if len(row) > 1 and row[1]]
        ratio = f"{median(ratios):8.2f}×  ({min(ratios):.2f} to {max(ratios):.2f})" if ratios else ""
        cells = "".join(f"{median(column):12,.3f}" for column in zip(*rows, strict=True))
        print(f"{shape:14}{size:>10,}  {figure:28}{cells}{ratio}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", help=f"any of {', '.join(SHAPES)} (default: all)")
    parser.add_argument("--against", metavar="COMMIT")
    parser.add_argument("--turns", type=int, default=1)
    parser.add_argument("--size", type=int, help="this size alone")
    options = parser.parse_args()
    if unknown := set(options.shapes) - set(SHAPES):
        parser.error(f"there is no shape {min(unknown)!r}")
    with trees(options.against) as both:
        print(f"{'Shape':14}{'Size':>10}  {'Figure':28}{''.join(f'{tree.name:>12}' for tree in both)}")
        for shape in options.shapes or SHAPES:
            smaller = SHAPES[shape].size
            for size in [options.size] if options.size else [smaller, 10 * smaller]:
                measure(both, shape, size, options.turns)


if __name__ == "__main__":
    main()
