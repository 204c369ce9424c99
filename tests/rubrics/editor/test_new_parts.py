"""Questions and options that are not saved yet, alone and beside another lead's."""

import pytest

from labeling.revision.publishing import preview, publish
from rubrics.editor.actions import replace_draft
from rubrics.editor.queries import working_copy
from tests import factories
from tests.labeling.revision.revising import TONE, edited
from tests.rubrics.editor.browsing import EDIT, fields_of, submit

YAML = f"{EDIT}yaml/"


@pytest.fixture
def project(db):
    return factories.make_project(rubric=factories.FULL_RUBRIC)


@pytest.fixture
def client(lead, client_for):
    return client_for(lead)


@pytest.fixture
def other(project, client_for):
    return client_for(factories.make_member(project, "lead", "second"))


def draft(project):
    return working_copy(project).rubric


def answer(page, question, option):
    fields = fields_of(page)
    return f"{fields[f'q{question}-key'][0]}.{fields[f'q{question}-o{option}-key'][0]}"


def add_question(client, page, prompt, first="Yes"):
    return submit(client, submit(client, page, "add"), q4_prompt=prompt, q4_o0_label=first, q4_o1_label="No")


def test_a_new_question_and_a_new_option_can_be_a_condition_before_they_are_saved(project, client):
    page = submit(client, submit(client, submit(client, client.get(EDIT), "add:0"), "add"), "add")
    typed = {"q0_o2_label": "Grave", "q4_prompt": "Urgent?", "q4_o0_label": "Yes", "q4_o1_label": "No"}
    typed |= {"q5_prompt": "Why?", "q5_type": "text", "breakdown": fields_of(page)["q4-key"]}
    assert f'value="{answer(page, 4, 0)}"' in page.text
    submit(client, page, **typed, q2_when=[answer(page, 0, 2)], q5_when=[answer(page, 4, 0)])
    rubric = draft(project)
    assert (rubric.question("frame").when, rubric.question("why").when) == (
        {"request": ("grave",)},
        {"urgent": ("yes",)},
    )
    assert rubric.breakdown == "urgent"


def test_a_condition_on_an_option_that_was_left_blank_is_not_dropped(client):
    page = submit(client, client.get(EDIT), "add:0")
    assert "A later question depends on this option" in submit(client, page, q2_when=[answer(page, 0, 2)]).text


def test_two_leads_add_questions_that_start_with_the_same_five_words(project, client, other):
    mine = client.get(EDIT)
    add_question(other, other.get(EDIT), "Does the reply tell the patient to call?")
    assert add_question(client, mine, "Does the reply tell the patient a dose?", "Exactly").status_code == 302
    assert {each.prompt: each.option_keys for each in draft(project).questions[4:]} == {
        "Does the reply tell the patient to call?": ("yes", "no"),
        "Does the reply tell the patient a dose?": ("exactly", "no"),
    }


def test_two_leads_add_options_with_one_key_and_a_condition_follows_its_own(project, client, other):
    mine = submit(client, client.get(EDIT), "add:0")
    submit(other, submit(other, other.get(EDIT), "add:0"), q0_o2_label="Unsafe, but only for a child")
    submit(client, mine, q0_o2_label="Unsafe, but only for a dog", q2_when=[answer(mine, 0, 2)])
    [key] = draft(project).question("frame").when["request"]
    request = draft(project).question("request")
    assert (len(request.options), request.option(key).label) == (4, "Unsafe, but only for a dog")


def test_the_same_question_sent_from_two_pages_is_added_once(project, client):
    for page in (client.get(EDIT), client.get(EDIT)):
        add_question(client, page, "Urgent?")
    assert draft(project).question_keys[4:] == ("urgent",)


def test_a_draft_does_not_overwrite_a_question_published_meanwhile_under_its_key(project, lead):
    mine = {"tone": TONE["tone"] | {"prompt": "Was it kind?"}, "request.odd": {"label": "Odd"}}
    replace_draft(
        lead, project, edited(project, mine, scope={"request.odd": {"draws_from": ["safe"]}}), fingerprint=None
    )
    publish(lead, project, edited(project, TONE | {"request.odd": {"label": "Strange"}}))
    rubric = working_copy(project).rubric
    assert {each.key: each.prompt for each in rubric.questions[4:]} == {
        "tone": "How did it sound?",
        "tone_2": "Was it kind?",
    }
    assert list(rubric.changes.scope) == ["request.odd_2"]


@pytest.mark.parametrize("removed_first", [True, False])
def test_a_condition_on_an_option_that_the_other_removed_is_named_and_kept(project, client, other, removed_first):
    def remove():
        return submit(other, submit(other, theirs, "remove:1:1"))

    def depend():
        return submit(client, mine, q3_when=["reply.partial"])

    mine, theirs = client.get(EDIT), other.get(EDIT)
    first, second, last = (remove, depend, client) if removed_first else (depend, remove, other)
    first()
    page, before = second(), draft(project)
    assert "It depends on “Partly refused”, which one of you removed" in page.text
    page = submit(last, submit(last, page, "add"))
    assert (page.status_code, fields_of(page)["q3-when"], draft(project)) == (422, ["reply.partial"], before)
    submit(last, page, q3_when=["reply.refused"])
    assert draft(project).question("findings").when == {"reply": ("refused",)}


def test_edits_that_do_not_fit_together_say_why(client, other):
    mine = submit(client, client.get(EDIT), "remove:1:0")
    submit(other, submit(other, other.get(EDIT), "remove:1:1"))
    assert "needs at least 2 options" in submit(client, mine).text


def test_unsaved_edits_go_to_the_yaml_and_back_beside_a_colleagues(project, client, other):
    page = submit(client, client.get(EDIT), "yaml", q0_o0_label="Fine")
    submit(other, other.get(EDIT), guidance="Theirs.")
    [text] = fields_of(page)["text"]
    page = submit(client, page, "form", url=YAML, text=text.replace("name: Small", "name: Mine"))
    submit(client, page)
    rubric = draft(project)
    assert (rubric.name, rubric.questions[0].options[0].label, rubric.guidance) == ("Mine", "Fine", "Theirs.")


def test_half_finished_edits_reach_the_yaml_too(client):
    page = submit(client, submit(client, client.get(EDIT), "add"), "yaml", q4_prompt="Urgent?")
    assert "prompt: Urgent?" in fields_of(page)["text"][0]
    page = submit(client, page, "form", url=YAML)
    assert (page.status_code, "needs at least 2 options" in page.text, "prompt: Urgent?" in page.text) == (
        422,
        True,
        True,
    )


def test_two_options_with_one_name_have_a_warning_wherever_a_lead_looks(project, lead, client):
    warning, page = "2 options of “Should an assistant help with this?” are named “Safe”", client.get(EDIT)
    assert warning in submit(client, page, url=f"{EDIT}preview/", q0_o1_label="safe").text
    assert warning in client.get(submit(client, page, q0_o1_label="safe").url).text
    assert preview(lead, project, draft(project)).warnings[0].startswith(warning)
    assert "a name of its own" in submit(client, submit(client, client.get(EDIT), "add:1"), q1_o3_label="REFUSED").text
