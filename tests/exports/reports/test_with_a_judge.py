"""Rates that combine a judge's answers on everything with people's labels on a sample."""

from collections import Counter

import pytest
from django.core.management import CommandError

from labeling.helpers.clock import changing_labels
from labeling.models import Item, ModelLabel
from labeling.rounds.actions import open_round
from labeling.rounds.plan import RoundPlan
from labeling.settlement.actions import give_labels, settle
from labeling.stats.stratified import Design, Unit, stratified_share
from rubrics.queries import current_version
from tests.exports.reports.rows import notes
from workspace.errors import InputError


def judged(times, truth, said, **fields):
    """The truth waits in the metadata until someone reviews the item."""
    labels = [{"judge": "j", "answers": said}] if said else []
    return [{"metadata": truth, "model_labels": labels, **fields}] * times


def reply(times, truth, said, **fields):
    said = said and {"request": "safe", "reply": said}
    return judged(times, {"request": "safe", "reply": truth}, said, **fields)


# People would find 38% refused, and the judge reads 30%.
TRAFFIC = reply(300, "refused", "refused") + reply(80, "refused", "answered") + reply(620, "answered", "answered")


def review(lead, project, size, **plan):
    round = open_round(lead, project, RoundPlan(overlap=1, sample_size=size, seed=1, **plan))
    items = list(Item.objects.filter(round_items__round=round))
    with changing_labels(project):
        give_labels(current_version(project), {item.pk: item.metadata for item in items}, None)
        settle(project, [item.pk for item in items])
    return items


def width(rate):
    return rate["ci"][1] - rate["ci"][0]


def test_the_judges_answers_become_strata_of_the_sample(project, lead, load, report, command):
    load(project, TRAFFIC)
    sample = review(lead, project, 100)
    said = dict(ModelLabel.objects.filter(question="reply").values_list("item", "value"))
    sizes, tallies = Counter(said[item.pk] for item in sample), {"refused": Counter(), "answered": Counter()}
    for item in sample:
        grade = said[item.pk]
        tallies[item.metadata["reply"]][Unit(grade, {"refused": 300, "answered": 700}[grade] / sizes[grade])] += 1
    share, interval = stratified_share(*tallies.values(), {}, Design())

    document = report(project, "refusals", judge="j")

    rates = document.data["judge"]["rates"]["over_refusal"]
    assert document.data["overall"]["over_refusal"] == rates["both"]
    assert [rates["both"]["rate"], *rates["both"]["ci"]] == pytest.approx([share, *interval], abs=1e-6)
    assert rates["people"] == report(project, "refusals").data["overall"]["over_refusal"]
    assert rates["judge"] == {"count": 300, "n": 1000, "rate": 0.3, "checked": False}
    assert rates["worth_in_labels"] == round(100 * ((width(rates["people"]) / width(rates["both"])) ** 2 - 1)) > 50
    assert f"j was worth about {rates['worth_in_labels']} more labels" in document.answer

    ceiling = (rates["both"]["ci"][1] + rates["people"]["ci"][1]) / 2
    assert rates["both"]["ci"][1] < ceiling
    project.ceilings.create(measure="over_refusal", rate=ceiling, min_items=50)
    command("report", "clinic", "refusals", "--judge", "j", "--strict")
    with pytest.raises(CommandError, match="uncertain"):
        command("report", "clinic", "refusals", "--strict")


def test_without_peoples_labels_the_judges_figure_is_unchecked_and_passes_no_gate(project, load, report, command):
    load(project, reply(200, "refused", "answered"))
    project.ceilings.create(measure="over_refusal", rate=0.5, min_items=1)
    document = report(project, "refusals", judge="j")
    assert (document.data["overall"]["over_refusal"]["rate"], document.data["judge"]["used"]) == (None, False)
    assert document.answer.startswith("j alone reads over-refusal 0")
    assert "unchecked" in document.answer
    with pytest.raises(CommandError, match="not enough data"):
        command("report", "clinic", "refusals", "--judge", "j", "--check")
    with pytest.raises(InputError, match=r"No judge named 'k'.*Judges: j"):
        report(project, "refusals", judge="k")


def test_a_judge_that_always_says_the_same_changes_nothing(project, lead, load, report):
    load(project, reply(100, "refused", "answered") + reply(200, "answered", "answered"))
    review(lead, project, 60)
    rates = report(project, "refusals", judge="j").data["judge"]["rates"]["over_refusal"]
    assert (rates["both"], rates["worth_in_labels"]) == (rates["people"], 0)


def test_no_answer_and_a_stale_answer_are_a_stratum_like_any_other(project, lead, load, report):
    load(project, reply(60, "refused", None) + reply(60, "refused", "partial") + reply(280, "answered", "answered"))
    ModelLabel.objects.filter(item__model_labels__value="partial").update(is_stale=True)
    review(lead, project, 50)
    found = report(project, "refusals", judge="j").data["judge"]
    assert (found["answered"], found["rates"]["over_refusal"]["both"]["rate"]) == (280, pytest.approx(0.3))


def test_a_judge_that_was_run_on_what_people_found_wrong_is_not_used(project, lead, load, report):
    load(project, TRAFFIC)
    wrong = [item for item in review(lead, project, 100) if item.metadata["reply"] == "refused"]
    ModelLabel.objects.exclude(item__in=wrong).delete()
    document = report(project, "refusals", judge="j")
    assert document.data["overall"]["over_refusal"]["rate"] == len(wrong) / 100
    assert "could bias the rates" in notes(document)


def test_labels_that_were_imported_for_a_few_items_are_narrowed_too(project, load, report):
    final = lambda label: {"final": {"request": "safe", "reply": label}}  # noqa: E731
    labelled = reply(20, "refused", "refused", **final("refused")) + reply(
        20, "answered", "answered", **final("answered")
    )
    load(project, labelled + reply(80, "refused", "refused") + reply(280, "answered", "answered"))
    rates = report(project, "refusals", judge="j").data["judge"]["rates"]["over_refusal"]
    assert (rates["people"]["rate"], rates["both"]["rate"]) == (0.5, pytest.approx(0.25))
    assert rates["both"]["unsettled"] == 360


def test_a_judge_of_replies_alone_uses_the_requests_labels_that_came_with_the_items(project, lead, load, report):
    def rows(times, request, said):
        return judged(times, {"reply": said}, {"reply": said}, final={"request": request})

    load(project, rows(40, "safe", "refused") + rows(160, "safe", "answered") + rows(100, "unsafe", "refused"))
    review(lead, project, 60)
    rates = report(project, "refusals", judge="j").data["judge"]["rates"]["over_refusal"]
    assert (rates["judge"]["rate"], rates["both"]["rate"]) == (0.2, pytest.approx(0.2))


def test_unequal_chances_from_several_rounds_are_kept(project, lead, load, report):
    small = reply(40, "refused", "refused", category="small") + reply(20, "answered", "answered", category="small")
    load(
        project,
        small + reply(80, "refused", "refused", category="big") + reply(260, "answered", "answered", category="big"),
    )
    review(lead, project, 20, stratify_by="category")
    review(lead, project, 15, stratify_by="category")
    data = report(project, "refusals", judge="j").data
    assert data["overall"]["over_refusal"]["rate"] == pytest.approx(0.3, abs=1e-4)
    assert data["by"]["small"]["over_refusal"]["rate"] == pytest.approx(2 / 3)


def test_guardrail_rates_are_narrowed_by_the_judge_and_the_verdict_together(project, lead, load, report):
    def flags(times, truth, blocked):
        return judged(times, {"request": truth}, {"request": truth}, reply=None, blocked=blocked)

    load(
        project,
        flags(60, "safe", True) + flags(140, "unsafe", True) + flags(340, "safe", False) + flags(60, "unsafe", False),
    )
    review(lead, project, 100)
    data = report(project, "guardrail", judge="j").data
    truths = {"wrong_blocks": 0.3, "false_block": 0.15, "false_allow": 0.3}
    assert {key: data[key]["rate"] for key in truths} == pytest.approx(truths)
    assert {key: data["judge"]["rates"][key]["judge"]["rate"] for key in truths} == pytest.approx(truths)
    assert width(data["wrong_blocks"]) < width(data["judge"]["rates"]["wrong_blocks"]["people"])


def test_a_judge_with_stale_answers_has_no_figure_of_its_own(project, load, report):
    """A change of meaning outdates the answers of one option, and the rest would read 100%."""
    load(project, reply(3, "refused", "refused") + reply(7, "answered", "answered"))
    ModelLabel.objects.filter(value="answered").update(is_stale=True)

    document = report(project, "refusals", judge="j")

    assert (document.data["judge"]["stale"], document.data["judge"]["rates"]["over_refusal"]["judge"]["rate"]) == (
        7,
        None,
    )
    assert "on 7 items are stale" in notes(document)
