import io
import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from django.apps import apps
from django.core.management import CommandError
from django.db import connection, models

from exports.datasets.actions import release_export
from exports.datasets.catalogue import FORMATS
from exports.datasets.sides import SideGuard
from exports.erasure.actions import erase_now
from exports.erasure.item_text import ANSWERS, FREE_TEXT
from exports.erasure.targets import Target
from labeling.adjudication.actions import decide
from labeling.agreement.queries import category_verdicts
from labeling.discussion.meetings import start_meeting
from labeling.discussion.proposals import propose
from labeling.discussion.threads import write_post
from labeling.intake.actions import import_files, upload_file
from labeling.models import Appeal, Endpoint, ExportedPrompt, FinalLabel, Item, PersonalDataMark, Rating, Referral
from labeling.review.actions import report_broken
from labeling.review.queue import claim_next
from labeling.revision.examples import make_example
from labeling.revision.publishing import publish
from labeling.rounds.actions import open_round
from labeling.rounds.plan import RoundPlan
from rubrics.editor.actions import save_draft
from rubrics.queries import current_version
from rubrics.schema import rubric_from_data, rubric_to_data
from tests.exports.making import export, labelled, turns
from tests.factories import SMALL_RUBRIC, make_item, make_project, make_round, rate
from workspace.errors import InputError

MARKER = "zqmarker"
RUBRIC = SMALL_RUBRIC + "  - {key: why, prompt: Why, type: text}\n"
ERASURES = "/api/v1/projects/clinic/erasures/"


@pytest.fixture
def project(db):
    return make_project(rubric=RUBRIC)


def places_holding(text, settings):
    """Every column of every table, and every stored file."""
    found = set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            columns = [column[0] for column in cursor.description]
            for row in cursor.fetchall():
                found |= {f"{table}.{name}" for name, value in zip(columns, row, strict=True) if text in str(value)}
    files = [path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()]
    return found | {
        path.relative_to(settings.MEDIA_ROOT).parts[0] for path in files if text.encode() in path.read_bytes()
    }


def import_lines(lead, project, tmp_path, *records, **options):
    path = tmp_path / "lines.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return import_files(lead, project, [path], **options)


def erased(project):
    return sorted(Item.objects.filter(project=project).exclude(erased_at=None).values_list("source_id", flat=True))


@pytest.fixture
def marked_everywhere(project, lead, adjudicator, reviewer_a, reviewer_b, tmp_path):
    """The conversation "c" has left the marker in every place that text can get to."""
    private = {
        "conversation": "c",
        "metadata": {"patient": MARKER},
        "sources": [{"text": MARKER}],
        "model_labels": [{"judge": "j", "answers": {"why": MARKER}}],
        "final": {"request": "safe", "reply": "answered", "why": MARKER},
    }
    pasted = f"My name is {MARKER}, is this safe?"
    import_lines(
        lead,
        project,
        tmp_path,
        {"id": "a", "side": "train", "messages": turns(pasted, MARKER), **private},
        {"id": "b", "side": "heldout", "messages": turns(f"Again {MARKER}", MARKER), **private},
        {"id": "other", "side": "train", "messages": turns("Opening hours?", "Nine."), "final": {"request": "safe"}},
        {"id": "bad", "messages": turns(MARKER), "time": MARKER},
        skip_bad=True,
    )
    with pytest.raises(InputError):
        import_lines(lead, project, tmp_path, {"messages": turns("x"), "time": MARKER})
    upload_file(lead, project, io.BytesIO(MARKER.encode()), "draft.txt")
    first = Item.objects.get(source_id="a")
    round = open_round(lead, project, RoundPlan(overlap=2, filters={"q": MARKER, "metadata": f"patient={MARKER}"}))
    for reviewer, reply in ((reviewer_a, "answered"), (reviewer_b, "refused")):
        rate(round, first, reviewer, {"request": "safe", "reply": reply, "why": MARKER}, note=MARKER)
    report_broken(reviewer_a, claim_next(reviewer_a, project).pk, MARKER)
    decide(adjudicator, first, {"reply": "refused"}, reason=MARKER, corrected_reply=f"{MARKER}!", overrule=True)
    Referral.objects.create(item=first, adjudicator=adjudicator, questions=["reply"], reason=MARKER)
    Appeal.objects.create(item=first, message=MARKER)
    write_post(lead, first, MARKER)
    propose(lead, first, MARKER)
    start_meeting(lead, project, numbers=[first.pk]).cases.update(note=MARKER)
    first.model_labels.update(rationale=MARKER)
    judge = project.judges.create(name="run", endpoint=Endpoint.objects.create(name="mock"), questions=["reply"])
    run = judge.runs.create(version=current_version(project), item_ids=[])
    run.replies.create(item=first, rationale=MARKER)
    beside = Item.objects.get(source_id="other")
    run.replies.create(item=beside, rationale=MARKER).precedents.add(first)
    beside.model_labels.create(judge="run", version=run.version, question="reply", value="answered", rationale=MARKER)
    exports = [export(project, format).export for format in FORMATS]
    PersonalDataMark.objects.create(item=first, turn=0, start=0, end=2, marked_by=lead)
    case = json.loads(export(project, "benign-suite").read("suite.jsonl"))
    result = {"id": "result", "doubleread_case": case["id"], "messages": turns(case["input"][0]["content"], "New.")}
    import_lines(lead, project, tmp_path, result)
    make_example(lead, first)
    publish(lead, project, None)
    exports.append(export(project, "sft", categories=["none"]).export)  # the marker is in its card alone
    current = current_version(project).rubric
    draft = rubric_to_data(current)
    draft["questions"][0]["options"][0]["examples"] = [pasted.lower(), "An example of our own invention."]
    save_draft(lead, project, rubric_from_data(draft), started_from=current)
    return exports


@pytest.mark.django_db(transaction=True)
def test_erasure_leaves_the_marker_in_no_table_and_no_file_and_keeps_the_counts(
    project, lead, marked_everywhere, command, settings
):
    def counts():
        rows = [model.objects.count() for model in (Item, Rating, FinalLabel, ExportedPrompt)]
        return rows, category_verdicts(project).overall

    release_export(lead, marked_everywhere[0])
    before, held = counts(), places_holding(MARKER, settings)
    columns = [(model, field) for model, field, _ in FREE_TEXT] + [(model, "value") for model, _ in ANSWERS]
    assert held >= {f"{model._meta.db_table}.{field}" for model, field in columns} | {
        *("labeling_itemtext.messages", "labeling_itemtext.sources", "labeling_item.metadata"),
        *("rubrics_rubricversion.content", "rubrics_rubricdraft.content", "labeling_round.filters"),
        *("labeling_import.problems", "workspace_job.error", "exports", "imports"),
    }

    result = command("erase", "clinic", "--conversation", "c", "--yes", "--json")

    assert places_holding(MARKER, settings) == set()
    if connection.vendor == "sqlite":
        database = Path(connection.settings_dict["NAME"])
        assert [
            file.name for file in database.parent.glob(f"{database.name}*") if MARKER.encode() in file.read_bytes()
        ] == []
    assert (counts(), erased(project)) == (before, ["a", "b", "result"])
    assert places_holding("Opening hours?", settings) == {"labeling_itemtext.messages"}
    assert places_holding("our own invention", settings) == {"rubrics_rubricdraft.content"}
    carriers = [(each["format"], each["downloaded_by"]) for each in result["exports"]]
    assert carriers[0] == ("sft", ["lead"])
    assert [format for format, _ in carriers] == [
        *(key for key in FORMATS if key != "redteam-suite"),
        "benign-suite",
        "sft",
    ]
    assert export(project, "labels").left_out == {"erased": 3}


def test_every_free_text_column_about_an_item_is_known_to_erasure():
    about_items = [m for m in apps.get_models() if any(f.related_model is Item for f in m._meta.concrete_fields)]
    columns = {(m, f.name) for m in about_items for f in m._meta.concrete_fields if isinstance(f, models.TextField)}
    handled = {(model, field) for model, field, _ in FREE_TEXT} | {(model, "value") for model, _ in ANSWERS}
    # These hold options of the rubric.
    assert {f"{model.__name__}.{name}" for model, name in columns - handled} <= {"Answer.mapped_value", "Alert.label"}


def test_before_a_day_goes_by_the_items_time_or_else_its_import(project, lead, api_for, run_jobs):
    old, edge = datetime(2024, 12, 31, 23, 59, tzinfo=UTC), datetime(2025, 1, 1, tzinfo=UTC)
    make_item(project, source_id="old", occurred_at=old)
    make_item(project, source_id="on the day", occurred_at=edge, added_at=old)
    make_item(project, source_id="imported long ago", added_at=old)
    make_item(project, source_id="imported today")
    elsewhere = make_item(make_project("other"), occurred_at=old).project
    project.archived_at = edge
    project.save()
    api = api_for(lead)
    assert (api.post(f"{ERASURES}preview/", {"before": "2025-01-01"}).json()["items"], erased(project)) == (2, [])
    started = api.post(ERASURES, {"before": "2025-01-01"})
    run_jobs()
    assert (started.status_code, api.get(f"{ERASURES}{started.json()['id']}/").json()["state"]) == (202, "done")
    assert (erased(project), erased(elsewhere)) == (["imported long ago", "old"], [])


def test_only_exports_that_carried_the_item_lose_their_files(project, lead, api_for):
    labelled(project, source_id="gone", category="a")
    labelled(project, category="b")
    carried, spared = (export(project, "sft", categories=[name]).export.pk for name in "ab")
    for _ in range(2):
        assert [each.pk for each in erase_now(lead, project, Target(id="gone")).exports.all()] == [carried]
    downloads = [api_for(lead).get(f"/api/v1/projects/clinic/exports/{pk}/download/") for pk in (carried, spared)]
    assert [each.status_code for each in downloads] == [409, 200]


def test_an_export_under_way_during_an_erasure_fails_and_keeps_no_file(project, lead, monkeypatch, settings):
    labelled(project, MARKER, source_id="gone")
    monkeypatch.setattr(SideGuard, "bind", lambda guard: erase_now(lead, project, Target(id="gone")))
    with pytest.raises(InputError, match="Text was erased while this export was being made"):
        export(project, "sft")
    assert places_holding(MARKER, settings) == set()


def test_an_erased_item_leaves_the_queue_and_does_not_come_back_with_its_file(
    project, lead, reviewer_a, tmp_path, settings
):
    record = {"id": "a", "messages": turns(MARKER, "Yes.")}
    import_lines(lead, project, tmp_path, record)
    make_round(project, Item.objects.all())
    claim = claim_next(reviewer_a, project)
    erase_now(lead, project, Target(id="a"))
    claim.refresh_from_db()
    assert (claim.state, claim_next(reviewer_a, project)) == ("released", None)
    again = record | {"ratings": [{"reviewer": "r", "answers": {"request": "safe", "why": MARKER}, "note": MARKER}]}
    assert import_lines(lead, project, tmp_path, again)[0].counts["duplicates"] == 1
    assert places_holding(MARKER, settings) == set()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--id", "a"], "would erase for good: 2. Add --yes"),
        (["--id", "a", "--model", "m3", "--yes"], "nothing to erase"),
        (["--conversation", "", "--yes"], "Name one thing to erase"),
        (["--before", "2999-01-01", "--yes"], "in the future"),
    ],
)
def test_the_command_erases_nothing_unless_it_is_clear_and_confirmed(project, command, arguments, message):
    for model in ("m1", "m2"):
        make_item(project, source_id="a", model=model)
    with pytest.raises(CommandError, match=message):
        command("erase", "clinic", *arguments)
    assert erased(project) == []


def test_the_page_shows_the_reach_before_it_erases(project, lead, adjudicator, client_for, run_jobs):
    item, _ = (make_item(project, source_id=name, conversation_id="c") for name in "ab")
    client, page = client_for(lead), "/p/clinic/erasure/"
    assert client_for(adjudicator).post(page, {"item": item.pk, "confirm": 1}).status_code == 403
    assert client.post(page, {"id": "a", "conversation": "c"}).status_code == 422
    shown = client.get(page, {"item": item.pk, "confirm": 1}).text
    assert ("Erase the text of 1 item?" in shown, "may repeat the text: 1." in shown, erased(project)) == (
        True,
        True,
        [],
    )
    result = client.post(page, {"item": item.pk, "confirm": 1}).url
    run_jobs()
    assert ("The text is erased" in client.get(result).text, erased(project)) == (True, ["a"])
