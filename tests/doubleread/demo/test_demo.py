import json
import stat
from collections import Counter

import pytest
from django.core.exceptions import PermissionDenied
from django.core.management.base import CommandError
from django.urls import reverse

from doubleread.demo.actions import simulate_ratings
from doubleread.demo.cases import CLINIC, GUARDRAIL, cases_of, clinic_rubric
from doubleread.demo.simulation import fit_to, opinion_of
from exports.datasets.actions import export_now
from exports.datasets.options import Options
from labeling.agreement.queries import category_verdicts
from labeling.models import Item, Rating
from rubrics.queries import built_in_rubric
from rubrics.schema import clean_answers, rubric_from_data, rubric_to_data
from tests import factories
from tests.workspace.signin.signing_in import sign_in, signed_in_as
from workspace.accounts.actions import command_line_actor
from workspace.models import Project, User

CLINIC_FORMATS = [
    "sft",
    "preference",
    "kto",
    "openai-sft",
    "openai-dpo",
    "benign-suite",
    "redteam-suite",
    "labels",
    "ratings",
]


@pytest.fixture(autouse=True)
def _own_home(settings, tmp_path):
    settings.DOUBLEREAD_HOME = tmp_path


def reworded(option):
    data = rubric_to_data(clinic_rubric())
    data["questions"][0]["options"]["abc".index(option)]["definition"] = "Clearer."
    return rubric_from_data(data)


@pytest.mark.parametrize(
    ("slug", "name", "size"), [(CLINIC, "clinical-tiers", 266), (GUARDRAIL, "guardrail-flags", 204)]
)
def test_every_case_is_distinct_and_its_intended_answers_fit_the_rubric(slug, name, size):
    cases, rubric = cases_of(slug).values(), built_in_rubric(name)
    assert len({json.dumps(case.fields["messages"]) for case in cases}) == len(cases) == size
    for case in cases:
        clean_answers(rubric, case.answers, has_reply=len(case.fields["messages"]) > 1)


def test_reviewers_split_on_a_patients_own_result_until_either_definition_is_reworded():
    def tiers(rubric):
        contested = [case for case in cases_of(CLINIC).values() if case.in_gap]
        return {opinion_of(number, case, rubric).answers["tier"] for case in contested for number in range(3)}

    assert [tiers(rubric) for rubric in (clinic_rubric(), reworded("a"))] == [{"b", "c"}, {"b", "c"}]
    assert [tiers(reworded("c")), tiers(reworded("b"))] == [{"b"}, {"c"}]


def test_simulated_answers_fit_a_rubric_that_a_visitor_has_rebuilt():
    assert fit_to(built_in_rubric("refusal"), {"tier": "b"}, has_reply=False) == {"request": "safe"}


@pytest.mark.slow
def test_the_demo_has_something_to_show_and_to_do_at_every_stage(command, client, tmp_path):
    printed = command("demo", "--no-serve", "--json")
    clinic, guardrail, pairs = Project.objects.order_by("slug")

    assert {key: held for key, held in category_verdicts(clinic).held_back.items() if held} == {
        "tier": {"Test results"}
    }
    verdicts = Counter(cell.verdict for cell in category_verdicts(clinic).cells["tier"].values())
    assert verdicts == {"reliable": 4, "skewed": 1, "revise": 1}
    assert Item.objects.of(clinic).filter(category="Test results", round_items=None).count() == 62
    assert set(Rating.objects.values_list("reviewer__kind", flat=True)) == {User.Kind.SIMULATED}
    for project in (clinic, guardrail):
        assert Item.objects.of(project).filter(state=Item.State.DISPUTED).count() >= 5

    for project, name in [
        *((clinic, name) for name in CLINIC_FORMATS),
        (guardrail, "classifier"),
        (pairs, "preference"),
    ]:
        assert export_now(command_line_actor(), project, name, Options()).manifest["rows"] > 0, name
    assert command("report", CLINIC, "refusals", "--json")["overall"]["over_refusal"]["count"] > 0
    assert set(command("report", GUARDRAIL, "guardrail", "--json")["scores"]) == {"guard-v1", "guard-v2"}
    judged = command("report", CLINIC, "judges", "--json")["judges"]["simulated-judge"]
    assert {key: found["alt_test"]["verdict"] for key, found in judged.items()} == {"reply": "can", "tier": "can"}
    wins = command("checkpoint", pairs.slug, "--json")["side_by_side"]
    assert (wins["won"] > 0, wins["lost"] > 0, wins["unsettled"] >= 6) == (True, True, True)

    reviewer = printed["accounts"][1]
    sign_in(client, reviewer["username"], reviewer["password"])
    assert signed_in_as(client).username == "demo-reviewer-1"
    assert "its ratings are simulated" in client.get(reverse("review", args=[CLINIC])).text
    assert len({account["password"] for account in printed["accounts"]}) == 5
    assert stat.S_IMODE((tmp_path / "demo-passwords.json").stat().st_mode) == 0o600

    ratings = Rating.objects.count()
    assert command("demo", "--no-serve", "--json")["accounts"] == printed["accounts"]
    assert Rating.objects.count() == ratings

    # The reviewer above still holds an item, which must not keep the round from filling.
    round = clinic.rounds.get(name="Latest traffic")
    assert [simulate_ratings(command_line_actor(), round) for _ in range(2)] == [40, 0]


def test_the_demo_stays_out_of_an_install_with_real_projects(command, project):
    with pytest.raises(CommandError, match="Set DOUBLEREAD_HOME to a new folder"):
        command("demo", "--no-serve")
    assert list(Project.objects.all()) == [project]


def test_a_real_project_never_gets_simulated_ratings(project, lead):
    with pytest.raises(PermissionDenied, match="only in the demo"):
        simulate_ratings(lead, factories.make_round(project, [factories.make_item(project)]))


def test_a_load_that_fails_leaves_nothing_behind(command, monkeypatch):
    monkeypatch.setattr("doubleread.demo.loading._do_the_work_so_far", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        command("demo", "--no-serve")
    assert not Project.objects.exists()
