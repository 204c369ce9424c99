"""The weekly gate: passes once people have found the newest checkpoint no worse than the last.

    DOUBLEREAD_TOKEN=... python checkpoint_gate.py URL PROJECT [--replies replies.jsonl]

Each line of the file has a suite case's `id`, a `model` and its `reply`. Run it again until the review is done.
"""

import argparse
import os
import sys

import pandas as pd

from doubleread.client import Client

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("url")
parser.add_argument("project")
parser.add_argument("--replies")
arguments = parser.parse_args()

with Client(arguments.url, os.environ["DOUBLEREAD_TOKEN"]) as client:
    project = client.project(arguments.project)
    if arguments.replies:
        project.add(pd.read_json(arguments.replies, lines=True, dtype=False), name=arguments.replies)

    checkpoint = project.get("checkpoint/")
    if checkpoint["review"] and checkpoint["review"]["waiting"]:
        opened = project.open_round(name=checkpoint["checkpoint"], filters=checkpoint["review"]["filters"])
        print(f"Opened round {opened['id']} on the replies that need review.")

print(checkpoint["answer"])
sys.exit(0 if checkpoint["verdict"] in {"better", "no_clear_change"} else 1)
