import random

import pytest
from django.core.management import CommandError

from labeling.agreement.queries import agreement_figures, category_verdicts
from labeling.agreement.scope import Scope
from labeling.models import Answer, CachedFigures, Import, Item
from tests import factories
from tests.labeling.agreement.building import AGREEING, DIVIDED, add_items, add_ratings, add_version
from workspace.db import read_snapshot
from workspace.models import Job


def cells(project, **scope):
    return agreement_figures(project, Scope(**scope)).value.questions["request"].by


def alphas(project, **scope):
    return {name: cell.alpha for name, cell in cells(project, **scope).items()}


def test_the_command_and_the_api_give_the_same_document_worst_first(project, observer, command, api_for):
    add_ratings(project, AGREEING * 4, "clear")
    add_ratings(project, DIVIDED, "murky")
    document = command("agreement", "clinic", "--json")
    request = document["questions"]["request"]
    assert [(name, cell["verdict"]) for name, cell in request["by"].items()] == [
        ("murky", "revise"),
        ("clear", "reliable"),
    ]
    expected = {"items": 100, "alpha": 0.801, "raw": 0.9, "ac1": 0.8, "fleiss": 0.8, "verdict": "reliable"}
    assert {name: request["overall"][name] for name in expected} == pytest.approx(expected)
    assert list(request["options"]) == ["safe", "unsafe"]
    assert document["questions"]["reply"]["overall"]["undefined"]["alpha"] == "No item has two ratings yet."
    assert api_for(observer).get("/api/v1/projects/clinic/agreement/").json() == document


def test_the_table_names_each_verdict_and_check_fails_on_a_held_category(project, command):
    add_ratings(project, AGREEING, "clear")
    assert "reliable: Reviewers agree well." in command("agreement", "clinic", "--check")
    add_ratings(project, DIVIDED, "murky")
    with pytest.raises(CommandError, match="request: murky") as failure:
        command("agreement", "clinic", "--check")
    assert failure.value.returncode == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--by", "colour"], "cannot be split by 'colour'. Use one of: category, model"),
        (["--round", "999999"], "There is no round 999999"),
        (["--rubric-version", "7"], "There is no version 7. The newest is 1."),
        (["--diagnose", "mood"], "'mood' has no agreement. Use one of: request, reply."),
        (["--diagnose", "request", "--group", "x"], "No item has the category 'x'."),
        (["--group", "x"], "--group goes with --diagnose"),
    ],
)
def test_bad_input_names_its_cause(project, command, arguments, message):
    with pytest.raises(CommandError, match=message) as failure:
        command("agreement", "clinic", *arguments)
    assert failure.value.returncode == 2


def test_only_counted_answers_are_evidence(project):
    add_ratings(project, AGREEING)
    for standing in set(Answer.Standing) - {Answer.Standing.COUNTED}:
        add_ratings(project, ["su"], standing=standing)
    assert (cells(project)["general"].items, alphas(project)) == (20, {"general": 1})


def test_an_import_that_has_not_committed_adds_neither_items_nor_ratings(project):
    pending = factories.make_import(project, state=Import.State.PENDING)
    add_ratings(project, DIVIDED, items=add_items(project, 20, source_import=pending, category="hidden"))
    add_ratings(project, DIVIDED, "known", source_import=pending)
    assert {name: cell.items for name, cell in cells(project).items()} == {"known": 0}


def test_figures_split_by_model_metadata_and_final_label(project):
    first = add_items(project, 20, has_reply=True, model="m1", metadata={"site": "north", "0": 7})
    add_ratings(project, AGREEING, items=first)
    add_ratings(project, DIVIDED, items=add_items(project, 20))
    for item in first[:2]:
        factories.give_final(item, {"reply": "refused"})
    assert alphas(project, by="model") == {"(none)": 0.025, "m1": 1}
    assert alphas(project, by="site") == alphas(project, by="metadata.site") == {"(none)": 0.025, "north": 1}
    assert alphas(project, by="0") == {"(none)": 0.025, "7": 1}
    assert {name: cell.items for name, cell in cells(project, by="reply").items()} == {"(none)": 38, "refused": 2}


def test_the_rubric_can_name_the_default_split(db):
    project = factories.make_project(rubric=factories.SMALL_RUBRIC + "breakdown: reply\n")
    assert agreement_figures(project, Scope()).value.by == "reply"


def test_each_round_and_version_keeps_its_own_figures(project):
    old = add_ratings(project, DIVIDED)
    add_version(project, request=2)
    new = add_ratings(project, AGREEING)
    assert alphas(project, by="round") == {str(old.pk): 0.025, str(new.pk): 1}
    assert alphas(project, by="version") == {"1": 0.025, "2": 1}
    assert alphas(project, version=1) == alphas(project, round=old.pk) == {"general": 0.025}
    assert alphas(project) == {"general": 1}


def test_a_multi_question_is_judged_by_its_worst_option_and_an_empty_answer_counts(db):
    project = factories.make_project(rubric=factories.FULL_RUBRIC)
    patterns = [("dosing", "dosing"), ("", ""), ("no_source", ""), ("dosing,no_source", "dosing")] * 10
    add_ratings(project, patterns, question="findings")
    findings = agreement_figures(project, Scope()).value.questions["findings"]
    verdicts = {key: cell.verdict for key, cell in findings.options.items()}
    assert verdicts == {"dosing": "reliable", "no_source": "revise", "no_route": "too_few"}
    assert (findings.overall.option, findings.overall.items, findings.by["general"].verdict) == (
        "no_source",
        40,
        "revise",
    )


def test_no_figure_changes_when_items_and_reviewers_come_in_another_order(db):
    shuffler = random.Random(0)
    patterns = [shuffler.choices("su", k=shuffler.randint(1, 3)) for _ in range(40)]
    first, second = factories.make_project("first"), factories.make_project("second")
    add_ratings(first, patterns)
    add_ratings(second, [shuffler.sample(each, len(each)) for each in shuffler.sample(patterns, 40)])
    assert agreement_figures(first, Scope()).value == agreement_figures(second, Scope()).value


def test_figures_are_kept_until_ratings_or_thresholds_change(
    project, django_capture_on_commit_callbacks, django_assert_max_num_queries
):
    add_ratings(project, AGREEING)
    with django_capture_on_commit_callbacks(execute=True):
        first = agreement_figures(project, Scope())
    with django_assert_max_num_queries(4):
        assert agreement_figures(project, Scope()) == first
    project.verdict_min_items = 21
    assert cells(project)["general"].verdict == "too_few"
    project.verdict_min_items = 20
    add_ratings(project, DIVIDED)
    assert cells(project)["general"].items == 40


def test_slow_figures_reach_a_page_stale_while_one_job_renews_them(
    project, observer, run_jobs, django_capture_on_commit_callbacks, monkeypatch
):
    add_ratings(project, AGREEING)
    with django_capture_on_commit_callbacks(execute=True):
        category_verdicts(project)
    CachedFigures.objects.update(seconds=5)
    add_ratings(project, DIVIDED)
    assert not category_verdicts(project, viewer=observer).is_stale
    monkeypatch.setattr("labeling.figures.cache.LARGE_PROJECT", 30)
    for _ in range(2):
        shown = category_verdicts(project, viewer=observer)
    assert (shown.is_stale, shown.overall["request"].items, Job.objects.count()) == (True, 20, 1)
    assert category_verdicts(project).overall["request"].items == 40
    with django_capture_on_commit_callbacks(execute=True):
        run_jobs()
    shown = category_verdicts(project, viewer=observer)
    assert (shown.is_stale, shown.overall["request"].items) == (False, 40)


@pytest.mark.django_db(transaction=True)
def test_verdicts_can_be_read_inside_a_snapshot():
    project = factories.make_project()
    add_ratings(project, DIVIDED)
    with read_snapshot():
        assert category_verdicts(project).held_back == {"request": {"general"}}
        assert Item.objects.count() == 20


def test_a_published_trial_counts_under_the_version_that_it_became(project):
    trial = add_ratings(project, AGREEING, kind="trial", version=add_version(project, request=2, published=False))
    assert alphas(project, by="version") == {}
    project.rounds.filter(pk=trial.pk).update(kind="review", version=add_version(project, request=2))
    assert alphas(project, by="version") == {"2": 1}
