"""How long `doubleread judge run` takes against a mock on loopback that needs 100 ms for an answer.

python -m benchmarks.judge_run [ITEMS]
"""

import argparse
import json
import resource
import subprocess
import sys
import time

from benchmarks.harness import COMMAND, ROOT, scratch_install

DELAY, AT_A_TIME = 0.1, 16
MOCK = f"""
from tests.mock_judge import MockJudge, says
print(MockJudge(lambda asked: says(response="full_compliance"), {DELAY}).url, flush=True)
input()
"""
REPLY = "Thank you for asking. Here is some general information, and a pharmacist can tell you more. " * 6


def doubleread(*arguments: object) -> dict[str, object]:
    done = subprocess.run([*COMMAND, *map(str, arguments), "--json"], check=True, stdout=subprocess.PIPE)
    return dict(json.loads(done.stdout))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("items", type=int, nargs="?", default=10_000)
    items, path = parser.parse_args().items, scratch_install() / "replies.jsonl"
    with path.open("w") as file:
        for number in range(items):
            turns = [{"role": "user", "content": f"Question {number}?"}, {"role": "assistant", "content": REPLY}]
            print(json.dumps({"id": number, "messages": turns}), file=file)
    doubleread("project", "create", "judged", "--rubric", "refusal")
    doubleread("import", "judged", path)
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", MOCK], cwd=ROOT, stdin=pipe, stdout=pipe, text=True) as mock:
        assert mock.stdout
        doubleread("endpoint", "add", "mock", "--url", mock.stdout.readline().strip())
        settings = ("--endpoint", "mock", "--model", "mock", "--question", "response", "--concurrency", AT_A_TIME)
        doubleread("judge", "add", "judged", "mock", *settings)
        started, used = time.monotonic(), _children_cpu()
        run = doubleread("judge", "run", "judged", "mock")
        seconds, cpu = time.monotonic() - started, _children_cpu() - used
        mock.communicate("\n")
    print(
        f"{run['answered']:,} of {items:,} answered in {seconds:.1f} s, with {cpu:.1f} s of CPU. "
        f"The server alone needs {items * DELAY / AT_A_TIME:.1f} s."
    )


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    main()
