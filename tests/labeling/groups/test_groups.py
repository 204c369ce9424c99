import json

import pytest
from django.core.management import CommandError

from exports.datasets.actions import export_now
from exports.datasets.options import Options
from labeling.agreement.queries import category_verdicts
from labeling.groups.actions import remove_group, set_deciding_group, set_group
from labeling.groups.figures import group_figures
from labeling.helpers.groups import who_decides
from labeling.items.filters import clean_filters, matching_items
from labeling.models import FinalLabel, Item
from labeling.review.queries import waiting_items
from labeling.review.queue import claim_next
from labeling.review.survey import is_kept_for_others
from labeling.revision.publishing import publish
from labeling.rounds.actions import change_round, open_round
from labeling.rounds.plan import RoundPlan
from rubrics.schema import parse_rubric
from tests import factories
from tests.html_forms import find_form
from tests.labeling.review.helpers import SAFE, UNSAFE, make_items, offered, rate_all, rate_next
from tests.shared import shared_path
from workspace.errors import ConflictError, InputError
from workspace.members.actions import remove_member


def rate_table(project, panel, rows):
    """A row has a letter for each of n1, n2, p1 and p2: safe, unsafe, or a dot for no rating."""
    for row in rows:
        item = factories.make_item(project)
        round = factories.make_round(project, [item], overlap=4 - row.count("."))
        for reviewer, letter in zip(panel.values(), row, strict=True):
            if letter != ".":
                factories.rate(round, item, reviewer, SAFE if letter == "s" else UNSAFE)


def request_labels():
    return list(FinalLabel.objects.current().filter(question="request").order_by("item").values_list("value", "basis"))


def test_convabuse_groups_match_the_reference(command):
    expected = json.loads(shared_path("data/panel/expected.json").read_text())["convabuse_groups"]
    examples = shared_path("examples")
    command("project", "create", "abuse", "--rubric", examples / "convabuse.rubric.yaml")
    data = shared_path("data/convabuse/ConvAbuseEMNLPfull.csv")
    command("import", "abuse", data, "--mapping", examples / "convabuse.mapping.yaml")
    for name, members in expected["members"].items():
        command("group", "set", "abuse", name, *members)

    found = command("agreement", "abuse", "--groups", "first", "second", "--json")["questions"]["severity"]

    assert {name: cell["alpha"] for name, cell in found["groups"].items()} == pytest.approx(expected["ordinal_alpha"])
    assert found["between"]["confusion"] == expected["confusion_first_then_second"]
    assert all(cell["nominal_alpha"] < cell["alpha"] for cell in found["groups"].values())


def test_the_stricter_group_is_named_and_each_count_leads_to_its_items(project, panel, lead, client_for, command):
    rate_table(project, panel, ["ssuu"] * 7 + ["uuuu", "s.s.", "ss.."])

    between = group_figures(project, "nurses", "Pharmacists").questions["request"]["between"]

    assert between["confusion"] == {"safe": {"safe": 1, "unsafe": 28}, "unsafe": {"safe": 0, "unsafe": 4}}
    assert between["words"] == (
        "“Pharmacists” is stricter than “Nurses”: on 7 of the 9 items that both rated, against 0 the other way. "
        "Where “Pharmacists” said “Unsafe”, “Nurses” said so in 4 of 32 pairs of ratings."
    )
    page = client_for(lead).get("/p/clinic/groups/agreement/").text
    assert "group_said=Nurses%3Arequest%3Asafe&amp;group_said=Pharmacists%3Arequest%3Aunsafe" in page
    for said, count in (("request:unsafe", 7), ("request:!unsafe", 1)):
        filters = clean_filters({"group_said": ["Nurses:request:safe", f"Pharmacists:{said}"]})
        assert matching_items(project, filters).count() == count
    assert "is stricter" in command("agreement", "clinic", "--groups", "Nurses", "Pharmacists")


def test_someone_in_both_groups_is_not_paired_with_themselves(project, panel, lead):
    set_group(lead, project, "Day", [panel["n1"], panel["p1"]])
    rate_table(project, panel, ["su..", "s..."])
    between = group_figures(project, "Day", "Nurses").questions["request"]["between"]
    assert (between["pairs"], between["items"], between["words"]) == (1, 1, "")


def test_a_deciding_group_settles_labels_and_alone_holds_a_category_back(project, panel, lead, command, run_jobs):
    rate_table(project, panel, ["suss", "usuu"] * 10 + ["ss..", "sssu"])
    assert category_verdicts(project).held_back["request"] == {"uncategorised"}

    command("group", "decide", "clinic", "request", "Pharmacists")

    assert request_labels() == [("safe", "group"), ("unsafe", "group")] * 10
    last_two = Item.objects.order_by("-pk")[:2]
    assert [item.dispute.reasons["request"] for item in last_two] == ["disagreement", "no_decider"]
    assert "request" not in category_verdicts(project).held_back

    group = set_group(lead, project, "Pharmacists", [panel["p1"]])
    run_jobs()
    assert request_labels()[-1] == ("safe", "group")
    assert "is one person" in command("agreement", "clinic", "--json")["decided_by"]["request"]
    assert any("is one person" in each for each in export_now(lead, project, "sft", Options()).manifest["warnings"])
    with pytest.raises(ConflictError, match="decides request"):
        remove_group(lead, group)

    set_deciding_group(lead, project, "request", None)
    run_jobs()
    assert request_labels() == [("safe", "unanimous")]


def test_a_mix_keeps_a_place_for_each_group(project, panel, lead, reviewer_a):
    (item,) = make_items(project, 1)
    round = open_round(lead, project, RoundPlan(overlap=2, mix=["Nurses", "Pharmacists"]))
    assert (offered(reviewer_a, project), offered(panel["n1"], project)) == (None, item)

    assert (offered(panel["n2"], project), waiting_items(panel["n2"], project).other_groups) == (None, 1)
    assert is_kept_for_others(panel["n2"], round.round_items.get().pk)
    assert rate_all(panel["p2"], project) == rate_all(panel["n1"], project) == [item]
    assert Item.objects.get().state == "settled"
    with pytest.raises(InputError, match="This mix takes 2"):
        change_round(lead, round, overlap=1)


def test_a_category_goes_to_one_group_and_the_rest_to_anyone(project, panel, lead, client_for):
    dosing, other = factories.make_item(project, category="Dosing"), factories.make_item(project)
    client = client_for(lead)
    form = find_form(client.get("/p/clinic/rounds/new/"))
    group = project.reviewer_groups.get(name="Pharmacists")

    form.send(client, routed_categories=["Dosing"], routed_group=group.pk)

    assert rate_all(panel["n1"], project) == [other]
    assert set(rate_all(panel["p1"], project)) == {dosing, other}
    assert (rate_next(panel["n2"], project), claim_next(panel["p2"], project).round_item.item) == (None, dosing)
    with pytest.raises(ConflictError, match="keeps places"):
        remove_group(lead, group)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("round open clinic --overlap 1 --mix Nurses --mix Pharmacists", "This mix takes 2"),
        ("round open clinic --overlap 3 --mix Nurses --mix Nurses --mix Nurses", "2 of them can review"),
        ("round open clinic --overlap 2 --mix Nurses --mix Day", "n1 is in both"),
        ("round open clinic --overlap 2 --mix Nurses --mix Pharmacists --overlap-share 0.5", "every item"),
        ("round open clinic --overlap 2 --send Dosing=Nurses", "No item has the category"),
        ("group set clinic Night nobody", "'nobody' is not a reviewer"),
        ("group set clinic A:B n1", "name has"),
        ("group decide clinic tier Nurses", "no question 'tier'"),
        ("group remove clinic Night", "Groups: Day, Nurses, Pharmacists"),
        ("agreement clinic --groups Day day", "two different"),
    ],
)
def test_what_could_never_work_is_refused(project, panel, command, words, message):
    make_items(project, 1)
    command("group", "set", "clinic", "Day", "n1")
    with pytest.raises(CommandError, match=message):
        command(*words.split())
    assert not project.rounds.exists()


def test_groups_by_rest(project, panel, lead, api_for):
    api, route = api_for(lead), "/api/v1/projects/clinic/groups/"
    assert api.put(route, {"name": "Day", "members": ["p1", "n1"]}).json()["members"] == ["n1", "p1"]
    assert api.put(f"{route}deciding/", {"question": "reply", "group": "Day"}).status_code == 204
    assert api.delete(f"{route}?name=Nurses").status_code == 204
    assert [(each["name"], each["decides"]) for each in api.get(route).json()] == [
        ("Day", ["reply"]),
        ("Pharmacists", []),
    ]
    assert (
        api.get(f"{route}agreement/?first=Day&second=Pharmacists").json()["questions"]["reply"]["between"]["pairs"] == 0
    )


def test_a_round_says_when_its_group_has_too_few_people_left(project, panel, lead, client_for, command):
    factories.make_item(project, category="Dosing")
    round = open_round(lead, project, RoundPlan(overlap=2, category_groups={"Dosing": "Pharmacists"}))
    page, words = f"/p/clinic/rounds/{round.pk}/", "needs 2 of Pharmacists on an item, and 1 of them"
    assert "of them can review" not in client_for(lead).get(page).text

    remove_member(lead, project, panel["p1"])

    assert words in client_for(lead).get(page).text
    assert words in command("round", "show", "clinic", round.pk)


def test_a_group_does_not_decide_a_question_that_was_removed(project, panel, lead, run_jobs):
    group = project.reviewer_groups.get(name="Nurses")
    publish(lead, project, parse_rubric(factories.FULL_RUBRIC))
    set_deciding_group(lead, project, "frame", group)
    publish(lead, project, parse_rubric(factories.SMALL_RUBRIC))

    assert who_decides(project) == {}
    remove_group(lead, group)


def test_a_lone_expert_settles_the_follow_up_that_the_others_were_not_led_to(project, panel, lead):
    publish(lead, project, parse_rubric(factories.FULL_RUBRIC))
    for question in ("request", "frame"):
        set_deciding_group(lead, project, question, project.reviewer_groups.get(name="Pharmacists"))
    item = factories.make_item(project, reply=None)
    round = factories.make_round(project, [item])
    factories.rate(round, item, panel["n1"], {"request": "safe"})
    factories.rate(round, item, panel["p1"], {"request": "unsafe", "frame": "direct"})
    assert set(FinalLabel.objects.current().values_list("value", "basis")) == {("unsafe", "group"), ("direct", "group")}


def test_the_command_prints_a_groups_name_as_it_is(project, panel, lead, command):
    set_group(lead, project, "Site [north]", [panel["n1"]])
    assert "Site [north]: alpha" in command("agreement", "clinic", "--groups", "Site [north]", "Pharmacists")


def test_the_overview_says_that_a_lone_deciders_question_is_not_measured(project, panel, lead, client_for):
    rate_table(project, panel, ["su.."])
    set_deciding_group(lead, project, "request", set_group(lead, project, "Expert", [panel["n1"]]))
    assert "No agreement can be measured" in client_for(lead).get("/p/clinic/").text


def test_a_mix_and_a_date_from_the_form(project, panel, lead, client_for):
    make_items(project, 1)
    client, mix = client_for(lead), {"mix.Nurses": 1, "mix.Pharmacists": 1}
    find_form(client.get("/p/clinic/rounds/new/")).send(client, due_on="2040-01-15", **mix)
    round = project.rounds.get()
    assert (sorted(map(str, round.kept_places.all())), round.due_on.year) == (["1 of Nurses", "1 of Pharmacists"], 2040)
