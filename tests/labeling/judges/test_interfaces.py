import io
import re

import pytest
from django.core.exceptions import PermissionDenied
from django.core.management import CommandError

from labeling.judges.endpoints import add_endpoint
from labeling.models import Endpoint, ModelLabel
from rubrics.editor.actions import save_draft
from tests.factories import give_final, make_item, make_user
from tests.html_forms import find_form
from tests.labeling.revision.revising import NEW_PARTIAL, edited
from workspace.models import AuditEvent

JUDGES = "/api/v1/projects/clinic/judges/"


def test_a_key_is_stored_encrypted_or_named_and_never_shown(
    project, lead, mock, command, monkeypatch, client_for, api_for
):
    with pytest.raises(PermissionDenied):
        add_endpoint(lead, "local", mock.url)
    monkeypatch.setattr("sys.stdin", io.StringIO("sk-typed\n"))
    shown = [command("endpoint", "add", "local", "--url", f"{mock.url}/", "--ask-key"), command("endpoint", "list")]
    command("judge", "add", "clinic", "small", "--endpoint", "local", "--model", "m", "--question", "reply")
    make_item(project)
    command("judge", "run", "clinic", "small")
    admin = make_user(is_superuser=True)
    shown += [client_for(admin).get(path).text for path in ("/endpoints/", "/endpoints/local/")]
    shown += [api_for(admin).get("/api/v1/endpoints/").text, [*Endpoint.objects.values(), *AuditEvent.objects.values()]]
    assert "sk-typed" not in str(shown)

    command("endpoint", "key", "local", "--key-env", "JUDGE_KEY")
    make_item(project)
    with pytest.raises(CommandError, match="JUDGE_KEY, which is not set"):
        command("judge", "run", "clinic", "small")
    monkeypatch.setenv("JUDGE_KEY", "sk-named")
    command("judge", "run", "clinic", "small")
    assert [asked.headers["authorization"] for asked in mock.asked] == ["Bearer sk-typed", "Bearer sk-named"]
    assert "which is not set" in command("judge", "runs", "clinic", "small")


def test_a_key_under_another_secret_key_says_so(project, run, settings):
    make_item(project)
    settings.SECRET_KEY = "another"
    with pytest.raises(CommandError, match="secret key has changed"):
        run()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda url: {"url": url.removeprefix("http://")}, "starts with https://"),
        (lambda url: {"url": url.replace("/v1", "999999/v1")}, "starts with https://"),
        (lambda url: {"url": url.replace("//", "//me:secret@")}, "cannot hold a password"),
        (lambda url: {"url": url.removesuffix("/v1")}, "up to its version"),
        (lambda url: {"url": f"{url}/chat/completions"}, "up to its version"),
        (lambda url: {"name": "a/b"}, "A name is"),
        (lambda url: {"name": "local"}, "already an endpoint"),
        (lambda url: {"key_env": "sk-secret"}, "not the key"),
        (lambda url: {"key": "secret", "key_env": "KEY"}, "not both"),
        (lambda url: {"key": "Bearer secret"}, "holds a space"),
        (lambda url: {"timeout": 0}, "time limit"),
    ],
)
def test_a_bad_endpoint_is_refused_with_its_cause(endpoint, api_for, change, message):
    body = {"name": "new", "url": endpoint.url} | change(endpoint.url)
    reply = api_for(make_user(is_superuser=True)).post("/api/v1/endpoints/", body, format="json")
    assert message in reply.text
    assert "secret" not in reply.text
    assert Endpoint.objects.count() == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("judge add clinic small --endpoint local --model m", "already has a judge"),
        ("judge add clinic new --endpoint other --model m", "Endpoints: local"),
        ("judge add clinic new --endpoint local --model m --question tone", "cannot answer 'tone'"),
        ("judge set clinic small --concurrency 0", "from 1 to 64"),
        ("judge run clinic other", "Judges: small"),
        ("judge run clinic small --limit 0", "at least 1"),
        ("judge run clinic small --max-tokens 0", "The cap is"),
        ("judge try-draft clinic small --size 0", "1 to 1,000"),
        ("endpoint remove local", "uses it"),
    ],
)
def test_commands_refuse_what_makes_no_sense(judge, command, arguments, message):
    with pytest.raises(CommandError, match=message):
        command(*arguments.split())


def test_commands_change_and_remove(project, run, command):
    make_item(project)
    run()
    changed = command("judge", "set", "clinic", "small", "--no-mask", "--keep-up", "--daily-tokens", 0, "--json")
    assert (changed["masks"], changed["keeps_up"], changed["daily_tokens"], changed["answered"]) == (
        False,
        True,
        None,
        1,
    )
    command("judge", "remove", "clinic", "small", "--with-labels")
    command("endpoint", "remove", "local")
    assert (ModelLabel.objects.count(), command("endpoint", "list", "--json")) == (0, [])


def test_the_whole_way_by_rest(project, lead, mock, api_for, run_jobs):
    admin, api = api_for(make_user(is_superuser=True)), api_for(lead)
    give_final(make_item(project), {"request": "safe", "reply": "answered", "findings": []})
    assert admin.post("/api/v1/endpoints/", {"name": "local", "url": mock.url}).status_code == 201
    assert admin.put("/api/v1/endpoints/local/", {"key": "sk-new"}).json()["has_stored_key"]
    api.post(JUDGES, {"name": "small", "endpoint": "local", "model": "m", "concurrency": 2}, format="json")
    assert api.post(f"{JUDGES}small/runs/", {"dry_run": True}, format="json").json()["items"] == 1
    started = api.post(f"{JUDGES}small/runs/", {}, format="json")
    assert api.patch(f"{JUDGES}small/", {"masks": False}, format="json").status_code == 409
    assert (started.status_code, api.delete(f"{JUDGES}small/").status_code) == (202, 409)
    run_jobs()
    save_draft(lead, project, edited(project, NEW_PARTIAL), started_from=edited(project))
    tried = api.post(f"{JUDGES}small/try-draft/", {}, format="json").json()
    run_jobs()

    assert api.get(f"{JUDGES}small/runs/{tried['id']}/").json()["draft"]["compared"] == 1
    assert [run["answered"] for run in api.get(f"{JUDGES}small/runs/").json()] == [1, 1]
    [judge] = api.get(JUDGES).json()["judges"]
    assert (judge["answered"], judge["masks"], judge["concurrency"]) == (1, True, 2)
    row = api.get("/api/v1/projects/clinic/model-labels/").json()["model_labels"][0]
    assert (row["judge_model"], row["stale"]) == ("m", False)
    assert [api.delete(f"{JUDGES}small/").status_code, admin.delete("/api/v1/endpoints/local/").status_code] == [
        204,
        204,
    ]
    assert ModelLabel.objects.count() == 3


def test_an_old_page_sends_no_more_than_it_showed(project, lead, judge, client_for):
    make_item(project)
    client = client_for(lead)
    form = find_form(client.get("/p/clinic/judges/small/run/"), "judge-start")
    make_item(project)

    again = form.send(client)

    assert (again.status_code, judge.runs.count()) == (422, 0)
    assert re.search(r"Items</dt><dd>2<.*has changed since", again.text, re.DOTALL)
    find_form(again, "judge-start").send(client)
    assert len(judge.runs.get().item_ids) == 2


def test_the_prompt_and_the_policy_download(lead, judge, client_for):
    for path, words in (("small/prompt.md", '"answers"'), ("~policy/?download", "# Policy")):
        reply = client_for(lead).get(f"/p/clinic/judges/{path}")
        assert (words in reply.text, reply["Content-Disposition"].startswith("attachment")) == (True, True)
