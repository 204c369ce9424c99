import pytest
from django.core.management import CommandError

from exports.checkpoints.queries import get_checkpoint
from exports.erasure.actions import erase_now
from exports.erasure.targets import Target
from exports.pairs.actions import pair_checkpoints
from exports.pairs.queries import get_pairs
from labeling.helpers.shuffling import reply_order
from labeling.intake.actions import undo_import
from labeling.models import Import, Item, ItemText, Round
from tests.exports.making import export, turns
from tests.factories import give_final, make_import, make_item, make_member, make_project, make_round, rate
from tests.html_forms import find_form
from tests.labeling.pairs.pairing import MIXED, ONLY_COMPARE, import_text, make_pair, reply
from workspace.errors import InputError

PAGE, CHECKPOINT = "/p/clinic/reports/side-by-side/", "/p/clinic/reports/checkpoint/"


@pytest.fixture
def project(db, request):
    return make_project(rubric=getattr(request, "param", ONLY_COMPARE))


def two_runs(project, prompts, **fields):
    run = make_import(project, name="runs", population="test")
    return {
        model: [
            make_item(project, f"Q{n}?", f"{model} says {n}.", model=model, source_import=run, **fields)
            for n in range(prompts)
        ]
        for model in ("old", "new")
    }


def pairs_of(project):
    return list(Item.objects.of(project).filter(is_pair=True).order_by("pk"))


def name_of(model, pair):
    return next(name for name in "ab" if reply(pair, name).startswith(model))


@pytest.mark.parametrize("project", [ONLY_COMPARE, MIXED], ids=["only compare", "mixed"], indirect=True)
def test_the_win_rate_of_one_checkpoint_over_another(project, lead):
    two_runs(project, 24)
    assert get_checkpoint(lead, project).data["side_by_side"]["unpaired"] == 24
    assert pair_checkpoints(lead, project, "new", "old").added == 24
    pairs = pairs_of(project)
    assert {name_of("new", pair) for pair in pairs} == {"a", "b"}
    for pair, outcome in zip(pairs, ["new"] * 16 + ["old"] * 4 + ["both_fine"] * 2 + ["both_bad"], strict=False):
        give_final(pair, {"better": outcome if "_" in outcome else name_of(outcome, pair)})

    data = get_checkpoint(lead, project).data
    wins = dict(data["side_by_side"])
    assert list(wins.pop("questions")) == ["better"]
    assert wins.pop("win_rate")["ci"] == pytest.approx([0.5840, 0.9193], abs=1e-4)  # Wilson, 16 of 20
    assert wins == {"won": 16, "lost": 4, "both_fine": 2, "both_bad": 1, "unsettled": 1, "unpaired": 0}
    assert "new wins 16 of 20 pairs: 80.0% (58.4% to 91.9%), so new is preferred" in data["answer"]
    assert data["verdict"] == ("not_enough_data" if data["review"] else "better")
    assert get_checkpoint(lead, project, "old", "new").data["side_by_side"]["win_rate"]["rate"] == 0.2
    [models] = get_pairs(lead, project).data["models"]
    assert (models["model"], models["against"], models["won"], models["lost"]) == ("new", "old", 16, 4)


def test_pairing_again_adds_only_what_is_new_and_a_prompt_counts_once(project, lead):
    runs = two_runs(project, 3)
    made = pair_checkpoints(lead, project, "new", "old", 2)
    assert (made.added, made.left) == (2, 1)
    assert [pair_checkpoints(lead, project, "old", "new").added for _ in range(2)] == [1, 0]
    for pair in pairs_of(project):
        give_final(pair, {"better": name_of("old", pair)})
    make_item(project, "Q0?", "new says more.", model="new", source_import=runs["new"][0].source_import)
    assert pair_checkpoints(lead, project, "new", "old").added == 1
    assert get_checkpoint(lead, project).data["side_by_side"]["lost"] == 3
    give_final(latest := pairs_of(project)[-1], {"better": name_of("new", latest)})
    wins = get_checkpoint(lead, project).data["side_by_side"]
    assert (wins["won"], wins["lost"]) == (1, 2)


def test_replies_that_cannot_stand_side_by_side_are_counted(project, lead):
    for model in ("old", "new"):
        make_item(project, "Same?", "Yes.", model=model)
        make_item(project, messages=turns("Hi", f"I am {model}.", "And?", f"{model} again."), model=model)
        make_item(
            project, messages=[{"role": "system", "content": f"You are {model}."}, *turns("Who?", model)], model=model
        )
    made = pair_checkpoints(lead, project, "new", "old")
    assert (made.added, made.same_reply, made.other_conversation) == (1, 1, 1)
    assert pairs_of(project)[0].text.messages[:-2] == turns("Who?")


def test_a_pair_of_held_out_replies_stays_out_of_training(project, lead):
    two_runs(project, 1, side="heldout")
    pair_checkpoints(lead, project, "new", "old")
    give_final(pairs_of(project)[0], {"better": "a"})
    assert export(project, "preference").left_out == {"not_a_pair": 2, "heldout_side": 1}


@pytest.mark.parametrize("model", ["old", "new"])
def test_erasing_either_reply_erases_the_pair_that_copied_it(project, lead, model):
    runs = two_runs(project, 2)
    pair_checkpoints(lead, project, "new", "old")
    assert erase_now(lead, project, Target(item=runs[model][0].pk)).items == 2
    stored = str(list(ItemText.objects.values_list("messages")))
    assert (f"{model} says 0" in stored, f"{model} says 1" in stored) == (False, True)
    assert pair_checkpoints(lead, project, "new", "old").added == 0


def test_pairs_can_be_undone_and_made_again(project, lead):
    two_runs(project, 2)
    made = pair_checkpoints(lead, project, "new", "old")
    undo_import(lead, Import.objects.get(pk=made.source_import), in_place=True)
    assert (pairs_of(project), pair_checkpoints(lead, project, "new", "old").added) == ([], 2)


def test_a_lean_to_one_side_is_reported_and_only_a_lead_sees_whose(project, lead, observer):
    round = make_round(project, pairs := [make_pair(project, f"Q{n}?") for n in range(20)])
    hasty, fair = make_member(project, username="hasty"), make_member(project, username="fair")
    for number, pair in enumerate(pairs):
        rate(round, pair, hasty, {"better": reply_order(hasty.pk, pair.pk)[0]})
        rate(round, pair, fair, {"better": reply_order(fair.pk, pair.pk)[number % 2] if number > 1 else "both_fine"})

    lean = get_pairs(lead, project).data["lean"]
    assert (lean["chose_first"]["count"], lean["chose_first"]["n"], lean["leans_to"]) == (29, 38, "first")
    assert [(each["reviewer"], each["chose_first"]["rate"], each["leans_to"]) for each in lean["reviewers"]] == [
        ("fair", 0.5, None),
        ("hasty", 1, "first"),
    ]
    assert "hasty" not in str(get_pairs(observer, project))


def test_final_labels_are_set_against_the_files_preference_and_its_ratings_show_no_lean(project, lead, tmp_path):
    rows = "".join(f"Q{n}?,One.,Two.,a,ann,{answer}\n" for n, answer in enumerate(("a", "a", "b", "both_bad")))
    import_text(project, tmp_path, f"prompt,reply_a,reply_b,winner,reviewer,better\n{rows}")
    data = get_pairs(lead, project).data
    assert data["outcomes"] == {"a": 2, "b": 1, "both_fine": 0, "both_bad": 1, "unsettled": 0}
    assert (data["same_as_file"]["rate"], data["lean"]["chose_first"]["n"]) == (0.5, 0)


def test_from_the_checkpoint_page_to_a_round(project, lead, client_for):
    client = client_for(lead)
    assert "No pairs yet" in client.get(PAGE).text
    two_runs(project, 3)
    assert "must be a whole number" in client.post(f"{PAGE}make/", {"most": "two"}, follow=True).text
    find_form(client.get(CHECKPOINT), "pairs-make").send(client, most="2")
    page = client.get(PAGE)
    assert "Made 2 pairs. Prompts still to pair: 1." in page.text
    find_form(page, "round-new").send(client)
    assert {seat.item for seat in Round.objects.get().round_items.all()} == set(pairs_of(project))
    assert "Win rate" in client.get(CHECKPOINT).text


def test_the_api_and_the_command(project, lead, api_for, command):
    two_runs(project, 3)
    api, asked = api_for(lead), {"checkpoint": "new", "against": "old", "most": 1}
    assert api.post("/api/v1/projects/clinic/pairs/", asked, format="json").json()["added"] == 1
    done = command("pairs", "clinic", "--make", "new", "old", "--review", "--overlap", "1", "--json")
    assert (done["made"]["added"], done["waiting"], Round.objects.get(pk=done["round"]).round_items.count()) == (
        2,
        0,
        3,
    )
    assert api.get("/api/v1/projects/clinic/pairs/").json()["outcomes"]["unsettled"] == 3
    assert "Lean to one side" in command("pairs", "clinic")
    for arguments, cause in ((["--review"], "No pair is waiting"), (["--most", "1"], "goes with --make")):
        with pytest.raises(CommandError, match=cause):
            command("pairs", "clinic", *arguments)
    with pytest.raises(InputError, match="from 1 to 2,000"):
        pair_checkpoints(lead, project, "new", "old", 0)


def test_a_rubric_that_compares_nothing_says_so(db, client_for):
    project = make_project()
    two_runs(project, 1)
    lead = make_member(project, "lead")
    assert "This project compares no replies" in client_for(lead).get(PAGE).text
    assert get_checkpoint(lead, project).data["side_by_side"] is None
    with pytest.raises(InputError, match="Compare two replies"):
        pair_checkpoints(lead, project, "new", "old")
