import pickle
import re
import threading
import time
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError, connection
from django.test import Client
from django.utils import timezone
from playwright.sync_api import expect

from exports.erasure.actions import Target, erase_now
from labeling.projects import views as project_views
from rubrics.editor.actions import save_draft
from tests import factories
from tests.labeling.revision.revising import edited
from workspace.audit.actions import audit
from workspace.models import CacheEntry, Project
from workspace.projects.actions import set_archived
from workspace.web import once

PEOPLE = "/p/clinic/people/"
NEW_PROJECT = {"name": "Triage", "rubric": "refusal", "purpose": "both"}


def shown(client, path):
    """The hidden field that the page's forms send."""
    return {"csrfmiddlewaretoken": re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', client.get(path).text)[1]}


def link_in(response):
    return re.search(r"/join/([\w-]+)/", response.text)[1]


@pytest.fixture
def client(lead, client_for):
    return client_for(lead)


def test_a_reload_shows_the_same_link_which_the_database_does_not_hold(project, client):
    form = shown(client, PEOPLE) | {"role": "reviewer"}

    first, second = client.post(PEOPLE, form), client.post(PEOPLE, form)

    assert link_in(first) == link_in(second)
    assert project.invitations.count() == 1
    assert "no-store" in second["Cache-Control"]
    stored = [str(pickle.loads(b64decode(entry.value))) for entry in CacheEntry.objects.all()]
    assert stored
    assert not [value for value in stored if link_in(first) in value]


def test_the_same_form_from_a_newly_shown_page_is_a_new_wish(project, client):
    for _ in range(2):
        client.post(PEOPLE, shown(client, PEOPLE) | {"role": "reviewer"})

    assert project.invitations.count() == 2


def test_a_late_repeat_says_so_and_shows_no_secret(project, client, monkeypatch):
    form = shown(client, PEOPLE) | {"role": "reviewer"}
    secret = link_in(client.post(PEOPLE, form))
    monkeypatch.setattr(once, "SAME_ANSWER_SECONDS", -1)

    page = client.post(PEOPLE, form, headers={"Referer": f"http://testserver{PEOPLE}"}, follow=True)

    assert page.redirect_chain == [(PEOPLE, 302)]
    assert once.SENT_BEFORE in page.text
    assert secret not in page.text
    assert project.invitations.count() == 1


def test_after_signing_out_a_repeat_shows_nothing(client):
    form = shown(client, PEOPLE) | {"role": "reviewer"}
    client.post(PEOPLE, form)
    cookie = client.cookies["doubleread_session"].value
    client.logout()
    client.cookies["doubleread_session"] = cookie

    assert client.post(PEOPLE, form)["Location"].startswith("/accounts/login/")


@pytest.mark.parametrize("first_answer_arrived", [True, False])
def test_the_message_is_shown_once(client, reviewer_a, first_answer_arrived):
    form, path = shown(client, PEOPLE) | {"remove": ""}, f"{PEOPLE}{reviewer_a.pk}/"
    client.post(path, form)
    if not first_answer_arrived:
        del client.cookies["messages"]

    assert client.post(path, form, follow=True).text.count("is no longer in the project") == 1


def test_a_refused_form_can_be_sent_again(project, lead, client):
    form, came_from = shown(client, PEOPLE) | {"role": "reviewer"}, {"Referer": f"http://testserver{PEOPLE}"}
    set_archived(lead, project, True)
    assert client.post(PEOPLE, form, headers=came_from).status_code == 302
    set_archived(lead, project, False)

    client.post(PEOPLE, form, headers=came_from)

    assert project.invitations.count() == 1


def test_one_page_can_do_something_undo_it_and_do_it_again(project, client):
    round = factories.make_round(project, [factories.make_item(project)])
    form = shown(client, f"/p/clinic/rounds/{round.pk}/")

    for move, state in [("pause", "paused"), ("resume", "open"), ("pause", "paused")]:
        client.post(f"/p/clinic/rounds/{round.pk}/{move}/", form)
        round.refresh_from_db()
        assert round.state == state


def test_a_file_with_the_same_name_and_other_content_is_no_repeat(client):
    form = shown(client, "/projects/new/") | NEW_PROJECT

    for name in ("First", "First", "Other"):
        upload = SimpleUploadedFile("rubric.yaml", factories.SMALL_RUBRIC.replace("Small", name).encode())
        client.post("/projects/new/", form | {"rubric_file": upload})

    assert Project.objects.filter(name="Triage").count() == 2


def test_a_write_counts_as_one_also_when_postgresql_runs_it_by_name(project, lead):
    writes = once._Writes()

    with connection.execute_wrapper(writes):
        audit(lead, "item.viewed", project)

    assert writes.seen


def test_a_full_disk_is_still_explained(client, monkeypatch):
    def fail(*arguments, **options):
        raise OperationalError("database or disk is full")

    form = shown(client, "/projects/new/") | NEW_PROJECT
    monkeypatch.setattr(once.cache, "add", fail)
    monkeypatch.setattr(project_views, "create_project", fail)

    assert "The disk is full" in client.post("/projects/new/", form).text


@pytest.fixture
def slow_creation(monkeypatch):
    """Set once a project is being created."""
    started, create = threading.Event(), project_views.create_project

    def slowly(*arguments, **options):
        started.set()
        time.sleep(0.5)
        return create(*arguments, **options)

    monkeypatch.setattr(project_views, "create_project", slowly)
    return started


@pytest.mark.parametrize(("patience", "statuses"), [(30, [302] * 4), (0, [302, 409, 409, 409])])
def test_repeats_that_arrive_while_the_first_is_running_wait_for_it(
    transactional_db, client, slow_creation, monkeypatch, patience, statuses
):
    monkeypatch.setattr(once, "PATIENCE_SECONDS", patience)
    form = shown(client, "/projects/new/") | NEW_PROJECT

    def send(_):
        own = Client()
        own.cookies.update(client.cookies)
        try:
            return own.post("/projects/new/", form).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(send, range(4))) == statuses
    assert Project.objects.filter(name="Triage").count() == 1


@pytest.mark.parametrize("with_scripts", [True, False])
def test_a_double_click_creates_one_project(lead, page_for, slow_creation, with_scripts):
    page = page_for(lead)
    if not with_scripts:
        page.route("**/app.js", lambda route: route.fulfill(body=""))
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request))
    page.goto("/projects/new/")
    page.get_by_label("Name").fill("Triage")

    page.get_by_role("button", name="Create the project").evaluate(
        "button => { button.click(); setTimeout(() => button.click(), 150); }"
    )

    expect(page.locator(".topbar-project")).to_have_text("Triage")
    assert len(sent) == (1 if with_scripts else 2)
    assert Project.objects.filter(name="Triage").count() == 1


def test_a_double_click_starts_one_trial(project, lead, reviewer_a, page_for):
    for _ in range(60):
        factories.make_item(project)
    save_draft(lead, project, edited(project, {"": {"guidance": "Read it twice."}}), started_from=edited(project))
    page = page_for(lead)
    page.goto("/p/clinic/rubric/trials/")

    page.get_by_role("button", name="Start the trial").dblclick()

    expect(page.get_by_role("button", name="End the trial")).to_be_visible()
    assert project.audit_events.filter(action="trial.started").count() == 1


def test_a_reload_makes_no_second_token(lead, page_for):
    page = page_for(lead)
    page.goto("/accounts/tokens/")
    page.get_by_label("What is it for?").fill("Nightly run")
    page.get_by_role("button", name="Make a token").click()
    secret = page.get_by_label("New token").input_value()

    page.reload()

    expect(page.get_by_label("New token")).to_have_value(secret)
    assert lead.api_tokens.count() == 1


def test_an_erasure_takes_the_stored_pages_with_it_and_the_form_stays_sent(project, lead, client):
    form = shown(client, PEOPLE) | {"role": "reviewer"}
    client.post(PEOPLE, form)

    erase_now(lead, project, Target(item=factories.make_item(project).pk))

    assert max(len(entry.value) for entry in CacheEntry.objects.all()) < 1000
    assert once.SENT_BEFORE in client.post(PEOPLE, form, follow=True).text
    assert project.invitations.count() == 1


def test_a_page_is_deleted_once_it_will_not_be_shown_again(project, client, monkeypatch):
    client.post(PEOPLE, shown(client, PEOPLE) | {"role": "reviewer"})
    later = timezone.now() + timedelta(minutes=2)
    monkeypatch.setattr(timezone, "now", lambda: later)

    once.drop_pages(only_expired=True)

    assert max(len(entry.value) for entry in CacheEntry.objects.all()) < 1000
