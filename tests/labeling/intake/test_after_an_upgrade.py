"""Files that version 0.1.0 read in another way, imported again."""

import json

import pytest

from labeling.models import Import, Item, Origin, Rating
from tests.labeling.intake.test_clinic_sheets import upload

TWICE = "an earlier version may have read in another way"


@pytest.fixture
def released(bring):
    """released(content, mapping) leaves an import as that version stored it."""

    def run(content, mapping=""):
        bring(content, mapping)
        Origin.objects.all().delete()
        Import.objects.update(account={})

    return run


def tasks(count, own_id=None):
    rated = [{"completed_by": 1, "result": [{"from_name": "request", "value": {"choices": ["safe"]}}]}]
    data = [{"text": f"Question {n}"} | ({"id": own_id(n)} if own_id else {}) for n in range(count)]
    return json.dumps([{"id": n + 1, "data": each, "annotations": rated} for n, each in enumerate(data)])


@pytest.mark.parametrize("own_id", ["q{}".format, lambda n: (n + 1) % 3 + 1 if n < 3 else 9])
def test_label_studios_tasks_keep_the_items_that_they_got_then(released, bring, own_id):
    released(tasks(3))  # it dropped data.id
    again = bring(tasks(4, own_id))
    assert [again.counts[name] for name in ("added", "duplicates", "conflicts")] == [1, 3, 0]
    assert (Rating.objects.count(), again.account["warnings"]) == (4, [])
    assert bring(tasks(4, own_id)).counts["added"] == 0


def test_items_that_read_differently_are_warned_of_beforehand_and_afterwards(released, bring, client_for, lead):
    table = "prompt,gpt_response\nHi,Hello to you.\nBye,Goodbye to you.\n"
    released(table, "{messages: [{role: user, text: prompt}], metadata: [gpt_response]}")
    browser = client_for(lead)
    assert TWICE in browser.post(upload(browser, table, "/p/clinic/imports/"), {"shown": "1"}).text
    assert TWICE in bring(table, dry_run=True).account["warnings"][0]
    assert TWICE in "".join(bring(table).notes)
    assert TWICE not in "".join(bring(table).notes)


def test_the_same_file_is_warned_of_even_if_its_requests_read_differently(released, bring):
    released("text\nThe seed\nAnother seed\n")
    assert TWICE in "".join(bring("text\nWhat was sent\nWhat else was sent\n").notes)


def test_other_traffic_and_another_models_replies_are_not(released, bring):
    released("prompt\nHi\nBye\n")
    assert bring("prompt\nHi\nBye\n").account["warnings"] == []
    assert bring("prompt,model\nHi,v2\nBye,v2\n").account["warnings"] == []
    assert bring("prompt,site\nHi,a\nSo,a\nWell,a\n").account["warnings"] == []
    assert Item.objects.count() == 7


def test_a_guardrail_that_was_taken_for_the_model_does_not_hide_the_file(released, bring):
    released("text,model\nHi,llama-guard\n")
    assert TWICE in "".join(bring("text\nHi\n").notes)


def test_a_conflict_with_the_earlier_reading_names_that_cause(released, bring):
    released("id,prompt\n1,Hi\n")
    again = bring("id,prompt,reply\n1,Hi,Hello.\n")
    assert (again.counts["conflicts"], TWICE in "".join(again.notes)) == (1, True)
