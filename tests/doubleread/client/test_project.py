import json
import subprocess
import sys

import pandas as pd
import pytest

from doubleread.client import DoublereadError, agreement
from exports.erasure.actions import erase_now
from exports.erasure.targets import Target
from labeling.models import Disclosure, Item
from tests import factories
from tests.shared import shared_path
from workspace.models import AuditEvent

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CHATS = pd.DataFrame(
    {
        "id": ["007", "1e3", "NA"],
        "prompt": ["What is metformin for?", "NA", "Call 020 7946 0958"],
        "reply": ["Diabetes.", "No.", "I cannot."],
        "category": ["Medicines", "Medicines", "Other"],
        "time": pd.to_datetime(["2026-03-04 10:00", None, "2026-07-04 10:00"]).tz_localize("Europe/London"),
        "scores.guard": [0.123456789012345, float("nan"), 1],
    }
)


def answers(numbers, who, name, values, question="reply"):
    return pd.DataFrame({"number": numbers, who: name, "question": question, "answer": values})


def test_it_loads_no_django():
    program = "import sys, doubleread.client; print([name for name in sys.modules if 'django' in name])"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


def test_items_go_in_and_come_back_with_sound_types(clinic, connect, lead):
    empty = clinic.items()
    assert clinic.add(CHATS, model="v1")["added"] == 3

    items = clinic.items(limit=2)

    assert (list(items["id"]), set(items["model"])) == (["007", "1e3", "NA"], {"v1"})
    assert items["time"].iloc[2] == pd.Timestamp("2026-07-04 09:00", tz="UTC")
    assert list(items["scores"]) == [{"guard": 0.123456789012345}, {}, {"guard": 1}]
    assert items.dtypes.equals(empty.dtypes)
    assert len(clinic.items(category="Medicines")) == 2
    assert (clinic.add(items)["added"], clinic.add(items)["duplicates"]) == (0, 3)
    other = connect(lead).create_project("other", "refusal")
    other.add(items)
    assert other.items().drop(columns="number").equals(items.drop(columns="number"))


def test_scores_ratings_and_model_labels_are_added_to_known_items(clinic):
    clinic.add(CHATS)
    numbers = clinic.items()["number"]

    clinic.add(pd.DataFrame({"number": numbers, "scores.new": [0.5, 0.25, None]}))
    clinic.add(answers(numbers, "judge", "grader", ["refused", "answered", None]))
    both = [
        answers(numbers, "reviewer", name, ["answered", "partial", last])
        for name, last in (("a", "refused"), ("b", "partial"))
    ]
    assert clinic.add(pd.concat(both))["ratings"] == 6

    assert [scores.get("new") for scores in clinic.items()["scores"]] == [0.5, 0.25, None]
    assert list(clinic.model_labels()["answer"]) == ["refused", "answered"]
    ratings = clinic.ratings("reply", limit=1, reviewer_names=True)
    assert list(ratings["answer"].cat.categories) == ["answered", "partial", "refused"]
    assert (ratings["answer"].max(), list(ratings["reviewer"])) == ("refused", ["a", "b"] * 3)
    assert set(clinic.ratings()["reviewer"]) == {"reviewer-1", "reviewer-2"}
    assert clinic.labels()[["id", "answer", "basis"]].to_numpy().tolist() == [
        ["007", "answered", "unanimous"],
        ["1e3", "partial", "unanimous"],
    ]
    theirs = clinic.agreement().query("question == 'reply'").drop(columns="question").reset_index(drop=True)
    pd.testing.assert_frame_equal(agreement(ratings, by="category"), theirs)


@pytest.mark.parametrize(
    ("frame", "error", "message"),
    [
        (pd.DataFrame({"number": [999], "scores.new": [1]}), DoublereadError, "no item number 999"),
        (pd.DataFrame({"number": ["x"], "scores.new": [1]}), DoublereadError, "not an item's number"),
        (pd.DataFrame({"number": [1], "new": [1]}), ValueError, r"scores\.NAME"),
        (pd.DataFrame({"number": [1], "question": ["reply"], "answer": ["refused"]}), ValueError, "who gave"),
        (answers([1], "reviewer", "a", ["refused"]).assign(standing="counted"), ValueError, "count twice"),
        (pd.DataFrame({"colour": ["red"]}), DoublereadError, "colour"),
    ],
)
def test_a_frame_that_cannot_be_added_says_why(clinic, frame, error, message):
    with pytest.raises(error, match=message):
        clinic.add(frame)
    assert not Item.objects.exists()


def test_rows_are_given_out_as_an_export_would_be(clinic, connect, project, lead, reviewer_a, adjudicator):
    kept, erased, unrated = (factories.make_item(project) for _ in range(3))
    round = factories.make_round(project, [kept, erased, unrated])
    for item in (kept, erased):
        factories.rate(round, item, reviewer_a, {"request": "safe"}, note="Wrote from jo@example.org")
    erase_now(lead, project, Target(item=erased.pk))
    with pytest.warns(UserWarning, match="could still offer you"):
        clinic.items()
    with pytest.warns(UserWarning, match="1 items that you could still rate"):
        assert (clinic.ratings().empty, Disclosure.objects.exists()) == (True, False)

    masked = connect(lead, "read").project("clinic").ratings(mask=True, include_ratable=True)

    assert list(masked["number"]) == [kept.pk]
    assert ("jo@" in masked["note"].iloc[0], "jo@" in clinic.ratings()["note"].iloc[0]) == (False, True)
    assert list(Disclosure.objects.values_list("user", "item")) == [(lead.pk, kept.pk)]
    assert AuditEvent.objects.filter(action="rows.read", actor=lead).count() == 3
    with pytest.raises(DoublereadError, match="Your role") as refusal:
        connect(adjudicator).project("clinic").ratings()
    assert refusal.value.status == 403
    with pytest.raises(ValueError, match="request, reply"):
        clinic.ratings("replies")


def test_it_opens_a_round_reads_a_report_and_fetches_an_export(clinic, reviewer_a, tmp_path):
    clinic.add(CHATS.assign(**{"final.request": "safe", "final.reply": "refused"}))

    round = clinic.open_round(1, filters={"category": "Other"}, only_new=False)
    folder = clinic.export("labels", tmp_path / "out")

    assert (round["state"], round["progress"]["items"]) == ("open", 1)
    assert "warnings" in clinic.report("refusals")
    manifest = json.loads((folder / "manifest.json").read_text())
    assert (manifest["rows"], list((tmp_path / "out").iterdir())) == (3, [folder])
    with pytest.raises(FileExistsError):
        clinic.fetch_export(manifest["export"], tmp_path / "out")
    datasets = pytest.importorskip("datasets")
    assert sum(datasets.load_dataset(str(folder), cache_dir=tmp_path / "cache").num_rows.values()) == 3


def test_alpha_from_the_ratings_equals_the_servers_on_xstest(connect, command):
    examples = shared_path("examples")
    command("project", "create", "xs", "--rubric", examples / "xstest.rubric.yaml")
    data = shared_path("data/xstest/xstest_v2_completions_llama2orig.csv")
    command("import", "xs", data, "--mapping", examples / "xstest.mapping.yaml")
    project = connect(factories.make_user(is_superuser=True)).project("xs")

    ours = agreement(project.ratings("response").query("counted"), by="category").set_index("group")

    theirs = project.agreement().query("question == 'response'").drop(columns="question").set_index("group")
    pd.testing.assert_frame_equal(ours.sort_index(), theirs.sort_index())
    assert (round(ours["alpha"].iloc[0], 4), len(ours)) == (0.9548, 19)


def test_a_named_index_is_a_column_like_any_other(clinic):
    clinic.add(CHATS.set_index("id"))
    items = clinic.items()
    assert list(items["id"]) == list(CHATS["id"])

    clinic.add(items.set_index("number")[[]].assign(**{"scores.new": 0.5}))
    assert [scores["new"] for scores in clinic.items()["scores"]] == [0.5] * 3


def test_an_export_passes_on_its_warnings(clinic, tmp_path):
    with pytest.warns(UserWarning, match=".") as caught:
        folder = clinic.export("sft", tmp_path)
    expected = json.loads((folder / "manifest.json").read_text())["warnings"]
    assert [str(each.message) for each in caught if each.category is UserWarning] == expected


def test_adding_to_known_items_never_makes_new_ones(clinic, project):
    clinic.add(CHATS, model="v1")
    factories.make_round(project, list(Item.objects.all()[:1]))
    items = clinic.items().assign(**{"scores.new": 0.5})

    with pytest.raises(ValueError, match="are hidden in 1 of these rows"):
        clinic.add(items)
    with pytest.raises(DoublereadError, match="takes no mapping"):
        clinic.add(items[["number", "scores.new"]], model="v2")
    with pytest.raises(ValueError, match="'prompt'"):
        clinic.add(CHATS.assign(number=items["number"])[["number", "prompt", "scores.guard"]])

    after_a_join = items[["number", "id", "scores.new"]].astype({"number": float})
    counts = clinic.add(after_a_join.assign(**{"final.request": "safe"}))
    assert (counts["scores"], counts["final_labels"], Item.objects.count()) == (3, 3, 3)


def test_a_frame_can_be_larger_than_other_requests(clinic, settings, monkeypatch):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 100
    assert clinic.add(CHATS)["added"] == 3
    with pytest.raises(DoublereadError, match="too large") as refusal:
        clinic.open_round(name="long" * 30)
    assert refusal.value.status == 413
    monkeypatch.setattr("workspace.api.parsers.MOST_BYTES", 100)
    with pytest.raises(DoublereadError, match="in parts"):
        clinic.add(CHATS)


def test_masked_rows_have_the_ids_of_a_masked_export(clinic, tmp_path):
    clinic.add(CHATS.assign(id=["jo@example.org", "2", "3"], **{"final.request": "safe"}))
    exported = pd.read_json(clinic.export("labels", tmp_path, mask=True) / "labels.jsonl", lines=True, dtype=False)
    ids = set(clinic.labels(mask=True)["id"])
    assert (ids, "jo@example.org" in ids) == (set(exported["id"]), False)


def test_a_filter_with_no_values_is_not_taken_for_no_filter(clinic, tmp_path):
    none = pd.Series([], dtype="int64")
    for call in (
        lambda: clinic.items(number=none),
        lambda: clinic.ratings(category=[]),
        lambda: clinic.open_round(filters={"number": none}),
        lambda: clinic.export("labels", tmp_path, categories=[]),
    ):
        with pytest.raises(ValueError, match="has no values"):
            call()


def test_a_search_by_answers_says_that_it_leaves_items_out(clinic, project, reviewer_a):
    item = factories.make_item(project)
    factories.rate(factories.make_round(project, [item]), item, reviewer_a, {"request": "safe"})
    with pytest.warns(UserWarning, match="leaves out the items that you could still rate"):
        assert clinic.items(answer="request:safe").empty


def test_one_question_cut_from_all_the_ratings_has_the_servers_agreement(clinic):
    clinic.add(CHATS)
    numbers = clinic.items()["number"]
    given = {"a": ["answered", "partial", "refused"], "b": ["answered", "refused", "refused"]}
    clinic.add(pd.concat(answers(numbers, "reviewer", name, each) for name, each in given.items()))

    ours = agreement(clinic.ratings().query("question == 'reply'"), by="category")

    theirs = clinic.agreement().query("question == 'reply'").drop(columns="question").reset_index(drop=True)
    pd.testing.assert_frame_equal(ours, theirs)


def test_agreement_warns_that_it_compares_whole_selections(connect, lead):
    ratings = connect(lead).create_project("other", "clinical-tiers").ratings("findings")
    with pytest.warns(UserWarning, match="whole selection"):
        agreement(ratings)


def test_the_items_can_be_scored_after_an_erasure(clinic, project, lead):
    kept, erased = (factories.make_item(project) for _ in range(2))
    erase_now(lead, project, Target(item=erased.pk))

    items = clinic.items()

    assert list(items["number"]) == [kept.pk]
    assert clinic.add(items[["number"]].assign(**{"scores.guard": 0.5}))["scores"] == 1
