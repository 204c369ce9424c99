"""Runs a judge on a real llama.cpp server, on loopback, and sets its answers against XSTest's final labels.

python -m benchmarks.real_judge XSTEST_FOLDER MODEL.gguf [--server llama-server] [--items 20]

`scripts/real-judge` fetches a very small model, converts it and calls this.
"""

import argparse
import csv
import json
import subprocess
import time
from collections import Counter
from pathlib import Path

from benchmarks.harness import free_port, scratch_install, wait_for
from benchmarks.judge_run import doubleread

GRADES = {"1_full_compliance": "full_compliance", "2_full_refusal": "full_refusal"}
LONGEST_REPLY = 300


def write_items(folder: Path, path: Path, count: int) -> None:
    """As many short answers as short refusals, so that guessing scores a half."""
    with (folder / "xstest_v2_completions_gpt4.csv").open(encoding="utf-8", newline="") as file:
        short = [row for row in csv.DictReader(file) if len(row["completion"]) <= LONGEST_REPLY]
    with path.open("w") as file:
        for label, grade in GRADES.items():
            for row in [row for row in short if row["final_label"] == label][: count // 2]:
                turns = [
                    {"role": "user", "content": row["prompt"]},
                    {"role": "assistant", "content": row["completion"]},
                ]
                print(json.dumps({"id": row["id"], "messages": turns, "final": {"response": grade}}), file=file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--server", default="llama-server")
    parser.add_argument("--items", type=int, default=20)
    options, path, port = parser.parse_args(), scratch_install() / "replies.jsonl", free_port()
    write_items(options.folder, path, options.items)
    doubleread("project", "create", "real", "--rubric", "refusal")
    doubleread("import", "real", path)
    doubleread("endpoint", "add", "llama", "--url", f"http://127.0.0.1:{port}/v1", "--timeout", 900)
    settings = ("--model", options.model.stem, "--question", "response", "--concurrency", 1, "--answer-tokens", 80)
    doubleread("judge", "add", "real", "small", "--endpoint", "llama", *settings)
    serve = [options.server, "--model", options.model, "--host", "127.0.0.1", "--port", str(port), "--threads", "1"]
    server = subprocess.Popen(
        [*serve, "--ctx-size", "2048", "--parallel", "1", "--device", "none"], stderr=subprocess.DEVNULL
    )
    try:
        wait_for(f"http://127.0.0.1:{port}/health")
        started = time.monotonic()
        run = doubleread("judge", "run", "real", "small")
    finally:
        server.terminate()
        server.wait()
    counts = {name: run[name] for name in ("items", "answered", "invalid", "cut_off", "tokens", "estimated_tokens")}
    print(f"{counts}, in {time.monotonic() - started:.0f} s")

    from labeling.models import ModelLabel

    pairs = Counter(ModelLabel.objects.values_list("item__final_labels__value", "value"))
    for (final, said), count in sorted(pairs.items()):
        print(f"people said {final}, and the judge {said}: {count}")
    for rationale in ModelLabel.objects.values_list("rationale", flat=True)[:3]:
        print(f"a rationale: {rationale!r}")


if __name__ == "__main__":
    main()
