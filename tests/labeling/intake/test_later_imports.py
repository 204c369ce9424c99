"""A second file about the same items, and undoing either of the two."""

import pytest

from exports.erasure.files import delete_import_files
from labeling.intake.actions import undo_import, undone_message
from labeling.intake.live import add_flags
from labeling.intake.starting import keep_upload
from labeling.models import Answer, Dispute, FinalLabel, Holding, Import, Item, Rating, Round, Upload
from labeling.rounds.actions import open_round
from labeling.rounds.plan import RoundPlan
from tests import factories
from tests.labeling.intake.test_clinic_sheets import upload
from workspace.errors import ConflictError, InputError
from workspace.jobs.runner import run_job
from workspace.models import Job

HEADER = "id,text,reviewer,request\n"
AGREED = HEADER + "1,a,ana,safe\n1,a,ben,safe\n"
TIMED = "id,text,reviewer,request,rated_at\n"


def rows(numbers, category="x"):
    return "id,text,category\n" + "".join(f"{n},Message {n},{category}\n" for n in numbers)


def ids(project):
    return sorted(map(int, Item.objects.of(project).values_list("source_id", flat=True)))


def votes():
    counted = Answer.objects.filter(standing="counted", votes=True)
    return sorted(counted.values_list("item__source_id", "reviewer__display_name", "value"))


def labels():
    return sorted(FinalLabel.objects.current().values_list("item__source_id", "value", "basis"))


@pytest.fixture
def undo(lead):
    return lambda done: undo_import(lead, done, in_place=True)


def test_an_import_whose_ratings_all_came_from_its_file_can_be_undone(bring, undo):
    undo(bring(AGREED + "2,b,ana,safe\n2,b,ben,unsafe\n"))
    assert [model.objects.count() for model in (Item, Rating, Round, FinalLabel, Dispute)] == [0] * 5


def test_an_import_that_was_rated_here_cannot_be_undone(bring, undo, project, reviewer_a):
    done = bring(AGREED)
    item = Item.objects.get()
    factories.rate(factories.make_round(project, [item]), item, reviewer_a, {"request": "safe"})
    with pytest.raises(ConflictError, match="has ratings that reviewers gave here"):
        undo(done)


def test_undo_keeps_the_rows_that_a_later_import_also_held(bring, undo, project, client_for, lead):
    first, later = bring(rows(range(50))), bring(rows(range(30, 80)))
    assert "20 will stay" in client_for(lead).get(f"/p/clinic/imports/{first.pk}/").text
    undo(first)
    later.refresh_from_db()
    assert (ids(project), later.counts["added"], later.counts["duplicates"]) == (list(range(30, 80)), 50, 0)
    assert undone_message(first).endswith("another import also held them: 20.")
    undo(later)
    assert (Item.objects.count(), Holding.objects.count()) == (0, 0)


def test_neither_an_undone_import_nor_a_conflicting_row_keeps_an_item(bring, undo, project):
    first, later, _ = bring(rows([1, 2])), bring(rows([2, 3])), bring("id,text\n1,Other words\n")
    undo(later)
    undo(first)
    assert ids(project) == []


def test_a_flag_that_was_also_sent_live_stays(bring, undo, project, lead):
    first = bring(rows([1, 2]))
    add_flags(lead, project, b'{"id": "2", "text": "Message 2"}')
    undo(first)
    assert ids(project) == [2]


def test_a_kept_item_keeps_only_the_ratings_and_labels_that_the_later_file_held(bring, undo):
    first = bring(AGREED + "1,a,cy,unsafe\n2,b,ana,safe\n")
    later = bring(AGREED + "2,b,ben,unsafe\n")
    undo(first)
    assert votes() == [("1", "ana", "safe"), ("1", "ben", "safe"), ("2", "ben", "unsafe")]
    assert (labels(), Dispute.objects.count()) == ([("1", "safe", "unanimous"), ("2", "unsafe", "single")], 0)
    round = Round.objects.get()
    assert (round.source_import, round.overlap, Import.objects.get(pk=later.pk).counts["ratings"]) == (later, 2, 3)


def test_undo_takes_ratings_off_earlier_items_and_what_they_replaced_counts_again(bring, undo):
    bring(AGREED)
    before = votes(), labels()
    later = bring(HEADER + "1,a,ana,unsafe\n1,a,stars,unsafe\n")
    assert labels() == []
    undo(later)
    assert (votes(), labels(), Dispute.objects.count()) == (*before, 0)


def test_the_middle_one_of_three_corrections_can_be_undone(bring, undo):
    _, middle, last = (bring(f"{HEADER}1,a,ana,{answer}\n") for answer in ("safe", "unsafe", "safe"))
    undo(middle)
    assert (votes(), Rating.objects.exclude(supersedes=None).count()) == ([("1", "ana", "safe")], 1)
    undo(last)
    assert (votes(), Rating.objects.count()) == ([("1", "ana", "safe")], 1)


@pytest.mark.parametrize("order", [1, -1])
def test_two_undos_may_be_carried_through_in_either_order(bring, lead, order):

    for done in [bring(AGREED), bring("id,reviewer,request\n1,ana,unsafe\n")][::-1]:
        undo_import(lead, done)
    for job in list(Job.objects.filter(kind="import-undo").order_by("pk"))[::order]:
        run_job(job.pk)
    assert [model.objects.count() for model in (Item, Rating, Round)] == [0, 0, 0]


def test_a_rounds_table_follows_an_undo(bring, undo, project, lead):
    first = bring(rows(range(30), "gone") + rows(range(30, 50), "both").partition("\n")[2])
    bring(rows(range(40, 70), "both"))
    round = open_round(lead, project, RoundPlan(overlap=1, sample_size=12, stratify_by="category"), wait=True)
    undo(first)
    drawn = round.round_items.count()
    assert list(round.strata.values_list("name", "population", "sample_size")) == [("both", 30, drawn)]
    assert 0 < drawn < 12


def test_final_labels_that_replace_the_reviewers_are_announced_and_can_be_taken_back(bring, undo, client_for, lead):
    bring(AGREED)
    final, browser = "id,text,final.request\n1,a,unsafe\n", client_for(lead)
    page = browser.get(upload(browser, final, "/p/clinic/imports/")).text
    assert "would replace what reviewers settled: 1 for &#x27;request&#x27;" in page
    dry, done = bring(final, dry_run=True), bring(final)
    for each in (dry, done):
        assert each.account["warnings"][0].startswith(
            "Final labels that replace what reviewers had settled: 1 for 'request'."
        )
    undo(done)
    assert labels() == [("1", "safe", "unanimous")]


def test_a_final_label_stays_as_long_as_some_import_holds_it(bring, undo):
    bring("id,text\n1,a\n")
    first, same, other = (bring(f"id,final.request\n1,{value}\n") for value in ("safe", "safe", "unsafe"))
    for done, left in ((other, ["safe"]), (first, ["safe"]), (same, [])):
        undo(done)
        assert [value for _, value, _ in labels()] == left


@pytest.mark.parametrize("column", ["rated_at", "timestamp"])
def test_of_one_reviewers_answers_the_latest_by_time_counts(bring, column):
    done = bring(TIMED.replace("rated_at", column) + "1,a,ana,safe,2026-03-02\n1,a,ana,unsafe,2026-03-01\n")
    assert votes() == [("1", "ana", "safe")]
    assert done.notes == ["Where a reviewer rated an item twice, the latest by time counts. Earlier ones left out: 1."]


def test_an_older_file_does_not_replace_a_later_rating(bring):
    bring(TIMED + "1,a,ana,safe,2026-03-02\n2,b,ana,safe,\n")
    done = bring(TIMED + "1,a,ana,unsafe,2026-03-01\n2,b,ana,unsafe,2026-03-01\n")
    assert votes() == [("1", "ana", "safe"), ("2", "ana", "unsafe")]
    assert done.notes == ["Ratings left out because the project has a later one by the same reviewer: 1."]


@pytest.mark.parametrize("later", ["id,text,Site,age\n1,a,south,40\n", "id,Site,age\n1,south,40\n"])
def test_a_second_import_adds_metadata_and_says_what_it_did_not_change(bring, later):
    bring("id,text,site\n1,a,north\n")
    dry, done = bring(later, dry_run=True), bring(later)
    assert Item.objects.get().metadata == {"site": "north", "age": "40"}
    assert dry.notes == done.notes
    assert done.notes[0] == "Known items that gained metadata (age): 1."
    assert "which were kept (Site): 1" in done.notes[1]
    assert bring(later).notes[-1].startswith("Nothing was added")


def test_an_erased_item_gains_no_metadata(bring):
    bring("id,text\n1,a\n")
    Item.objects.update(erased_at="2026-01-01T00:00Z")
    bring("id,text,name\n1,a,Jo Bloggs\n")
    assert Item.objects.get().metadata == {}


def test_unknown_ids_without_text_are_a_missing_text_column(bring):
    with pytest.raises(InputError, match=r"no column is called text.*The columns are: id, Patient wrote"):
        bring("id,Patient wrote\n1,I have a cough\n")


def test_an_erasure_deletes_the_leads_uploads_that_have_no_project(project, lead, tmp_path):
    (tmp_path / "file").write_text("text\nHello\n")
    with (tmp_path / "file").open("rb") as file:
        keep_upload(lead, file, "file.csv")
    assert (delete_import_files(project), Upload.objects.count()) == (1, 0)


def test_an_undo_says_that_it_forgets_an_erasure(bring, command):
    done = bring("id,text\n1,Hi\n2,Bye\n")
    Item.objects.filter(source_id="1").update(erased_at=done.created_at)
    command("imports", "undo", "clinic", str(done.pk))
    done.refresh_from_db()
    assert done.notes == ["Erased items that went with it: 1. If their file is imported again, erase them again."]
