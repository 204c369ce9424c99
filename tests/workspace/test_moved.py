import subprocess
import sys
from importlib import import_module

import pytest
from django.utils.module_loading import import_string

from labeling.models import CachedFigures
from workspace import moved
from workspace.errors import InputError
from workspace.jobs.actions import run_job_now
from workspace.jobs.registry import JOB_KINDS


def test_an_old_module_is_the_new_one():
    for old, new in moved.MODULES.items():
        assert import_module(old) is import_module(new)
        assert import_module(old).__spec__.name == new


def test_an_old_name_is_the_new_one():
    for old, new in moved.NAMES.items():
        assert import_string(old) is import_string(new)
    with pytest.raises(ImportError):
        import_string("labeling.review.survey.never_there")


def test_old_paths_import_before_django_is_set_up():
    program = "import sys; from labeling import values; print(values.encode(['b', 'a']), 'django' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "a,b False\n"


def test_released_job_kinds_have_handlers():
    released = [
        "agreement",
        "count",
        "erasure",
        "export",
        "import",
        "import-undo",
        "items.change",
        "report",
        "round.apply",
        "round.fill",
        "settle-after-publishing",
        "settle_again",
    ]
    assert set(released) <= set(JOB_KINDS)


@pytest.mark.parametrize("name", ["exports.cases.queries.COVERAGE", "labeling.revision.queries.FRESH_ITEMS"])
def test_a_released_job_row_finds_its_count(project, lead, name, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        run_job_now(lead, project, "count", "Counting", {"count": name})
    assert CachedFigures.objects.filter(project=project).exists()


def test_a_job_row_cannot_name_code_to_import(project, lead):
    with pytest.raises(InputError, match="no count named"):
        run_job_now(lead, project, "count", "Counting", {"count": "this.s"})
    assert "this" not in sys.modules
