import pytest

from labeling.judges.actions import add_judge
from labeling.judges.endpoints import add_endpoint
from tests import factories
from tests.mock_judge import MockJudge
from workspace.accounts.actions import command_line_actor


@pytest.fixture
def project(db):
    return factories.make_project(rubric=factories.FULL_RUBRIC)


@pytest.fixture
def mock(monkeypatch):
    monkeypatch.setattr("labeling.judges.connection.FIRST_PAUSE", 0.01)
    with MockJudge() as server:
        yield server


@pytest.fixture
def endpoint(db, mock):
    return add_endpoint(command_line_actor(), "local", mock.url, key="sk-stored-key")


@pytest.fixture
def judge(project, lead, endpoint):
    return add_judge(lead, project, "small", endpoint, "small-model", ["reply"])


@pytest.fixture
def run(command, judge):
    return lambda *arguments: command("judge", "run", "clinic", "small", *arguments, "--json")
