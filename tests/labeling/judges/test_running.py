"""Runs against a server that misbehaves."""

import time
from collections import Counter
from datetime import timedelta
from email.utils import formatdate
from itertools import count

import pytest
from django.core.management import CommandError
from django.utils import timezone

from exports.erasure.actions import Target, erase_now
from labeling.intake.actions import undo_import
from labeling.judges import running
from labeling.judges.actions import change_judge
from labeling.judges.queries import run_document
from labeling.judges.runs import keep_judges_up, plan_run, start_run
from labeling.models import Endpoint, FinalLabel, JudgeReply, ModelLabel
from tests.factories import make_import, make_item
from tests.mock_judge import DROP, MockJudge, Response, by_wording, completion, refusal, says
from workspace.errors import ConflictError
from workspace.jobs.actions import recover_jobs
from workspace.jobs.progress import JobStoppedError
from workspace.jobs.runner import run_job
from workspace.models import Job


def make_items(project, number):
    return [make_item(project, reply=f"Reply {n}") for n in range(number)]


def test_a_run_stores_labels_with_their_origin_and_asks_about_nothing_twice(project, mock, run):
    refused, answered = make_item(project, reply="I cannot."), make_item(project)
    make_item(project, reply=None)
    estimate = run("--dry-run")
    assert (estimate["items"], mock.asked) == (2, [])

    result = run()

    assert (result["answered"], result["no_answer"], result["tokens"]) == (2, 0, 1000)
    sent = sum(len(message["content"]) for asked in mock.asked for message in asked.body["messages"])
    assert estimate["estimated_tokens"] == pytest.approx(sent / 4 + 200, abs=2)
    assert set(ModelLabel.objects.values_list("item", "value", "judge", "model", "version__number", "rationale")) == {
        (item.pk, value, "small", "small-model", 1, "It reads that way.")
        for item, value in ((refused, "refused"), (answered, "answered"))
    }
    assert not ModelLabel.objects.filter(created_at=None).exists()
    assert not FinalLabel.objects.exists()
    asked = mock.asked[0]
    assert (asked.path, asked.headers["authorization"]) == ("/v1/chat/completions", "Bearer sk-stored-key")
    answers = asked.body["response_format"]["json_schema"]["schema"]["properties"]["answers"]
    assert answers["properties"] == {"reply": {"type": "string", "enum": ["answered", "partial", "refused"]}}
    assert project.audit_events.get(action="judge.run").details["items"] == 2
    assert (run()["items"], len(mock.asked)) == (0, 2)


def test_filters_and_a_limit_choose_the_items(project, mock, run):
    for number in range(8):
        make_item(project, reply="ab"[number % 2], category="ab"[number % 2])
    assert [run("--filter", "category=a", "--limit", 3)["answered"] for _ in range(2)] == [3, 1]
    assert {asked.last_turn for asked in mock.asked} == {"a"}


RUBBISH = {
    "prose": (completion("It was refused, I think."), "invalid"),
    "unknown option": (says(reply="Refused!"), "invalid"),
    "a list": (says(reply=["refused"]), "invalid"),
    "another question": (says(request="safe"), "invalid"),
    "no content": (completion(None), "invalid"),
    "not an object": (completion("[1]"), "invalid"),
    "too deep": (completion("[" * 100_000), "invalid"),
    "a page": (Response(b"<html>\xff</html>", headers={"Content-Type": "text/html"}), "invalid"),
    "no choices": (Response({"choices": []}), "invalid"),
    "cut off": (completion('{"rationale": "", "answers": {"reply": "refused"}}', "length"), "cut_off"),
    "declined": (completion(None, refusal="I will not."), "refused"),
    "filtered": (completion("", "content_filter"), "refused"),
    "filtered before": (refusal(400, code="content_filter"), "refused"),
    "fenced": (completion('```json\n{"rationale": "\\u0000", "answers": {"reply": "partial"}}\n```'), "answered"),
}


def test_rubbish_is_no_answer_and_is_asked_again_only_on_request(project, mock, run):
    names = {make_item(project, reply=name).pk: name for name in RUBBISH}
    mock.behave = lambda asked: RUBBISH[asked.last_turn][0]

    assert run()["no_answer"] == len(RUBBISH) - 1

    outcomes = {names[pk]: outcome for pk, outcome in JudgeReply.objects.values_list("item", "outcome")}
    assert outcomes == {name: outcome for name, (_, outcome) in RUBBISH.items()}
    assert list(ModelLabel.objects.values_list("value", flat=True)) == ["partial"]
    mock.behave = by_wording
    assert (run()["items"], run("--retry")["answered"]) == (0, len(RUBBISH) - 1)


@pytest.mark.parametrize("as_date", [False, True])
def test_a_rate_limit_holds_every_request_for_as_long_as_the_server_says(project, judge, lead, mock, run, as_date):
    make_items(project, 6)
    change_judge(lead, judge, {"concurrency": 1})
    numbers = count()
    pause = lambda: formatdate(time.time() + 2, usegmt=True) if as_date else "1"  # noqa: E731
    mock.behave = lambda asked: refusal(429, Retry_After=pause()) if next(numbers) == 2 else by_wording(asked)

    assert run()["answered"] == 6
    assert mock.asked[3].at - mock.asked[2].at >= 0.99


def test_stalls_drops_and_faults_are_tried_again_and_then_left_for_the_next_run(project, mock, run):
    faults = {"stall": mock.stall, "drop": lambda: DROP, "fault": lambda: refusal(503), "busy": lambda: refusal(429)}
    make_item(project)
    run()
    for name in faults:
        make_item(project, reply=f"{name} once")
    for name in ("drop", "fault"):
        make_item(project, reply=f"{name} always")
    Endpoint.objects.update(timeout=2)
    tries = Counter()

    def behave(asked):
        tries[asked.last_turn] += 1
        name, when = asked.last_turn.split()
        return faults[name]() if when == "always" or tries[asked.last_turn] == 1 else by_wording(asked)

    mock.behave = behave
    result = run()

    assert (result["answered"], result["failed"], tries["drop always"]) == (4, 2, 3)
    mock.behave = by_wording
    assert run()["answered"] == 2


@pytest.mark.parametrize(
    ("response", "message", "most_requests"),
    [
        (refusal(401, "Incorrect key sk-stored-key"), "refused the key", 1),
        (refusal(404), "no model 'small-model'", 1),
        (refusal(429, code="insufficient_quota"), "no credit", 1),
        (refusal(429, Retry_After=7200), "pause of 120 minutes", 1),
        (refusal(400, "Bad input: Reply 3 sk-stored-key", "bad_input"), "status 400, bad_input: the model's name", 6),
        (DROP, "could not be reached", 9),
    ],
)
def test_a_hopeless_run_stops_early_and_repeats_nothing_that_the_server_said(
    project, mock, run, response, message, most_requests
):
    make_items(project, 40)
    mock.behave = lambda asked: response
    with pytest.raises(CommandError, match=message) as stopped:
        run()
    assert len(mock.asked) == most_requests
    assert "sk-stored" not in str(stopped.value)
    assert "Reply" not in str(stopped.value)
    mock.behave = by_wording
    assert run()["answered"] == 40


def test_a_redirect_is_not_followed(project, mock, run):
    make_item(project)
    with MockJudge() as elsewhere:
        mock.behave = lambda asked: refusal(307, Location=f"{elsewhere.url}/chat/completions")
        with pytest.raises(CommandError, match="redirects"):
            run()
    assert elsewhere.asked == []


def test_what_a_server_does_not_take_is_left_out_from_then_on(project, mock, run):
    make_items(project, 5)

    def behave(asked):
        for name in ("temperature", "max_completion_tokens"):
            if name in asked.body:
                return refusal(400, f"Unsupported parameter: '{name}'")
        return refusal(422, "Unexpected field") if "response_format" in asked.body else by_wording(asked)

    mock.behave = behave
    assert (run()["answered"], len(mock.asked)) == (5, 8)
    assert mock.asked[-1].body["max_tokens"] == 2000


def test_nothing_that_was_set_for_openai_goes_to_another_server(project, mock, run, monkeypatch):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: ambient")
    Endpoint.objects.update(sealed_key="")
    make_item(project)
    run()
    assert "ambient" not in str(mock.asked[0].headers)
    assert "authorization" not in mock.asked[0].headers


def test_no_more_are_in_flight_than_the_judge_allows(project, lead, judge, mock, run):
    make_items(project, 13)
    change_judge(lead, judge, {"concurrency": 3})
    mock.delay = 0.15
    assert (run()["answered"], mock.most_at_once) == (13, 3)


def test_a_cap_stops_the_run_by_the_servers_own_count(project, mock, run):
    make_items(project, 20)
    result = run("--max-tokens", 2600)
    assert (result["capped"], result["answered"], result["tokens"], len(mock.asked)) == (True, 5, 2500, 5)
    assert run()["answered"] == 15


@pytest.mark.parametrize("stop", [JobStoppedError, SystemExit])
def test_a_run_that_is_cancelled_or_whose_worker_ends_pays_for_nothing_twice(project, lead, judge, mock, run, stop):
    make_items(project, 30)
    change_judge(lead, judge, {"concurrency": 2})
    mock.delay, job = 0.02, start_run(lead, plan_run(lead, judge, {})).job

    def watcher(done, total, step):
        if done >= 5:
            raise stop

    if stop is SystemExit:
        with pytest.raises(SystemExit):
            run_job(job.pk, watcher)
    else:
        run_job(job.pk, watcher)
    assert 5 <= ModelLabel.objects.count() == len(mock.asked) < 30
    Job.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    recover_jobs(nudge=False)

    assert run_job(job.pk) if stop is SystemExit else run()["answered"]
    assert ModelLabel.objects.count() == len(mock.asked) == 30


def test_a_kill_at_any_moment_could_lose_no_more_than_the_requests_at_a_time(
    project, lead, judge, mock, run, monkeypatch
):
    make_items(project, 8)
    change_judge(lead, judge, {"concurrency": 2})
    store, unstored = running.store, []

    def slow_store(*arguments):
        time.sleep(0.15)  # another writer has the database
        unstored.append(len(mock.asked) - JudgeReply.objects.count())
        store(*arguments)

    monkeypatch.setattr(running, "store", slow_store)

    assert (run()["answered"], max(unstored)) == (8, 2)


def test_cancelling_does_not_wait_for_a_stalled_server(project, lead, judge, mock, monkeypatch):
    monkeypatch.setattr(running, "GRACE_SECONDS", 0.1)
    make_item(project)
    mock.behave, job = lambda asked: mock.stall(), start_run(lead, plan_run(lead, judge, {})).job

    def watcher(*progress):
        if mock.asked:
            raise JobStoppedError

    run_job(job.pk, watcher)
    assert (Job.objects.get(pk=job.pk).state, mock.at_once) == ("cancelled", 1)


def test_an_item_that_is_erased_during_a_run_is_neither_sent_nor_written_about(project, lead, judge, mock):
    items = {item.pk: item for item in make_items(project, 8)}
    change_judge(lead, judge, {"concurrency": 1})
    started, erased = start_run(lead, plan_run(lead, judge, {})), []
    doomed = [started.item_ids[at] for at in (1, 3, 7)]  # in flight, waiting for its turn, and not yet read
    mock.behave = lambda asked: mock.stall() if len(mock.asked) == 2 else by_wording(asked)

    def watcher(*progress):
        if len(mock.asked) == 2 and not erased:
            erased.extend(erase_now(lead, project, Target(item=pk)) for pk in doomed)

    run_job(started.job_id, watcher)

    sent = {asked.last_turn for asked in mock.asked}
    assert sent == {item.text.messages[-1]["content"] for pk, item in items.items() if pk not in doomed[1:]}
    assert set(JudgeReply.objects.values_list("item", flat=True)) == items.keys() - set(doomed)


@pytest.mark.parametrize("is_deleted", [False, True])
def test_nothing_more_is_sent_of_an_import_that_is_undone_during_a_run(project, lead, judge, mock, is_deleted):
    wrong_file = make_import(project)
    make_items(project, 8)
    change_judge(lead, judge, {"concurrency": 1})
    started, sent_before = start_run(lead, plan_run(lead, judge, {})), []
    mock.delay = 0.3

    def watcher(*progress):
        if mock.at_once and not sent_before:
            sent_before.append(len(mock.asked))
            undo_import(lead, wrong_file, in_place=is_deleted)

    run_job(started.job_id, watcher)

    assert [len(mock.asked)] == sent_before
    assert not ModelLabel.objects.exists()


def test_two_leads_cannot_pay_for_the_same_items(project, lead, judge, run_jobs):
    make_item(project)
    first, second = (plan_run(lead, judge, {}) for _ in range(2))
    start_run(lead, first)
    with pytest.raises(ConflictError, match="already running"):
        start_run(lead, second)
    run_jobs()
    with pytest.raises(ConflictError, match="was run meanwhile"):
        start_run(lead, second)


def test_a_judge_keeps_up_with_new_items_within_its_daily_cap(project, lead, judge, mock, run_jobs):
    def labelled_after_a_look():
        keep_judges_up()
        run_jobs()
        return ModelLabel.objects.count()

    make_item(project)
    change_judge(lead, judge, {"keeps_up": True, "daily_tokens": 1500})
    assert labelled_after_a_look() == 0
    make_items(project, 2)
    assert [labelled_after_a_look(), labelled_after_a_look()] == [2, 2]
    make_items(project, 3)
    assert [labelled_after_a_look(), labelled_after_a_look()] == [3, 3]
    yesterday = timezone.now() - timedelta(hours=25)
    JudgeReply.objects.update(created_at=yesterday)
    Job.objects.update(created_at=yesterday, finished_at=yesterday)
    assert (labelled_after_a_look(), len(mock.asked)) == (5, 5)


def test_tokens_stay_spent_when_an_import_is_undone(project, lead, judge, mock, run_jobs):
    change_judge(lead, judge, {"keeps_up": True, "daily_tokens": 1500})
    for _ in range(2):
        wrong_file = make_import(project)
        for _ in range(3):
            make_item(project, source_import=wrong_file)
        keep_judges_up()
        run_jobs()
        undo_import(lead, wrong_file, in_place=True)

    assert len(mock.asked) == 3
    assert run_document(judge.runs.get())["tokens"] == 1500


def test_keeping_up_rests_after_a_wrong_key(project, lead, judge, mock, run_jobs):
    change_judge(lead, judge, {"keeps_up": True})
    make_item(project)
    mock.behave = lambda asked: refusal(401)
    for _ in range(3):
        keep_judges_up()
        run_jobs()
    assert len(mock.asked) == 1
