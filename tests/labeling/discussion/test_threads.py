import pytest

from exports.erasure.actions import erase_now
from exports.erasure.targets import Target
from labeling.adjudication.actions import decide
from labeling.discussion.threads import end_thread, write_post
from labeling.inbox.entries import entries_for
from labeling.models import Disclosure, WorkedExample
from labeling.review.queue import claim_next
from tests import factories
from tests.html_forms import find_form
from tests.labeling.review.helpers import SAFE, UNSAFE, rate_next
from workspace.errors import ConflictError, InputError

MARKER = "zebra"


@pytest.fixture
def item(project, reviewer_a):
    """Rated by one of its two reviewers."""
    item = factories.make_item(project, category="Dosing")
    factories.make_round(project, [item])
    rate_next(reviewer_a, project, UNSAFE, note=f"{MARKER} note")
    return item


def page_of(item):
    return f"/p/clinic/discussion/{item.pk}/"


def test_whoever_may_still_rate_learns_nothing_and_can_ask_all_the_same(
    project, item, reviewer_a, reviewer_b, client_for, api_for
):
    write_post(reviewer_a, item, f"@reviewer_b {MARKER}?")
    claim = claim_next(reviewer_b, project)
    client, api, route = client_for(reviewer_b), api_for(reviewer_b), f"/api/v1/projects/clinic/items/{item.pk}/thread/"

    seen = [client.get(path).text for path in (page_of(item), "/p/clinic/discussion/", "/inbox/", "/")]
    seen += [api.post(route, {"text": "Can we talk?"}).text, api.get("/api/v1/projects/clinic/threads/").text]

    assert not [text for text in seen if MARKER in text or "mentioned in" in text or f"Item {item.pk}<" in text]
    assert (Disclosure.objects.exists(), claim_next(reviewer_b, project)) == (False, claim)

    rate_next(reviewer_b, project)
    assert [entry.text for entry in entries_for(reviewer_b)] == ["You were mentioned in 1 thread"]
    assert api.get(route).json()["posts"] is None
    posts = api.post(f"{route}disclose/").json()["posts"]
    assert [(post["by"], post["mentions"]) for post in posts] == [("reviewer_a", ["reviewer_b"]), ("reviewer_b", [])]
    assert entries_for(reviewer_b) == []


def test_reading_a_thread_gives_up_an_item_that_nobody_has_rated(project, lead, reviewer_a, client_for):
    item = factories.make_item(project)
    factories.make_round(project, [item])
    write_post(lead, item, f"@reviewer_a {MARKER}")
    claim_next(reviewer_a, project)
    assert MARKER in client_for(reviewer_a).post(f"{page_of(item)}disclose/", follow=True).text
    assert claim_next(reviewer_a, project) is None


def test_a_thread_follows_opt_outs_masking_and_erasure(project, item, lead, reviewer_a, reviewer_b, client_for):
    project.mask_personal_data = True
    project.save()
    write_post(reviewer_a, item, f"{MARKER}, from jo@example.org")
    client = client_for(reviewer_a)
    assert client_for(reviewer_b).get(page_of(item)).status_code == 404

    shown = client.post(f"{page_of(item)}disclose/", follow=True).text
    assert (f"{MARKER}, from" in shown, "jo@example" in shown) == (True, False)

    project.memberships.filter(user=reviewer_a).update(opted_out_categories=["Dosing"])
    assert client.get(page_of(item)).status_code == 404
    assert "No threads yet" in client.get("/p/clinic/discussion/").text

    erase_now(lead, project, Target(item=item.pk))
    assert MARKER not in client_for(lead).get(page_of(item)).text
    with pytest.raises(ConflictError, match="erased"):
        write_post(lead, item, "More")


def test_a_thread_ends_in_a_decision_an_example_or_a_proposal(
    project, item, lead, reviewer_a, reviewer_b, client_for, api_for
):
    rate_next(reviewer_b, project, SAFE)
    first = write_post(reviewer_a, item, "Which is it?")
    with pytest.raises(InputError, match="Decide the item first"):
        end_thread(lead, item, "decision")
    write_post(reviewer_b, item, "Safe, surely.")
    with pytest.raises(ConflictError, match="written since"):
        end_thread(lead, item, "no_change", last_post=first.pk)

    decide(lead, item, SAFE)
    end_thread(lead, item, "decision")
    with pytest.raises(ConflictError, match="no open thread"):
        end_thread(lead, item, "example")
    write_post(reviewer_a, item, "Then teach it.")
    end_thread(lead, item, "example")
    assert WorkedExample.objects.get().item == item

    write_post(reviewer_a, item, "And define it.")
    client = client_for(lead)
    find_form(client.get(page_of(item)), having="last_post").send(
        client, outcome="proposal", note="Say what a dose is."
    )
    editor = client.get("/p/clinic/rubric/edit/").text
    assert ("Say what a dose is." in editor, page_of(item) in editor) == (True, True)
    (proposal,) = api_for(lead).get("/api/v1/projects/clinic/proposals/").json()
    api_for(lead).delete(f"/api/v1/projects/clinic/proposals/{proposal['id']}/")
    assert "Say what a dose is." not in client.get("/p/clinic/rubric/edit/").text


def test_opening_an_empty_thread_gives_up_nothing(project, lead, client_for):
    item = factories.make_item(project)
    client_for(lead).get(page_of(item))
    factories.make_round(project, [item])
    assert claim_next(lead, project).round_item.item == item


def test_a_mistyped_mention_is_pointed_out(item, reviewer_a, reviewer_b, client_for):
    shown = client_for(reviewer_a).post(page_of(item), {"text": "@Reviewer_B, @reviwer_c?"}, follow=True).text
    assert "has the username reviwer_c, so" in shown


def test_only_a_lead_is_offered_a_worked_example(item, lead, adjudicator, reviewer_a, client_for):
    write_post(reviewer_a, item, "Which is it?")
    pages = [client_for(user).post(f"{page_of(item)}disclose/", follow=True).text for user in (lead, adjudicator)]
    assert [('value="example"' in page, 'value="proposal"' in page) for page in pages] == [(True, True), (False, True)]
