"""What a command loads. Most of a short command's time goes into imports."""

import json
import os
import subprocess
import sys

import pytest
from django.db.migrations.loader import MigrationLoader

from workspace.db.install import migrations_on_disk

SLOW = {"celery", "cryptography", "httpx", "numpy", "pandas", "pydantic", "requests", "rest_framework.views", "yaml"}
LIST_MODULES = """
import json, sys
from doubleread.cli import main
main()
print(json.dumps(list(sys.modules)))
"""
COUNT_RECEIVERS = """
import gc, json, django
django.setup()
from django.dispatch import Signal
from labeling.helpers.saved_rules import saved_rules
from workspace.jobs.registry import load_tasks

def ours():
    signals = [each for each in gc.get_objects() if type(each) is not type and issubclass(type(each), Signal)]
    functions = [entry[1]() for signal in signals for entry in signal.receivers] + saved_rules
    names = {f"{each.__module__}.{each.__name__}" for each in functions}
    return sorted(name for name in names if name.startswith(("workspace", "rubrics", "labeling", "exports")))

before = ours()
load_tasks()
print(json.dumps([before, ours()]))
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    home = {"DOUBLEREAD_HOME": str(tmp_path_factory.mktemp("start")), "DATABASE_URL": ""}
    environment = os.environ | home | {"DJANGO_SETTINGS_MODULE": "doubleread.settings"}

    def run(code, *arguments):
        output = subprocess.check_output([sys.executable, "-c", code, *arguments], env=environment, text=True)
        return json.loads(output.splitlines()[-1])

    run(LIST_MODULES, "project", "create", "clinic", "--rubric", "refusal")
    return run


@pytest.mark.slow
@pytest.mark.parametrize("command", ["project list", "project settings clinic"])
def test_a_simple_command_loads_no_slow_library_no_job_and_no_migration(run, command):
    loaded = run(LIST_MODULES, *command.split())

    assert SLOW.intersection(loaded) == set()
    assert [name for name in loaded if name.endswith(".tasks") and name != "asyncio.tasks"] == []
    assert [name for name in loaded if ".migrations.0" in name] == []


@pytest.mark.slow
def test_an_import_does_not_load_numpy(run, tmp_path):
    rating = {"reviewer": "ana", "answers": {"request": "safe"}}
    (file := tmp_path / "rated.jsonl").write_text(json.dumps({"text": "Hello", "ratings": [rating]}))

    loaded = run(LIST_MODULES, "import", "clinic", str(file))

    assert "labeling.intake.rating_rows" in loaded
    assert "numpy" not in loaded


@pytest.mark.slow
def test_an_export_loads_no_job_of_an_unrelated_feature(run, tmp_path):
    source = tmp_path / "one.jsonl"
    source.write_text(json.dumps({"id": "1", "text": "What is metformin for?", "final": {"request": "safe"}}))
    run(LIST_MODULES, "import", "clinic", str(source))

    loaded = run(LIST_MODULES, "export", "clinic", "--format", "labels", "--out", str(tmp_path / "out"))

    assert "exports.datasets.tasks" in loaded
    assert "labeling.inbox.tasks" not in loaded


@pytest.mark.slow
def test_no_signal_waits_for_the_jobs_to_be_loaded_before_it_is_heard(run):
    before, after = run(COUNT_RECEIVERS)

    assert "exports.receivers.alert_the_leads" in before
    assert after == before


def test_the_file_names_give_the_migrations_that_django_finds(settings):
    settings.MIGRATION_MODULES = {}

    assert migrations_on_disk() == set(MigrationLoader(None).disk_migrations)


def test_ctrl_c_while_django_loads_prints_no_traceback():
    code = """
import django
from doubleread.cli import main
def interrupted(): raise KeyboardInterrupt
django.setup = interrupted
main()
"""
    result = subprocess.run([sys.executable, "-c", code, "worker"], capture_output=True, text=True, timeout=60)

    assert (result.returncode, result.stderr) == (130, "Error: Interrupted.\n")
