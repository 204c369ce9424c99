"""Whoever ends a live feed is told beforehand, in a script and at a terminal as on a page."""

import pytest
from django.core.management import CommandError

from tests import factories
from workspace.accounts.actions import create_token
from workspace.accounts.tokens import feed_warning

MEMBERS = "/api/v1/projects/clinic/members/"
ENDINGS = [
    ["remove", "sender", "--project", "clinic"],
    ["add", "sender", "--project", "clinic", "--role", "reviewer"],
    ["deactivate", "sender"],
]


@pytest.fixture
def sender(project, lead):
    user = factories.make_member(project, "lead", "sender")
    create_token(user, user, project, "Chat server", "add_items")
    return user


def test_the_api_names_a_feed_before_and_when_it_ends(sender, lead, reviewer_a, api_for):
    api = api_for(lead)

    assert [each["username"] for each in api.get(MEMBERS).json() if each["feed_warning"]] == ["sender"]
    assert api.delete(f"{MEMBERS}reviewer_a/").status_code == 204
    assert "“Chat server”" in api.delete(f"{MEMBERS}sender/").json()["warning"]


def test_the_api_warns_when_a_new_role_ends_a_feed(sender, lead, api_for):
    api = api_for(lead)

    assert api.put(f"{MEMBERS}sender/", {"role": "lead"}).json()["warning"] is None
    assert "“Chat server”" in api.put(f"{MEMBERS}sender/", {"role": "reviewer"}).json()["warning"]


@pytest.mark.parametrize("arguments", ENDINGS)
def test_at_a_terminal_a_command_asks_first(project, sender, command, monkeypatch, arguments):
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("sys.stdin.readline", lambda: "\n")
    with pytest.raises(CommandError, match="Nothing was changed"):
        command("user", *arguments)
    assert feed_warning(project, sender)

    monkeypatch.setattr("sys.stdin.readline", lambda: "y\n")
    command("user", *arguments)
    assert not feed_warning(project, sender)


def test_a_command_asks_nothing_with_yes_or_if_the_feed_goes_on(project, sender, command, monkeypatch):
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)

    command("user", "add", "sender", "--project", "clinic", "--role", "lead")
    command("user", *ENDINGS[0], "--yes")

    assert not feed_warning(project, sender)
