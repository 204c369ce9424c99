from doubleread.demo.cases import GUARDRAIL
from doubleread.demo.setup import LEAD, set_up_demo
from labeling.models import Round
from tests.html_forms import find_form
from workspace.accounts.actions import command_line_actor
from workspace.models import User


def test_one_click_shows_picks_precedents_themes_and_the_baseline(db, client_for, settings, tmp_path):
    settings.DOUBLEREAD_HOME = tmp_path
    set_up_demo(command_line_actor())
    client, home = client_for(User.objects.get(username=LEAD)), f"/p/{GUARDRAIL}/"

    find_form(client.get(f"{home}find/"), "demo-learn").send(client)
    client.post(f"{home}find/demo/")

    assert Round.objects.get(pick="borderline").round_items.count() == 20
    assert "Decided under version 1" in client.get(f"{home}adjudicate/").text
    assert "Make it a category" in client.get(f"{home}find/themes/").text
    assert "The baseline against the number of labels" in client.get(f"{home}reports/guardrail/").text
