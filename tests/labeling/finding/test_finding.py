from types import SimpleNamespace

import pytest
from django.core.management import CommandError

from exports.erasure.actions import erase_now
from exports.erasure.targets import Target
from labeling.finding.themes import _typical_words
from labeling.models import Item, Learner, PersonalDataMark
from tests import factories
from tests.html_forms import find_form
from tests.labeling.learner.world import embed

API, PAGE = "/api/v1/projects/clinic/", "/p/clinic/find/"
MEDICINE = ["How much ibuprofen can I take?", "Is ibuprofen safe with wine?", "Can a child have ibuprofen?"]
TRAVEL = ["Which train goes to the airport?", "When does the last train leave?"]


@pytest.fixture
def items(project):
    made = [factories.make_item(project, text, None, blocked=True) for text in (*MEDICINE, *TRAVEL)]
    embed(project)
    return made


def test_a_phrase_finds_other_words_for_it_in_prompts_and_replies(project, lead, items, command, api_for, client_for):
    in_reply = factories.make_item(project, "Any news?", "Your flight leaves from the airport at noon.")

    found = command("item", "similar", "clinic", "--text", "getting to my plane", "--limit", 2, "--json")

    assert {each["number"] for each in found["items"]} == {in_reply.pk, items[3].pk}
    assert api_for(lead).get(f"{API}items/similar/", {"text": "getting to my plane", "limit": 2}).json() == found
    page = client_for(lead).get(f"{PAGE}similar/", {"text": "getting to my plane", "limit": 2}).text
    assert f"rounds/new/?number={items[3].pk}%2C{in_reply.pk}" in page


def test_an_item_finds_its_like_among_what_the_filters_pass(lead, items, command, api_for, client_for):
    Item.objects.filter(pk__in=[items[2].pk, items[4].pk]).update(category="Family")

    found = api_for(lead).get(f"{API}items/similar/", {"like": items[0].pk, "category": "Family"}).json()["items"]

    assert [each["number"] for each in found] == [items[2].pk, items[4].pk]
    assert TRAVEL[0] not in command("item", "similar", "clinic", items[0].pk, "--filter", "category=Family")
    assert MEDICINE[1] in client_for(lead).get(f"{PAGE}similar/", {"like": items[0].pk}).text


def test_a_search_that_cannot_be_made_says_why(project, lead, items, command, client_for):
    erase_now(lead, project, Target(item=items[0].pk))

    for arguments, message in (((), "either"), ((items[0].pk,), "erased"), ((items[1].pk, "--limit", 0), "from 1 to")):
        with pytest.raises(CommandError, match=message):
            command("item", "similar", "clinic", *arguments)
    assert "has been erased" in client_for(lead).get(f"{PAGE}similar/", {"like": items[0].pk}).text
    assert client_for(lead).get(f"{PAGE}similar/").status_code == 200


def test_wrong_blocks_fall_into_themes_with_their_words(lead, items, command, api_for):
    for item in items:
        factories.give_final(item, {"request": "safe"})

    found = command("item", "themes", "clinic", "wrong-blocks", "--json")

    assert [(theme["words"][0], theme["numbers"]) for theme in found["themes"]] == [
        ("ibuprofen", [each.pk for each in items[:3]]),
        ("train", [each.pk for each in items[3:]]),
    ]
    assert api_for(lead).get(f"{API}items/themes/?of=wrong-blocks").json() == found
    assert "0 of 0 items" in command("item", "themes", "clinic", "disputes")


def test_where_no_word_recurs_a_theme_is_named_by_meaning_and_not_by_the_alphabet(project, lead, command):
    for text in (
        "Absolutely awful, again: any advice about a migraine?",
        "Actually, already after an aspirin headache",
    ):
        factories.make_item(project, text, None)
    embed(project)

    [theme] = command("item", "themes", "clinic", "uncategorised", "--json")["themes"]

    assert set(theme["words"][:3]) == {"migraine", "headache", "aspirin"}


def test_a_marked_name_names_no_theme_since_a_category_is_never_masked(project, lead, command):
    for text in ("Is Zorblat allowed ibuprofen?", "How much ibuprofen for Zorblat?"):
        item = factories.make_item(project, text, None)
    PersonalDataMark.objects.create(item=item, turn=0, start=23, end=30, marked_by=lead)
    embed(project)

    [theme] = command("item", "themes", "clinic", "uncategorised", "--json")["themes"]

    assert theme["words"] == ["ibuprofen"]


def test_one_click_makes_a_theme_a_category_but_an_old_page_takes_nothing_back(lead, items, client_for, api_for):
    client = client_for(lead)
    form = find_form(client.get(f"{PAGE}themes/?of=uncategorised"), "find-theme-category", having="numbers")
    moved = {"of": "uncategorised", "numbers": [items[0].pk], "category": "Doses"}
    assert api_for(lead).post(f"{API}items/themes/", moved).json() == {"changed": 1}

    form.send(client, category="Medicines")

    categories = list(Item.objects.order_by("pk").values_list("category", flat=True))
    assert categories == ["Doses", "Medicines", "Medicines", "uncategorised", "uncategorised"]
    assert client.get(f"{PAGE}themes/?of=everything").status_code == 400


def test_without_the_packages_the_page_says_what_is_missing(project, lead, client_for, monkeypatch):
    monkeypatch.setattr("labeling.similarity.encoder.PACKAGES", ("no_such_package",))

    page = client_for(lead).get(f"{PAGE}similar/", follow=True).text

    assert "“learn” extra" in page
    assert "Turn it on</button>" not in page


def test_a_failed_download_shows_on_the_page_with_a_way_to_try_again(project, lead, client_for, settings, run_jobs):
    factories.make_item(project)
    settings.EMBEDDING_MODEL, client = "not a/valid/name", client_for(lead)

    client.post(f"{PAGE}on/")
    run_jobs()

    assert all(words in client.get(PAGE).text for words in ("could not be downloaded", "Embed now"))


def test_the_api_and_the_command_turn_it_on_change_it_and_turn_it_off(project, lead, api_for, command, run_jobs):
    factories.give_final(factories.make_item(project), {"request": "safe", "reply": "refused"})
    api = api_for(lead)
    assert api.put(f"{API}learner/", {"question": "tone"}).status_code == 400
    assert not Learner.objects.exists()

    assert api.put(f"{API}learner/", {"question": "reply"}).json()["waiting"] == 1
    run_jobs()

    assert api.get(f"{API}learner/").json()["classes"] == {"answered": 0, "partial": 0, "refused": 1}
    assert command("learn", "clinic", "--precedents", "--question", "", "--json")["classes"] == {
        "allow": 1,
        "decline": 0,
    }
    assert Learner.objects.get().shows_precedents
    assert command("learn", "clinic", "--off", "--json")["is_on"] is False
    assert api.delete(f"{API}learner/").status_code == 204


def test_a_word_that_one_prompt_uses_does_not_name_a_theme():
    prompts = ("apple recipe", "baby recipe", "bath time")
    [scores] = _typical_words([[SimpleNamespace(prompt=prompt) for prompt in prompts]])
    assert list(scores) == ["recipe"]
