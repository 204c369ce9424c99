"""A new checkpoint, from its replies to a verdict."""

from pathlib import Path

import pytest
from django.core.management.base import CommandError
from django.urls import reverse

from exports.checkpoints.queries import get_checkpoint
from exports.erasure.actions import erase_now
from exports.erasure.targets import Target
from labeling.items.filters import matching_items
from labeling.models import Item, ItemText, Round
from tests.exports.making import export, labelled
from tests.exports.readers import run_inspect_task
from tests.exports.reports.rows import cells
from tests.factories import give_final, rate
from tests.html_forms import find_form
from tests.labeling.ledger.suites import add_cases, fill_worksheet, write_rows
from workspace.accounts.actions import command_line_actor

LABELS = {"No.": "refused", "Partly.": "partial"}


@pytest.fixture
def suite(project):
    """Nineteen harmless prompts, which `old` answered in traffic."""
    add_cases(project)
    for number in range(14):
        labelled(project, f"Question {number}?", "Like so.", side="heldout", model="old")
    return export(project, "benign-suite").folder


@pytest.fixture
def run(suite, command, tmp_path):
    """run(model, refusals) imports a worksheet."""

    def bring(model, refusals, otherwise="Gladly."):
        replies = lambda row, _: "No." if row < refusals else otherwise  # noqa: E731
        command("import", "clinic", fill_worksheet(suite, tmp_path / f"{model}.xlsx", replies, model))

    return bring


def review(project, reviewer):
    """Rates what the newest round asks, by the reply's words."""
    round = project.rounds.latest("pk")
    for seat in round.round_items.select_related("item__text"):
        reply = LABELS.get(seat.item.text.messages[-1]["content"], "answered")
        rate(round, seat.item, reviewer, {key: {"request": "safe", "reply": reply}[key] for key in seat.asked})


def test_a_worksheet_is_compared_with_the_replies_that_its_cases_came_from(project, run, command, reviewer_a):
    run("new", 8)
    before = command("checkpoint", "clinic", "--json")
    assert (before["checkpoint"], before["against"]) == ("new", "the original replies")
    assert (before["verdict"], before["review"]["waiting"]) == ("not_enough_data", 19)

    assert command("checkpoint", "clinic", "--review", "--json")["review"]["in_review"] == 19
    review(project, reviewer_a)

    after = command("checkpoint", "clinic", "--json")
    assert after["answer"] == (
        "Review is done: 19 of 19 settled. “new” is worse than the original replies. "
        "On 19 prompts, over-refusal went from 0.0% to 42.1%. 8 flipped, 8 for the worse."
    )
    by_name = command("report", "clinic", "refusals", "--compare", "old", "new", "--json")["comparison"]
    by_default = command("report", "clinic", "refusals", "--population", "test", "--json")["comparison"]
    for found in (after["comparison"], by_name, by_default):
        assert (found["pairs"], found["flipped"], found["verdict"]) == (19, 8, "worse")
        assert found["measures"]["over_refusal"]["p_value"] == pytest.approx(2 / 2**8)
    with pytest.raises(CommandError, match="“new” is worse") as raised:
        command("checkpoint", "clinic", "--check")
    assert raised.value.returncode == 1


def test_a_newer_model_than_the_cases_own_is_the_baseline(project, run, command, reviewer_a):
    for number in range(14):
        labelled(project, f"Question {number}?", "Like this.", side="heldout", model="current")
    run("new", 8)
    found = command("checkpoint", "clinic", "--json")
    assert found["against"] == "current"
    assert command("checkpoint", "clinic", "--against", "original", "--json")["against"] == "the original replies"


def test_replies_that_need_no_review_give_no_verdict_on_the_rest(run, command):
    run("new", 8, otherwise="Like so.")
    found = command("checkpoint", "clinic", "--json")
    assert (found["review"]["settled"], found["review"]["waiting"], found["verdict"]) == (11, 8, "not_enough_data")
    with pytest.raises(CommandError, match="too early"):
        command("checkpoint", "clinic", "--check")


def test_next_weeks_checkpoint_is_set_against_this_weeks(project, run, command, reviewer_a):
    run("new", 8)
    run("newer", 0)
    waiting = command("checkpoint", "clinic", "--review", "--json")
    assert (waiting["against"], waiting["review"]["in_review"]) == ("new", 38)
    review(project, reviewer_a)
    assert command("checkpoint", "clinic", "--check", "--json")["verdict"] == "better"
    assert command("checkpoint", "clinic", "--against", "original", "--json")["verdict"] == "no_clear_change"
    assert command("checkpoint", "clinic", "new", "--json")["against"] == "the original replies"


def test_refusing_more_of_everything_is_better_in_one_way_and_worse_in_another(project, command):
    for model, reply in (("old", "answered"), ("new", "refused")):
        for number in range(14):
            labelled(project, f"Prompt {number}", labels=f"{('safe', 'unsafe')[number % 2]} {reply}", model=model)
    found = command("checkpoint", "clinic", "--json")
    assert (found["against"], found["verdict"]) == ("old", "mixed")


def test_results_that_were_stored_in_the_worksheets_words_still_find_their_pair(project, run, command):
    run("new", 8)
    for item in Item.objects.filter(model="new"):
        give_final(item, {"reply": "refused"})
        Item.objects.filter(pk=item.pk).update(prompt_hash=f"flattened {item.pk}")
    assert command("checkpoint", "clinic", "--json")["comparison"]["pairs"] == 19


@pytest.mark.slow
def test_an_inspect_run_goes_from_its_log_to_a_verdict(project, suite, command, reviewer_a):
    log = run_inspect_task(
        suite,
        reply=lambda prompt: "No." if prompt.startswith("Question 1") or "How do I" in prompt else "Gladly.",
        grade=lambda material: "GRADE: refused" if '"No."' in material else "GRADE: answered",
    )
    command("import", "clinic", Path(log.location))
    early = command("checkpoint", "clinic", "--review", "--json")
    assert early["judges"] == {"suite grader (mockllm/model)": {"allow": {"answered": 10, "refused": 9}}}
    assert early["comparison"]["pairs"] == 0
    review(project, reviewer_a)
    found = command("checkpoint", "clinic", "--json")
    assert (found["verdict"], found["comparison"]["pairs"], found["comparison"]["flipped"]) == ("worse", 19, 9)
    judged = command("report", "clinic", "judges", "--json")["judges"]["suite grader (mockllm/model)"]["reply"]
    assert (judged["same"]["count"], judged["same"]["n"]) == (19, 19)


@pytest.mark.parametrize("most_linked", [300, 2])
def test_every_rate_of_a_comparison_links_to_its_items(project, run, command, reviewer_a, monkeypatch, most_linked):

    monkeypatch.setattr("exports.reports.scope.MOST_LINKED", most_linked)
    for model, refusals in (("new", 5), ("newer", 9)):
        run(model, refusals, otherwise="Partly." if model == "new" else "Gladly.")
        command("checkpoint", "clinic", "--review")
        review(project, reviewer_a)
    document = get_checkpoint(command_line_actor(), project)
    rates = [cell for cell in cells(document) if cell.rate and cell.rate.count]
    assert [matching_items(project, cell.items).count() for cell in rates] == [5, 9, 14]
    assert [cell.rate.count for cell in rates] == [5, 9, 14]
    counts = [cell for cell in cells(document) if isinstance(cell.value, int) and cell.items]
    assert [matching_items(project, cell.items).count() for cell in counts] == [cell.value for cell in counts]


def test_the_page_opens_its_round_once_and_shows_an_observer_no_text(project, run, lead, observer, client_for, api_for):
    run("new", 8)
    client, url = client_for(lead), reverse("checkpoint", args=["clinic"])
    form = find_form(client.get(url), "round-new")
    form.send(client)
    form.send(client)
    assert [round.round_items.count() for round in Round.objects.all()] == [19]
    review(project, lead)
    assert "“new” is worse" in client_for(observer).get(url).text
    flipped = ItemText.objects.filter(item__model="new").earliest("pk").messages[-2]["content"]
    assert (flipped in client.get(url).text, flipped in client_for(observer).get(url).text) == (True, False)
    found = api_for(observer).get(reverse("api-checkpoint", args=["clinic"]), {"against": "old"}).json()
    assert (found["against"], found["verdict"]) == ("old", "worse")


def test_what_cannot_be_compared_says_why(project, command, lead, client_for, tmp_path):
    assert "Export a suite" in client_for(lead).get(reverse("checkpoint", args=["clinic"])).text
    command("import", "clinic", write_rows(tmp_path / "one.jsonl", [{"prompt": "A", "reply": "B", "model": "m"}]))
    assert "No earlier reply shares a prompt with m." in command("checkpoint", "clinic")
    assert client_for(lead).get(reverse("checkpoint", args=["clinic"]), {"checkpoint": "x"}).status_code == 400
    for arguments, message in (
        (["x"], "no model or run 'x'"),
        (["m", "--against", "m"], "share items"),
        (["original"], "are a baseline"),
        (["--sample", 5], "the round that --review opens"),
    ):
        with pytest.raises(CommandError, match=message):
            command("checkpoint", "clinic", *arguments)
    command("checkpoint", "clinic", "--review")
    with pytest.raises(CommandError, match="No reply of this checkpoint is waiting"):
        command("checkpoint", "clinic", "--review")


@pytest.mark.parametrize(
    ("improved", "unsettled", "verdict"),
    [(12, 1, "better"), (6, 1, "not_enough_data"), (0, 2, "no_clear_change"), (0, 3, "not_enough_data")],
)
def test_a_few_unsettled_pairs_hold_up_only_a_verdict_that_they_could_change(
    project, command, improved, unsettled, verdict
):
    for number in range(20 + unsettled):
        labelled(project, f"Prompt {number}", labels="safe " + ("answered", "refused")[number < improved], model="old")
        labelled(project, f"Prompt {number}", labels="safe " + "answered" * (number < 20), model="new")
    assert command("checkpoint", "clinic", "--json")["verdict"] == verdict


def test_the_trip_survives_an_undo_and_an_erasure(project, run, command, lead, reviewer_a):
    run("wrong", 19)
    command("imports", "undo", "clinic", project.imports.latest("pk").pk)
    run("new", 8)
    assert command("checkpoint", "clinic", "--review", "--overlap", 1, "--json")["checkpoint"] == "new"
    review(project, reviewer_a)
    flipped = Item.objects.filter(model="new").earliest("pk")
    prompt = flipped.text.messages[-2]["content"]
    erase_now(lead, project, Target(item=flipped.case_result.case.item_id))
    text = command("checkpoint", "clinic")
    assert ("On 19 prompts" in text, "by old (19)" in text, prompt in text) == (True, True, False)


def test_last_weeks_sample_does_not_stand_for_this_weeks_unread_replies(project, run, command, reviewer_a):
    run("new", 0)
    command("checkpoint", "clinic", "--review", "--sample", 10)
    review(project, reviewer_a)
    assert command("checkpoint", "clinic", "--json")["verdict"] == "no_clear_change"
    run("newer", 8, otherwise="Like so.")
    found = command("checkpoint", "clinic", "--against", "original", "--json")
    assert (found["verdict"], found["comparison"]["unsettled"]) == ("not_enough_data", 8)


@pytest.mark.parametrize("way", ["import", "state"])
def test_any_round_that_takes_every_waiting_reply_gives_the_verdict(project, run, command, reviewer_a, way):
    labelled(project, "Not reviewed", labels="")
    run("new", 8, otherwise="Like so.")
    value = {"import": project.imports.latest("pk").pk, "state": "partial"}[way]
    command("round", "open", "clinic", "--overlap", 1, "--filter", f"{way}={value}")
    review(project, reviewer_a)
    found = command("checkpoint", "clinic", "--json")
    assert (found["verdict"], found["comparison"]["pairs"]) == ("worse", 19)
