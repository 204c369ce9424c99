from datetime import timedelta

import pytest
from django.utils import timezone

from tests.factories import PASSWORD, make_item, make_member, make_round, rate
from workspace.errors import ConflictError
from workspace.members.actions import invite, remove_member, set_member
from workspace.models import AuditEvent, Invitation, User


def roles(project):
    return dict(project.memberships.values_list("user__username", "role"))


def test_an_invitation_link_makes_one_account_with_its_role(project, lead, client_for, client):
    link = client_for(lead).post("/p/clinic/people/", {"role": "adjudicator", "label": "Second reader"}).context["link"]
    assert link.rsplit("/", 2)[1] not in Invitation.objects.get().secret_hash

    joined = client.post(link, {"username": "second", "password": PASSWORD})
    assert (joined.url, roles(project)["second"]) == ("/p/clinic/", "adjudicator")
    assert client.get("/p/clinic/").status_code == 200
    assert AuditEvent.objects.filter(action="invitation.accepted", actor__username="second").count() == 1

    client.logout()
    assert client.post(link, {"username": "third", "password": PASSWORD}).status_code == 400
    assert not User.objects.filter(username="third").exists()


@pytest.mark.parametrize(
    ("username", "password", "field"),
    [("LEAD", PASSWORD, "username"), ("two words", PASSWORD, "username"), ("new", "short", "password")],
)
def test_a_refused_account_leaves_the_invitation_usable(project, lead, client, username, password, field):
    secret = invite(lead, project, "reviewer")[1]
    response = client.post(f"/join/{secret}/", {"username": username, "password": password})
    assert (response.status_code, list(response.context["form"].errors)) == (422, [field])
    assert Invitation.objects.usable().count() == 1


def test_someone_with_an_account_joins_without_a_new_one(project, lead, outsider, client_for):
    client_for(outsider).post(f"/join/{invite(lead, project, 'observer')[1]}/")
    assert roles(project)["outsider"] == "observer"


def test_a_lead_who_tries_their_own_link_keeps_their_role_and_the_link(project, lead, client_for):
    assert client_for(lead).post(f"/join/{invite(lead, project, 'observer')[1]}/").status_code == 409
    assert (roles(project), Invitation.objects.usable().count()) == ({"lead": "lead"}, 1)


def test_expired_and_revoked_links_do_not_work(project, lead, client_for, client):
    (expired, first), (revoked, second) = invite(lead, project, "reviewer"), invite(lead, project, "reviewer")
    Invitation.objects.filter(pk=expired.pk).update(expires_at=timezone.now() - timedelta(seconds=1))
    client_for(lead).post(f"/p/clinic/people/invitations/{revoked.pk}/revoke/")
    assert [client.get(f"/join/{secret}/").status_code for secret in (first, second)] == [400, 400]


def test_the_last_lead_cannot_leave(project, lead):
    with pytest.raises(ConflictError, match="only lead"):
        set_member(lead, project, lead, "reviewer")
    with pytest.raises(ConflictError, match="only lead"):
        remove_member(lead, project, lead)


def test_a_removed_leads_invitations_stop_working(project, lead):
    leaving = make_member(project, "lead")
    invite(leaving, project, "lead")
    remove_member(lead, project, leaving)
    assert not Invitation.objects.usable().exists()


def test_a_removed_reviewer_loses_access_and_their_ratings_stay(project, lead, reviewer_a, client_for):
    item = make_item(project)
    rate(make_round(project, [item]), item, reviewer_a, {"request": "safe", "reply": "answered"})
    client_for(lead).post(f"/p/clinic/people/{reviewer_a.pk}/", {"remove": ""})
    assert (client_for(reviewer_a).get("/p/clinic/").status_code, reviewer_a.ratings.count()) == (404, 1)


def test_members_are_managed_through_the_api(project, lead, reviewer_a, api_for, client):
    api = api_for(lead)
    assert api.put("/api/v1/projects/clinic/members/reviewer_a/", {"role": "observer"}).status_code == 200
    assert [member["role"] for member in api.get("/api/v1/projects/clinic/members/").json()] == ["lead", "observer"]
    assert api.delete("/api/v1/projects/clinic/members/reviewer_a/").status_code == 204
    url = api.post("/api/v1/projects/clinic/invitations/", {"role": "reviewer"}).json()["url"]
    assert (roles(project), client.get(url).status_code) == ({"lead": "lead"}, 200)


def test_user_add_prints_a_token_that_works_in_that_project(project, command, client):
    token = command("user", "add", "script", "--project", "clinic", "--role", "lead", "--token", "--json")["token"]
    response = client.get("/api/v1/projects/clinic/members/", headers={"Authorization": f"Bearer {token}"})
    assert response.json() == [{"username": "script", "name": "script", "role": "lead", "feed_warning": None}]
