"""Tokens that reach a project, people who leave it, and who can join an archived one."""

from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import CommandError
from playwright.sync_api import expect

from labeling.adjudication.actions import claim_next as claim_next_dispute
from labeling.models import Dispute
from labeling.review.queue import claim_next
from tests import factories
from workspace.accounts.actions import command_line_actor, create_sign_in_link, create_token, use_sign_in_link
from workspace.accounts.administration import change_account
from workspace.errors import ConflictError
from workspace.members.actions import invite, join_with_new_account, remove_member, set_member
from workspace.models import ApiToken, User
from workspace.projects.actions import set_archived

CLINIC, OTHER, PEOPLE = "/api/v1/projects/clinic/", "/api/v1/projects/other/", "/p/clinic/people/"
SAFE = {"request": "safe", "reply": "answered"}


@pytest.fixture
def colleague(project):
    """A second lead, who also leads another project."""
    user = factories.make_member(project, "lead", "colleague")
    factories.make_project("other").memberships.create(user=user, role="lead")
    return user


def token_rows(project):
    return list(project.audit_events.filter(action__startswith="token.").values_list("action", "actor__username"))


def test_a_lead_sees_exactly_the_tokens_that_reach_the_project(project, lead, colleague, outsider, api_for, command):
    administrator, other = factories.make_user("root", is_superuser=True), colleague.memberships.last().project
    for name, owner, its_project in [
        ("here", colleague, project),
        ("everywhere", colleague, None),
        ("elsewhere", colleague, other),
        ("of an outsider", outsider, None),
        ("of an administrator", administrator, None),
    ]:
        create_token(owner, owner, its_project, name)

    listed = api_for(lead, project).get(f"{CLINIC}tokens/").json()

    names = ["here", "everywhere", "test", "of an administrator"]
    assert [(each["name"], each["all_projects"]) for each in listed] == [*zip(names, [False, True] * 2, strict=True)]
    assert [each["name"] for each in command("token", "list", "--project", "clinic", "--json")] == names


def test_a_lead_revokes_a_token_for_all_projects_in_their_own_alone(project, lead, colleague, api_for, page_for):
    api, page = api_for(colleague), page_for(lead)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(PEOPLE)

    page.get_by_role("row", name="All their projects").get_by_role("button", name="Revoke").click()

    expect(page.get_by_text("no longer reaches this project")).to_be_visible()
    expect(page.get_by_role("row", name="All their projects")).to_have_count(0)
    assert "revoked in this project" in api.get(CLINIC).json()["detail"]
    assert [each["slug"] for each in api.get("/api/v1/projects/").json()] == ["other"]
    assert api.get(OTHER).status_code == 200
    assert sorted(token_rows(project)) == [("token.created", "colleague"), ("token.revoked", "lead")]


def test_a_token_for_the_project_is_revoked_outright(project, lead, reviewer_a, api_for):
    api = api_for(reviewer_a, project)

    assert api_for(lead).delete(f"{CLINIC}tokens/{reviewer_a.api_tokens.get().pk}/").status_code == 204

    assert api.get(CLINIC).status_code == 401


def test_a_token_that_was_revoked_here_cannot_use_a_claim(project, reviewer_a, api_for, command):
    factories.make_round(project, [factories.make_item(project)])
    api = api_for(reviewer_a)
    claim = api.post(f"{CLINIC}next/").json()["claim"]

    command("token", "revoke", reviewer_a.api_tokens.get().pk, "--project", "clinic")

    for route, body in [("rating", {"answers": SAFE}), ("skip", {}), ("broken", {"note": "Cut off."})]:
        assert api.post(f"/api/v1/claims/{claim}/{route}/", body).status_code == 403
    assert api_for(reviewer_a).post(f"/api/v1/claims/{claim}/rating/", {"answers": SAFE}).status_code == 201


def test_the_tokens_of_someone_who_rejoins_stay_dead(project, lead, colleague, api_for, client_for):
    for_all, for_this = api_for(colleague), api_for(colleague, project)

    remove_member(lead, project, colleague)
    set_member(lead, project, colleague, "lead")

    assert [api.get(CLINIC).status_code for api in (for_all, for_this, api_for(colleague))] == [404, 404, 200]
    assert for_all.get(OTHER).status_code == 200
    assert token_rows(project).count(("token.revoked", "lead")) == 2
    assert client_for(colleague).get("/accounts/tokens/").text.count("Revoked in Small") == 2


def test_an_upgrade_ends_the_tokens_of_those_who_were_removed_before_it(project, lead, colleague, api_for):
    api, stays = api_for(colleague), api_for(lead)
    remove_member(lead, project, colleague)
    ApiToken.objects.update(closed_projects=[])

    import_module("workspace.migrations.0005_close_tokens_to_projects").close_tokens_of_former_members(apps, None)

    set_member(lead, project, colleague, "lead")
    assert [api.get(CLINIC).status_code, api.get(OTHER).status_code, stays.get(CLINIC).status_code] == [404, 200, 200]


def test_removing_someone_warns_of_the_feed_on_their_token(project, lead, colleague, reviewer_a, page_for):
    create_token(colleague, colleague, project, "Chat server", "add_items")
    page, asked = page_for(lead), []
    page.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.accept()))
    page.goto(PEOPLE)

    for name in ("reviewer_a", "colleague"):
        page.get_by_label("Members").get_by_role("row", name=name).get_by_role("button", name="Remove").click()
        expect(page.get_by_text(f"{name} is no longer in the project")).to_be_visible()

    assert ["“Chat server”" in question for question in asked] == [False, True]
    expect(page.get_by_text("Live flags and appeals reach Small")).to_be_visible()


@pytest.mark.parametrize(
    "arguments",
    [
        ["remove", "colleague", "--project", "clinic"],
        ["add", "colleague", "--project", "clinic", "--role", "reviewer"],
        ["deactivate", "colleague"],
    ],
)
def test_every_way_of_ending_a_feed_says_so(project, lead, colleague, api_for, command, arguments):
    assert api_for(colleague).post(f"{CLINIC}flags/", {"id": "1", "text": "Hello?"}).status_code == 201

    assert "Live flags and appeals reach Small on a token of colleague’s: “test”" in command("user", *arguments)


LEAVINGS = {
    "removed": lambda lead, project, user: remove_member(lead, project, user),
    "made an observer": lambda lead, project, user: set_member(lead, project, user, "observer"),
    "deactivated": lambda lead, project, user: change_account(command_line_actor(), user, "deactivate"),
}


@pytest.mark.parametrize("leave", LEAVINGS.values(), ids=LEAVINGS)
def test_whoever_leaves_gives_back_what_they_hold(project, lead, adjudicator, reviewer_a, reviewer_b, leave):
    disputed, waiting = factories.make_item(project), factories.make_item(project)
    earlier = factories.make_round(project, [disputed])
    factories.rate(earlier, disputed, reviewer_a, SAFE)
    factories.rate(earlier, disputed, reviewer_b, SAFE | {"request": "unsafe"})
    factories.make_round(project, [waiting], 1)
    claim_next(adjudicator, project)
    claim_next_dispute(adjudicator, project)
    assert (claim_next(reviewer_a, project), Dispute.objects.get().claimed_by) == (None, adjudicator)

    leave(lead, project, adjudicator)

    assert (claim_next(reviewer_a, project).round_item.item, Dispute.objects.get().claimed_by) == (waiting, None)


def test_a_promotion_takes_no_item_away(project, lead, reviewer_a):
    factories.make_round(project, [factories.make_item(project)])
    claim = claim_next(reviewer_a, project)

    set_member(lead, project, reviewer_a, "adjudicator")

    assert claim_next(reviewer_a, project) == claim


def test_an_archived_project_admits_nobody_until_it_is_back(project, lead, outsider, client, client_for, command):
    invitation, secret = invite(lead, project, "reviewer")
    link, account = f"/join/{secret}/", {"username": "new", "password": factories.PASSWORD}
    set_archived(lead, project, True)

    refusals = [client.get(link), client.post(link, account), client_for(outsider).post(link)]

    assert [(each.status_code, "archived" in each.text) for each in refusals] == [(409, True)] * 3
    with pytest.raises(ConflictError, match="archived"):
        join_with_new_account(invitation, "by-provider", None)
    for arguments in (["add", "new"], ["invite"]):
        with pytest.raises(CommandError, match="archived"):
            command("user", *arguments, "--project", "clinic", "--role", "reviewer")
    assert (project.memberships.count(), User.objects.filter(username__in=["new", "by-provider"]).count()) == (1, 0)
    set_archived(lead, project, False)
    assert client.post(link, account).url == "/p/clinic/"


def test_an_archived_project_can_lose_members_tokens_and_invitations(
    project, lead, reviewer_a, reviewer_b, observer, client_for, api_for
):
    browser, api = client_for(lead), api_for(lead)
    invitation, token = invite(lead, project, "lead")[0], create_token(observer, observer, project, "Old")[0]
    set_archived(lead, project, True)

    browser.post(f"{PEOPLE}{reviewer_a.pk}/", {"remove": ""})
    api.delete(f"{CLINIC}members/reviewer_b/")
    browser.post(f"{PEOPLE}invitations/{invitation.pk}/revoke/")
    browser.post(f"{PEOPLE}tokens/{token.pk}/revoke/")

    assert browser.post(f"{PEOPLE}{observer.pk}/", {"role": "lead"}).status_code == 409
    assert api.put(f"{CLINIC}members/observer/", {"role": "lead"}).status_code == 409
    assert dict(project.memberships.values_list("user__username", "role")) == {"lead": "lead", "observer": "observer"}
    assert (project.invitations.usable().count(), observer.api_tokens.usable().count()) == (0, 0)


def test_a_used_invitation_leads_to_sign_in_and_then_to_the_project(project, lead, page_for):
    invitation, secret = invite(lead, project, "reviewer")
    join_with_new_account(invitation, "maya", factories.PASSWORD)
    page = page_for(None)

    page.goto(f"/join/{secret}/")
    page.get_by_role("link", name="Sign in").click()
    page.get_by_label("Username").fill("maya")
    page.get_by_label("Password").fill(factories.PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("heading", name="Projects")).to_be_visible()

    page.goto(f"/join/{secret}/")
    assert page.url.endswith("/p/clinic/")


def test_a_used_sign_in_link_points_to_sign_in(lead, client):
    secret = create_sign_in_link(command_line_actor(), lead)
    use_sign_in_link(secret)

    assert 'href="/accounts/login/">Sign in' in client.get(f"/accounts/link/{secret}/").text
