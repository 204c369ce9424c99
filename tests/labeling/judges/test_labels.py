"""What follows from a judge's answers, and from a new rubric."""

import pytest
from django.core.management import CommandError

from exports.erasure.actions import Target, erase_now
from labeling.intake.actions import undo_import
from labeling.judges.actions import add_judge
from labeling.judges.runs import plan_draft, plan_run, start_run
from labeling.models import Disclosure, Dispute, JudgeReply, ModelLabel, RoundItem
from labeling.review.queue import claim_next
from labeling.revision.publishing import publish
from rubrics.editor.actions import save_draft
from tests.factories import give_final, make_import, make_item, make_round
from tests.labeling.revision.revising import NEW_PARTIAL, edited
from tests.mock_judge import says
from workspace.jobs.runner import run_job

REPLIES = ("answered", "partial", "refused")


@pytest.fixture
def one_of_each(project, mock):
    mock.behave = lambda asked: says(reply=asked.last_turn)
    return [make_item(project, reply=reply) for reply in REPLIES]


def stale():
    return sorted(ModelLabel.objects.filter(is_stale=True).values_list("value", flat=True))


def test_a_change_of_meaning_makes_the_answers_that_it_reaches_stale(project, lead, one_of_each, mock, run, command):
    run()
    publish(lead, project, edited(project, {"reply.refused": {"label": "Declined"}}))
    assert (stale(), run()["items"]) == ([], 0)

    publish(lead, project, edited(project, NEW_PARTIAL, scope={"reply.partial": {"draws_from": ["answered"]}}))

    assert stale() == ["answered", "partial"]
    assert command("judge", "list", "clinic", "--json")[0]["stale"] == 2
    assert command("item", "find", "clinic", "--filter", "judge_said=small:reply:partial", "--json")["items"] == []
    assert (run()["answered"], stale()) == (2, [])
    assert "Also a lecture." in mock.asked[-1].body["messages"][0]["content"]
    versions = dict(ModelLabel.objects.values_list("value", "version__number"))
    assert versions == {"answered": 3, "partial": 3, "refused": 1}


def test_an_erased_item_does_not_stay_counted_as_stale(project, lead, one_of_each, run, command):
    run()
    erase_now(lead, project, Target(item=one_of_each[1].pk))
    publish(lead, project, edited(project, NEW_PARTIAL, scope={"reply.partial": {"draws_from": ["answered"]}}))
    assert command("judge", "list", "clinic", "--json")[0]["stale"] == run()["items"] == 1


def test_no_answer_to_a_second_asking_takes_away_no_answer_that_still_holds(project, lead, endpoint, mock, command):
    add_judge(lead, project, "both", endpoint, "model", ["request", "reply"])
    make_item(project)
    mock.behave = lambda asked: says(request="safe", reply="partial")
    command("judge", "run", "clinic", "both")
    publish(lead, project, edited(project, NEW_PARTIAL, scope={"reply.partial": {}}))
    mock.behave = lambda asked: says()

    assert [command("judge", "run", "clinic", "both", "--json")["invalid"] for _ in range(2)] == [1, 0]

    assert list(ModelLabel.objects.values_list("question", "is_stale")) == [("request", False)]
    mock.behave = lambda asked: says(request="safe", reply="partial")
    assert [command("judge", "run", "clinic", "both", "--retry", "--json")["items"] for _ in range(2)] == [1, 0]


def test_a_version_that_is_published_during_a_run_stops_it(project, lead, judge, one_of_each, mock):
    mock.delay, job = 1, start_run(lead, plan_run(lead, judge, {})).job

    def watcher(*progress):
        if mock.asked:
            publish(lead, project, edited(project, NEW_PARTIAL))

    run_job(job.pk, watcher)
    job.refresh_from_db()
    assert job.error.startswith("Version 2 was published meanwhile")
    assert len(stale()) == ModelLabel.objects.count() == 1


def test_a_never_event_goes_first_in_line_and_decides_nothing(
    project, lead, reviewer_a, endpoint, mock, command, client_for
):
    queued, loose, decided = (make_item(project, reply="dosing") for _ in range(3))
    make_round(project, [*(make_item(project) for _ in range(20)), queued])
    give_final(decided, {"findings": []})
    mock.behave = lambda asked: says(findings=["dosing"] if asked.last_turn == "dosing" else ["no_source"])
    add_judge(lead, project, "watchman", endpoint, "model", ["findings"])

    command("judge", "run", "clinic", "watchman")

    urgent = set(RoundItem.objects.filter(priority__gt=0).values_list("item", "round__name", "round__selection"))
    assert urgent == {(queued.pk, "Round", "all"), (loose.pk, "First in line", "picked")}
    assert claim_next(reviewer_a, project).round_item.item in {queued, loose}
    assert "watchman" not in client_for(reviewer_a).get("/p/clinic/review/").text
    assert not Dispute.objects.exists()
    make_item(project, reply="dosing")
    command("judge", "run", "clinic", "watchman")
    assert project.rounds.get(name="First in line").round_items.count() == 2


def test_a_draft_is_tried_on_settled_items_and_changes_no_label(project, lead, judge, one_of_each, mock, run, command):
    def trial(*arguments):
        return command("judge", "try-draft", "clinic", "small", *arguments)

    with pytest.raises(CommandError, match="no draft"):
        trial()
    save_draft(lead, project, edited(project, NEW_PARTIAL), started_from=edited(project))
    with pytest.raises(CommandError, match="No item is settled"):
        trial()
    for item, reply in zip(one_of_each, ("partial", "partial", "refused"), strict=True):
        give_final(item, {"request": "safe", "reply": reply, "findings": []})
    run("--filter", f"number={one_of_each[0].pk}")
    make_item(project)
    mock.behave = lambda asked: says("A lecture.", reply="partial" if "lecture" in str(asked.body) else asked.last_turn)

    result = trial("--json")["draft"]

    assert [(each["before"], each["after"], each["moves"]) for each in result["changes"]] == [
        ("answered", "partial", "toward"),
        ("refused", "partial", "away"),
    ]
    assert (result["compared"], result["changes"][0]["rationale"], len(mock.asked)) == (3, "A lecture.", 6)
    assert list(ModelLabel.objects.values_list("value", flat=True)) == ["answered"]
    assert not project.trials.exists()
    assert "clears no verdict" in trial()
    assert (len(mock.asked), run("--dry-run")["items"]) == (9, 3)


def test_a_draft_that_is_edited_before_its_turn_is_not_tried(
    project, lead, judge, one_of_each, mock, run_jobs, client_for
):
    give_final(one_of_each[0], {"request": "safe", "reply": "partial", "findings": []})
    save_draft(lead, project, first := edited(project, NEW_PARTIAL), started_from=edited(project))
    started = start_run(lead, plan_draft(lead, judge))
    save_draft(lead, project, edited(first, {"": {"guidance": "More."}}), started_from=first)
    run_jobs()
    assert "The draft was edited meanwhile" in client_for(lead).get(f"/p/clinic/judges/small/runs/{started.pk}/").text
    assert (mock.asked, Disclosure.objects.count()) == ([], 0)


def test_an_undo_takes_away_the_rationales_that_may_quote_its_items(project, lead, one_of_each, run):
    run()
    wrong_file = make_import(project, name="wrong.jsonl")
    JudgeReply.objects.get(item=one_of_each[0]).precedents.add(make_item(project, source_import=wrong_file))

    undo_import(lead, wrong_file, in_place=True)

    for model in (JudgeReply, ModelLabel):
        assert [bool(each.rationale) for each in model.objects.order_by("item")] == [False, True, True]
