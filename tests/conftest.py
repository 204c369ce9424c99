import gc
import io
import json

import pytest
from django.core.management import call_command
from django.test import Client
from rest_framework.test import APIClient

from tests import factories
from workspace.accounts.actions import create_token
from workspace.db.caches import local_cache
from workspace.jobs.runner import run_job
from workspace.models import Job

pytest_plugins = ["tests.chromium", "tests.installs"]


def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("django_db") or {"db", "transactional_db", "new_install"} & {*item.fixturenames}:
            item.add_marker(pytest.mark.database)


def pytest_collection_finish():
    """The collector would otherwise walk every library that the tests import, thousands of times."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock():
        call_command("migrate", fake=True, verbosity=0)


@pytest.fixture(autouse=True)
def _own_files_and_cache(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"
    local_cache.clear()


@pytest.fixture
def project(db):
    return factories.make_project()


def _member(role, username):
    @pytest.fixture(name=username)
    def fixture(project):
        return factories.make_member(project, role, username)

    return fixture


# The standing cast.
lead = _member("lead", "lead")
adjudicator = _member("adjudicator", "adjudicator")
reviewer_a = _member("reviewer", "reviewer_a")
reviewer_b = _member("reviewer", "reviewer_b")
observer = _member("observer", "observer")


@pytest.fixture
def outsider(db):
    return factories.make_user("outsider")


@pytest.fixture
def client_for(db):
    """client_for(user) is a signed-in Django test client."""

    def build(user):
        client = Client()
        client.force_login(user, backend="allauth.account.auth_backends.AuthenticationBackend")
        return client

    return build


@pytest.fixture
def api_for(db):
    """api_for(user) is a REST client with that user's token."""

    def build(user, project=None, scope="full"):
        client = APIClient()
        client.credentials(HTTP_AUTHORIZATION=f"Bearer {create_token(user, user, project, 'test', scope)[1]}")
        return client

    return build


@pytest.fixture
def command(db, monkeypatch):
    """command("round", "open", ...) returns standard output, parsed if `--json` is given. Errors are CommandError."""
    monkeypatch.setattr("workspace.terminal.commands.prepare_database", lambda: None)

    def run(*arguments):
        output = io.StringIO()
        call_command(*map(str, arguments), stdout=output)
        return json.loads(output.getvalue()) if "--json" in arguments else output.getvalue()

    return run


@pytest.fixture
def run_jobs(db):
    """Runs the queued jobs. Tests that commit for real need no such call: there, Celery runs them at once."""

    def run():
        while job := Job.objects.filter(state=Job.State.QUEUED).order_by("pk").first():
            run_job(job.pk)

    return run
