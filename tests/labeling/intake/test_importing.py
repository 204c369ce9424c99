import json
from contextlib import nullcontext
from unittest.mock import Mock

import pytest
from django.core.exceptions import PermissionDenied
from django.core.files.storage import default_storage
from django.db import connection

from exports.datasets.reviewers import reviewers_of
from labeling.adjudication.queries import waiting
from labeling.intake import importing, seen, staging, turns
from labeling.intake.actions import import_files, set_population, undo_import
from labeling.intake.live import file_appeal
from labeling.models import (
    Answer,
    Dispute,
    FinalLabel,
    Import,
    Item,
    ItemText,
    ModelLabel,
    Rating,
    Round,
    RoundItem,
    Score,
)
from labeling.rounds.queries import rounds_of
from tests import factories
from tests.installs import POSTGRESQL_URL
from tests.labeling.formats.files import jsonl, write
from workspace.errors import ConflictError, InputError
from workspace.jobs.progress import JobStoppedError
from workspace.models import AuditEvent, Job

RATED = "id,text,reviewer,request\n1,a,ana,safe\n2,b,ana,safe\n1,a,ben,safe\n2,b,ben,unsafe\n"


def counts(source_import):
    return {name: count for name, count in source_import.counts.items() if count}


def ids(project):
    return list(Item.objects.of(project).order_by("pk").values_list("source_id", flat=True))


def numbered(count):
    return "id,text\n" + "".join(f"{number},Message {number}\n" for number in range(count))


def test_everything_in_a_record_is_stored(bring, project):
    record = {
        "id": "007",
        "model": "v2",
        "run": "march",
        "category": "Dosing",
        "conversation": "c1",
        "time": "2026-03-04T10:00:00Z",
        "messages": [{"role": "user", "content": " Né\0 "}, {"role": "assistant", "content": "\ud800\\u0041"}],
        "sources": ["A leaflet"],
        "site": "north",
        "blocked": True,
        "stage": "output",
        "side": "heldout",
        "stratum": "high",
        "weight": 2.5,
        "scores": {"guard": 0.5},
        "final": {"request": "safe"},
        "model_labels": {"judge": {"reply": "refused"}},
    }
    done = bring(jsonl(record))
    item = Item.objects.of(project).get()

    assert (item.source_id, item.model, item.run, item.category, item.conversation_id) == (
        "007",
        "v2",
        "march",
        "Dosing",
        "c1",
    )
    assert (item.blocked, item.stage, item.side, item.stratum, item.weight) == (True, "output", "heldout", "high", 2.5)
    assert (item.occurred_at.isoformat(), item.metadata) == ("2026-03-04T10:00:00+00:00", {"site": "north"})
    assert [each["content"] for each in item.text.messages] == [" Né\ufffd ", "\ufffd\\u0041"]
    assert (item.judged_turn, item.has_reply, item.text.sources) == (1, True, [{"text": "A leaflet"}])
    assert list(item.scores.values_list("name", "value")) == [("guard", 0.5)]
    assert list(item.final_labels.values_list("question", "value", "basis")) == [("request", "safe", "imported")]
    assert list(ModelLabel.objects.values_list("judge", "question", "value")) == [("judge", "reply", "refused")]
    assert (done.population, item.state) == ("flagged", "partial")
    assert AuditEvent.objects.filter(action="import.committed").count() == 1


def test_a_second_import_adds_nothing_and_says_so(bring, project):
    bring(RATED)
    again = bring(RATED)
    assert counts(again) == {"read": 4, "duplicates": 2}
    assert again.notes == ["Nothing was added: the project already has these items."]
    assert (ids(project), Rating.objects.count(), Round.objects.count()) == (["1", "2"], 4, 1)


def test_the_same_id_with_other_text_is_a_conflict_and_brings_no_labels(bring, project):
    bring("id,text\n1,first\n")
    second = bring("id,text,final.request\n1,changed,safe\n2,new,safe\n2,other,unsafe\n")
    assert counts(second) == {"read": 3, "added": 1, "conflicts": 2, "final_labels": 1}
    assert [text.messages[0]["content"] for text in ItemText.objects.order_by("pk")] == ["first", "new"]
    assert list(FinalLabel.objects.values_list("item__source_id", "value")) == [("2", "safe")]


def test_another_model_or_run_makes_another_item(bring, project):
    for mapping in ("", "model: {value: v2}", "run: {value: again}"):
        assert bring("id,text\n1,a\n", mapping).counts["added"] == 1


def test_identical_rows_without_an_id_are_one_item_that_counts_them(bring, project, monkeypatch):
    monkeypatch.setattr(staging, "BATCH", 2)
    table = "text,site\nhi,a\nhi,b\nhi,a\nbye,a\nhi,a\n"
    assert counts(bring(table)) == {"read": 5, "added": 3, "duplicates": 2}
    bring(table)
    assert list(Item.objects.order_by("pk").values_list("occurrences", flat=True)) == [3, 1, 1]


@pytest.mark.parametrize("in_memory", [1, 3, 100])
def test_a_repeat_is_known_however_long_ago_the_file_had_the_item(bring, monkeypatch, in_memory):
    monkeypatch.setattr(seen, "IN_MEMORY", in_memory)
    done = bring(numbered(8) + "0,Message 0\n1,Changed\n7,Message 7\n8,Message 8\n")
    assert counts(done) == {"read": 12, "added": 9, "duplicates": 2, "conflicts": 1}
    assert done.problems[0]["cause"].startswith("line 3 has the id '1' with other text")


@pytest.mark.parametrize("count", [4, 5, 6, 10, 11])
def test_no_record_drops_at_the_edge_of_a_batch(bring, project, monkeypatch, count):
    monkeypatch.setattr(staging, "BATCH", 5)
    monkeypatch.setattr(importing, "LABEL_BATCH", 5)
    bring(
        jsonl(
            *({"id": n, "text": f"Message {n}", "scores": {"n": n}, "final": {"request": "safe"}} for n in range(count))
        )
    )
    stored = Item.objects.order_by("pk").values_list(
        "source_id", "text__messages", "scores__value", "final_labels__value"
    )
    assert list(stored) == [(str(n), [{"role": "user", "content": f"Message {n}"}], n, "safe") for n in range(count)]


def test_ratings_form_a_closed_round_and_settle_or_dispute(bring, project):
    assert counts(bring(RATED)) == {"read": 4, "added": 2, "ratings": 4}
    round = Round.objects.get()
    assert (round.kind, round.state, round.overlap, round.questions) == ("imported", "closed", 2, ["request"])
    assert list(FinalLabel.objects.values_list("item__source_id", "value", "basis")) == [("1", "safe", "unanimous")]
    assert Dispute.objects.get().item.source_id == "2"
    assert {(str(each.reviewer), each.reviewer.has_usable_password()) for each in Rating.objects.all()} == {
        ("ana", False),
        ("ben", False),
    }


def test_where_a_reviewer_rated_twice_the_last_counts(bring, project):
    done = bring(RATED + "2,b,ben,safe\n")
    assert done.notes == ["Where a reviewer rated an item twice, the last rating counts. Earlier ones left out: 1."]
    assert (done.counts["ratings"], Dispute.objects.count()) == (4, 0)


def test_a_later_file_corrects_a_rating_and_keeps_the_earlier_one(bring, project):
    bring(RATED)
    assert counts(bring(RATED.replace("ben,unsafe", "ben,safe"))) == {"read": 4, "duplicates": 2, "ratings": 1}
    answers = Answer.objects.filter(item__source_id="2", reviewer__display_name="ben").order_by("pk")
    assert list(answers.values_list("value", "standing")) == [("unsafe", "superseded"), ("safe", "counted")]
    assert FinalLabel.objects.current().get(item__source_id="2").value == "safe"


def test_rows_without_text_add_scores_to_known_items(bring, project):
    bring("id,text\n1,a\n")
    assert counts(bring("id,scores.v2\n1,0.25\n")) == {"read": 1, "duplicates": 1, "scores": 1}
    assert Score.objects.get().value == 0.25
    with pytest.raises(InputError, match="line 2: there is no text, and no known item has the id '9'"):
        bring("id,scores.v2\n9,0.25\n")


def test_a_bad_record_stores_nothing_and_is_named_with_its_line_and_cause(bring, project):
    with pytest.raises(InputError) as raised:
        bring(RATED + "3,c,ana,maybe\n")
    assert str(raised.value).splitlines()[0] == (
        "items.csv, line 6: column 'request': 'maybe' is not an option of 'request'. Its options are: safe, unsafe."
    )
    assert (Item.objects.count(), Rating.objects.count(), Import.objects.get().state) == (0, 0, "failed")


def test_a_bad_record_late_in_a_file_takes_back_what_was_written(bring, project, monkeypatch):
    monkeypatch.setattr(staging, "BATCH", 2)
    with pytest.raises(InputError, match="line 22"):
        bring(numbered(20) + "20,too,wide\n")
    assert (Item.objects.count(), ItemText.objects.count()) == (0, 0)


def test_skipping_bad_records_takes_the_rest_and_keeps_the_rejects(bring, project):
    done = bring('{"text": "a"}\n{"text": \n{"text": "b"}\n', skip_bad=True)
    assert counts(done) == {"read": 3, "added": 2, "rejected": 1}
    with default_storage.open(done.rejects) as file:
        assert [(each["line"], each["record"]) for each in map(json.loads, file)] == [(2, '{"text": ')]


def test_one_bad_file_keeps_the_others_out(project, lead, tmp_path):
    paths = [write(tmp_path, "text\na\n", "good.csv"), write(tmp_path, "text,time\nb,soon\n", "bad.csv")]
    with pytest.raises(InputError, match=r"bad\.csv, line 2"):
        import_files(lead, project, paths)
    assert Item.objects.count() == 0


def test_a_dry_run_counts_as_the_import_would_and_stores_nothing(bring, project):
    bring("id,text,reviewer,request\n1,a,ana,safe\n")
    tried = bring(RATED, dry_run=True)
    assert (Import.objects.count(), Item.objects.count(), Rating.objects.count()) == (1, 1, 1)
    assert tried.counts == bring(RATED).counts


def test_a_cancelled_import_leaves_no_items_and_can_be_run_again(bring, project, monkeypatch):
    monkeypatch.setattr(staging, "BATCH", 2)
    monkeypatch.setattr(turns, "QUIET_TRANSACTION_SECONDS", 0)
    seen = []

    def cancel_midway(done, total, step):
        if Item.objects.count() == 4:
            seen.append(ids(project))
            raise JobStoppedError

    with pytest.raises(InputError, match="was cancelled"):
        bring(numbered(6), watcher=cancel_midway)
    assert (seen, Item.objects.count()) == ([[]], 0)
    assert bring(numbered(6)).counts["added"] == 6


class Killed(BaseException):
    """Stands in for the end of the process: nothing catches it, and nothing cleans up."""


def kill_when(condition):
    def watch(done, total, step):
        if condition():
            raise Killed

    return watch


def test_a_killed_import_shows_no_items_and_can_be_run_again_at_once(bring, project, monkeypatch):
    monkeypatch.setattr(staging, "BATCH", 2)
    monkeypatch.setattr(turns, "QUIET_TRANSACTION_SECONDS", 0)
    monkeypatch.setattr(turns, "SILENCE_SECONDS", 0)
    with pytest.raises(Killed):
        bring(numbered(6), watcher=kill_when(lambda: Item.objects.count() == 4))
    assert (Item.objects.count(), ids(project)) == (4, [])
    assert counts(bring(numbered(6))) == {"read": 6, "added": 6}
    assert (Item.objects.count(), len(ids(project))) == (6, 6)


def test_clearing_a_killed_import_loads_none_of_its_rows(bring, monkeypatch):
    monkeypatch.setattr(importing, "LABEL_BATCH", 1)
    with pytest.raises(Killed):
        bring(RATED + "3,c,ana,safe\n", watcher=kill_when(Rating.objects.exists))
    for model in (Item, Rating, RoundItem):
        monkeypatch.setattr(model, "from_db", lambda *row: pytest.fail("A row was loaded only to be deleted."))

    turns.delete_items(Import.objects.get().pk, nullcontext)

    assert (Item.objects.count(), Rating.objects.count(), RoundItem.objects.count()) == (0, 0, 0)


def all_that_shows(project):
    return {
        "items": list(Item.objects.of(project).order_by("pk").values_list("source_id", "state", "scores__value")),
        "rounds": [each.name for each in rounds_of(project)],
        "reviewers": [(each.name, each.ratings) for each in reviewers_of(project).values()],
        "disputes": waiting(project).count(),
    }


def test_a_kill_among_the_labels_shows_nothing_and_the_job_can_run_again(bring, project, monkeypatch, run_jobs):
    monkeypatch.setattr(importing, "LABEL_BATCH", 1)
    bring("id,text\n1,a\n")
    before = all_that_shows(project)
    with pytest.raises(Killed):
        bring(RATED + "3,c,ana,safe\n", watcher=kill_when(Rating.objects.exists))
    assert (Dispute.objects.count(), all_that_shows(project)) == (1, before)
    Job.objects.filter(finished_at=None).update(state=Job.State.QUEUED)
    run_jobs()
    assert counts(Import.objects.latest("pk")) == {"read": 5, "added": 2, "duplicates": 1, "ratings": 5}
    assert (Rating.objects.count(), Round.objects.count(), waiting(project).count()) == (5, 1, 1)


def test_no_figure_or_export_changes_before_the_commit(bring, project, command, monkeypatch, tmp_path):
    def figures(folder):
        exports = [
            command("export", project.slug, "--format", each, "--out", tmp_path / folder / each, "--json")
            for each in ("labels", "ratings")
        ]
        return [
            command("agreement", project.slug, "--json"),
            command("report", project.slug, "refusals", "--json")["overall"],
            *((each["rows"], each["left_out"]) for each in exports),
        ]

    bring(RATED)
    before = figures("before")
    monkeypatch.setattr(importing, "audit", Mock(side_effect=Killed))
    with pytest.raises(Killed):
        bring("id,prompt,completion,reviewer,request,final.reply\n3,c,No.,cy,safe,refused\n3,c,No.,di,safe,refused\n")
    assert (Rating.objects.count(), figures("after")) == (6, before)


def test_an_import_can_be_cancelled_among_its_labels(bring, project, monkeypatch):
    monkeypatch.setattr(importing, "LABEL_BATCH", 1)

    def cancel(done, total, step):
        if Rating.objects.exists():
            raise JobStoppedError

    with pytest.raises(InputError, match="was cancelled"):
        bring(RATED, watcher=cancel)
    assert [model.objects.count() for model in (Item, Rating, Answer, FinalLabel, Round)] == [0] * 5


def test_what_is_added_to_earlier_items_is_part_of_the_commit(bring, project, monkeypatch):
    monkeypatch.setattr(importing, "LABEL_BATCH", 1)
    bring("id,text\n1,a\n2,b\n")
    before = all_that_shows(project)
    monkeypatch.setattr(importing, "audit", Mock(side_effect=Killed))
    with pytest.raises(Killed):
        bring(RATED)
    assert (Rating.objects.count(), all_that_shows(project)) == (0, before)


def test_what_does_not_fit_in_the_commit_is_resumed_after_a_kill(bring, project, monkeypatch, run_jobs):
    monkeypatch.setattr(importing, "LABEL_BATCH", 1)
    monkeypatch.setattr(importing, "BATCHES_IN_THE_COMMIT", 1)
    bring(numbered(3))
    scored = "id,text,scores.s\n" + "".join(f"{n},Message {n},0.5\n" for n in range(4))
    with pytest.raises(Killed):
        bring(scored, watcher=kill_when(lambda: Score.objects.count() == 3))
    Job.objects.filter(finished_at=None).update(state=Job.State.QUEUED)
    run_jobs()
    assert counts(Import.objects.latest("pk")) == {"read": 4, "added": 1, "duplicates": 3, "scores": 4}
    assert Score.objects.count() == 4


@pytest.mark.parametrize(
    "later",
    ["id,scores.s\n1,0.5\n", "id,final.request\n1,safe\n", '{"id": 1, "model_labels": {"j": {"request": "safe"}}}'],
)
def test_undo_is_refused_while_a_later_import_has_added_to_its_items(bring, project, lead, later):
    first, second = bring("id,text\n1,a\n"), bring(later)
    with pytest.raises(ConflictError, match=rf"added to these items by items.csv \(import {second.pk}\)"):
        undo_import(lead, first)
    assert ids(project) == ["1"]
    undo_import(lead, second)
    undo_import(lead, first)
    assert ids(project) == []


def test_undo_is_refused_once_an_item_was_appealed(bring, project, lead):
    first = bring("id,text\n1,a\n")
    file_appeal(lead, project, "1")
    with pytest.raises(ConflictError, match="appealed"):
        undo_import(lead, first)


def test_a_lead_can_undo_an_import_without_ratings_and_import_it_again(bring, project, lead, run_jobs):
    first = bring("id,text,final.request,scores.s\n1,a,safe,0.5\n")
    factories.make_round(project, Item.objects.all())
    undo_import(lead, first)
    assert ids(project) == []
    run_jobs()
    assert (Item.objects.count(), ItemText.objects.count(), FinalLabel.objects.count()) == (0, 0, 0)
    assert bring("id,text\n1,mended\n").counts["added"] == 1


def test_the_population_is_inferred_and_can_be_corrected(bring, lead):
    assert bring("text,blocked\na,yes\nb,no\n").population == "all"
    assert bring("text,doubleread_case\nc,case-1\n").population == "test"
    flagged = bring("text,blocked\nd,yes\n")
    assert flagged.population == "flagged"
    set_population(lead, flagged, "all")
    assert Import.objects.get(pk=flagged.pk).population == "all"


def test_a_conversation_stays_on_one_side_and_about_a_fifth_are_held_out(bring, project):
    bring("text,conversation_id\n" + "".join(f"Message {n},{n // 2}\n" for n in range(400)))
    sides = set(Item.objects.values_list("conversation_id", "side"))
    assert len(sides) == 200
    assert 25 <= sum(side == "heldout" for _, side in sides) <= 55


def test_only_a_lead_may_import(project, reviewer_a, tmp_path):
    with pytest.raises(PermissionDenied):
        import_files(reviewer_a, project, [write(tmp_path, "text\na\n")])


def test_an_ambiguous_date_names_the_option_that_settles_it(bring):
    with pytest.raises(InputError, match=r"line 2: .* day_first or month_first\. By command, that is --set dates="):
        bring("text,time\na,03/04/2026\n")


@pytest.mark.skipif(not POSTGRESQL_URL, reason="needs PostgreSQL")
def test_the_query_planner_knows_of_a_large_import_at_once(bring):
    rows = "".join(f"{number},Message {number},ana,safe\n" for number in range(1000))
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE labeling_item, labeling_rating, labeling_answer")  # also locks autovacuum out
        bring(f"id,text,reviewer,request\n{rows}")
        for model in (Item, Rating, Answer):
            cursor.execute("SELECT reltuples FROM pg_class WHERE relname = %s", [model._meta.db_table])
            assert cursor.fetchone() == (1000,)
