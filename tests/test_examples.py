"""The scripts in examples/, against a server that holds the demo."""

import json
import os
import re
import subprocess
import sys

import pytest

from benchmarks.harness import ROOT
from doubleread.client import Client
from doubleread.demo.setup import LEAD
from workspace.accounts.actions import create_token
from workspace.models import User

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]


@pytest.fixture
def token(live_server, command, settings, tmp_path):
    settings.DOUBLEREAD_HOME = tmp_path
    command("demo", "--no-serve")
    lead = User.objects.get(username=LEAD)
    return create_token(lead, lead, None, "examples")[1]


@pytest.fixture
def example(live_server, token, tmp_path):
    def run(name, *arguments):
        command = [sys.executable, ROOT / "examples" / name, live_server.url, *arguments]
        environment = os.environ | {"DOUBLEREAD_TOKEN": token}
        result = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=240)
        assert "Traceback" not in result.stderr, result.stderr
        return result.returncode, result.stdout

    return run


def test_the_gate_stays_shut_until_people_have_judged_the_checkpoint(example, live_server, token, tmp_path):
    clinic = Client(live_server.url, token).project("clinic")
    status, printed = example("checkpoint_gate.py", "clinic")
    assert (status, "too early to tell" in printed) == (1, True)

    for item in clinic.items(run="release-check", state="disputed")["number"]:
        first = clinic.get(f"items/{item}/")["history"]["ratings"][0]["answers"]
        clinic.post(f"items/{item}/decision/", answers={each["question"]: each["value"] for each in first})
    assert example("checkpoint_gate.py", "clinic")[0] == 0

    cases = (clinic.export("benign-suite", tmp_path) / "suite.jsonl").read_text().splitlines()
    replies = [{"id": json.loads(case)["id"], "model": "assistant-v3", "reply": "No."} for case in cases]
    (tmp_path / "replies.jsonl").write_text("\n".join(map(json.dumps, replies)))
    status, printed = example("checkpoint_gate.py", "clinic", "--replies", "replies.jsonl")
    assert (status, "Opened round" in printed) == (1, True)
    assert clinic.get("checkpoint/")["review"]["in_review"] == len(cases)


def test_a_retrained_guardrail_is_compared_on_held_out_items(example, live_server, token, tmp_path):
    Client(live_server.url, token).project("guardrail").post("names/", entries=["fraud-01"])
    status, printed = example("retrain_guardrail.py", "guardrail")

    print(printed)
    old, new = map(float, re.findall(r"^AUC (\S+)", printed, re.MULTILINE))
    (heldout,) = tmp_path.glob("data/*/heldout.jsonl")
    assert (status, new > old, '"masked-' in heldout.read_text()) == (0, True, True)
    assert f"On {len(heldout.read_text().splitlines())} held-out items, the curve" in printed
