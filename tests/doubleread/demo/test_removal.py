import json

import pytest
from django.apps import apps
from django.core.management.base import CommandError

from exports.datasets.actions import export_now
from exports.datasets.options import Options
from labeling.items import text_index
from labeling.models import Item, Rating
from tests import factories
from workspace.models import Membership, Project, User


def rows_of(project):
    models = [model for model in apps.get_models() if any(field.name == "project" for field in model._meta.fields)]
    return {model.__name__: model._base_manager.filter(project=project).count() for model in models}


@pytest.fixture
def chats(command, settings, tmp_path):
    settings.DOUBLEREAD_HOME = tmp_path
    command("demo", "--no-serve")
    (path := tmp_path / "chats.jsonl").write_text(json.dumps({"messages": [{"role": "user", "content": "Real."}]}))
    return path


def test_real_data_is_warned_of_the_demo_and_outlives_it(chats, command, client_for, capsys, settings):
    lead = User.objects.get(username="demo-lead")
    client = client_for(lead)
    assert "This is a demo project" in client.get("/p/clinic/imports/").text
    assert "also holds the demo" in client.get("/projects/new/").text
    assert "This is a demo project" in command("import", "clinic", chats, "--json")["files"][0]["notes"][0]
    command("project", "create", "real", "--rubric", "refusal")
    assert "also holds the demo" in capsys.readouterr().err

    real, colleague = Project.objects.get(slug="real"), factories.make_user("colleague")
    Membership.objects.create(project=real, user=lead, role="lead")
    item = factories.make_item(real)
    answers = {question.key: question.option_keys[0] for question in real.rubric_versions.get().rubric.questions[:1]}
    factories.rate(factories.make_round(real, [item]), item, lead, answers)
    export_now(lead, Project.objects.get(slug="guardrail"), "labels", Options())
    before, clinic = rows_of(real), Project.objects.get(slug="clinic")
    assert text_index.catch_up(clinic)

    with pytest.raises(CommandError, match=r"chats\.jsonl"):
        command("demo", "--remove")
    removed = command("demo", "--remove", "--with-added-imports", "--json")

    assert (removed["added_imports"], removed["left_without_lead"]) == (["chats.jsonl"], [real.name])
    assert (list(Project.objects.all()), Item.objects.get(), Rating.objects.get().reviewer) == ([real], item, lead)
    assert rows_of(real) == before | {"Membership": 0}
    assert list(User.objects.exclude(kind="system").filter(is_active=True)) == [colleague]
    assert text_index._reached(clinic) == {}
    assert client.get("/p/real/").status_code == 302
    assert not [path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()]
    assert not (settings.DOUBLEREAD_HOME / "demo-passwords.json").exists()


def test_the_demos_lead_removes_it_with_one_button_and_it_can_come_back(chats, command, client_for):
    assert client_for(User.objects.get(username="demo-reviewer-1")).post("/demo/remove/").status_code == 403
    client = client_for(User.objects.get(username="demo-lead"))
    assert "Remove the demo" in client.get("/").text
    assert "demo-observer" in client.get("/demo/remove/").text

    assert "The demo is removed" in client.post("/demo/remove/", follow=True).text

    assert not Project.objects.exists()
    assert not User.objects.exclude(kind="system").exists()
    assert len(command("demo", "--no-serve", "--json")["accounts"]) == 5
