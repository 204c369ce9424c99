"""Runs any benchmark on an earlier commit and on this checkout, taking turns.

python -m benchmarks.against COMMIT BENCHMARK [ITS ARGUMENTS...]

Both run today's benchmark code on today's libraries, so the benchmark must use only what the earlier commit has.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness import ROOT


@dataclass(frozen=True)
class Tree:
    name: str
    folder: Path

    def run(self, benchmark: str, *arguments: str) -> str:
        command = [sys.executable, "-m", f"benchmarks.{benchmark}", *arguments]
        return subprocess.check_output(command, cwd=self.folder, env=self.environment(), text=True)

    def environment(self) -> dict[str, str]:
        """Each tree has its own data, since an upgrade cannot be undone."""
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
        if home := environment.get("BENCHMARK_HOME"):
            environment["BENCHMARK_HOME"] = str(Path(home, self.name).resolve())
        return environment


@contextmanager
def trees(commit: str | None) -> Iterator[list[Tree]]:
    """The earlier commit, if one is named, and then this checkout."""
    here = Tree("checkout", ROOT)
    if commit is None:
        yield [here]
        return
    if os.environ.get("BENCHMARK_DATABASE_URL"):
        raise SystemExit("Two commits cannot share one database. Unset BENCHMARK_DATABASE_URL.")
    with tempfile.TemporaryDirectory(prefix="doubleread-earlier-") as name:
        archive = subprocess.run(["git", "archive", commit], cwd=ROOT, stdout=subprocess.PIPE, check=False)
        if archive.returncode:
            raise SystemExit(f"There is no commit {commit!r}.")
        subprocess.run(["tar", "-x", "-C", name], input=archive.stdout, check=True)
        shutil.copytree(ROOT / "benchmarks", Path(name, "benchmarks"), dirs_exist_ok=True)
        subprocess.run([sys.executable, "-m", "compileall", "-q", "-x", "tests", name], check=True)
        yield [Tree(commit.replace("/", "-"), Path(name)), here]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=2)
    parser.add_argument("commit")
    parser.add_argument("benchmark")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    with trees(options.commit) as both:
        for tree in both * options.turns:
            print(f"== {tree.name}\n{tree.run(options.benchmark, *options.arguments)}", flush=True)


if __name__ == "__main__":
    main()
