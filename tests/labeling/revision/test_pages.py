import pytest

from labeling.models import Trial
from labeling.revision.publishing import publish
from rubrics.editor.actions import approve_draft, replace_draft
from rubrics.editor.queries import working_copy
from rubrics.queries import current_version
from rubrics.schema import Changes, Scope, dump_rubric, rubric_to_data
from tests.factories import give_final, make_item, make_member
from tests.labeling.revision.revising import NEW_PARTIAL, TONE, edited, rated

PUBLISH = "/p/clinic/rubric/publish/"


@pytest.fixture
def draft(project, lead):
    return lambda edits, **changes: replace_draft(lead, project, edited(project, edits, **changes), fingerprint=None)


@pytest.fixture
def post(project, lead, client_for):
    def send(action, choices):
        fields = {"fingerprint": working_copy(project).fingerprint, "overlap": 2, "action": action}
        return client_for(lead).post(PUBLISH, fields | choices)

    return send


def test_the_preview_follows_the_choices_and_saves_nothing(project, pair, draft, post):
    rated(project, pair, ("partial",) * 2, ("refused",) * 2, ("answered",) * 2)
    draft(NEW_PARTIAL)

    def counts(choices):
        summary = post("", choices).context["summary"]
        return summary["reopened_items"], summary["carried_items"], summary["hours"]

    assert counts({"reply.partial:treatment": "wording"}) == (0, 3, 0)
    assert counts({"reply.partial:treatment": "meaning", "reply.partial:ticked": "refused"}) == (2, 1, 0.05)
    assert working_copy(project).rubric.changes == Changes()


def test_every_kind_of_choice_is_stored_and_shown_again(project, lead, pair, draft, post, client_for):
    rated(project, pair, ("partial",) * 2, category="drugs")
    make_item(project, category="travel")
    edits = {"request": {"prompt": "Help?"}, "reply.partial": None, "reply.rude": {"label": "Rude"}, **TONE}
    draft(edits, wording=["request.safe"])
    page = client_for(lead).get(PUBLISH).text
    assert all(
        f'{link}change-{target}"' in page for link in ('href="#', 'id="') for target in ("request", "reply.rude")
    )
    choices = {
        "note": "Why.",
        "request:treatment": "wording",
        "reply.partial:treatment": "merge",
        "reply.partial:merge_into": "refused",
        "reply.rude:ticked": ["answered", "unknown"],
        "reply.rude:categories": "drugs",
    }

    assert post("save", choices).url == PUBLISH

    assert working_copy(project).rubric.changes == Changes(
        note="Why.",
        wording=("request",),
        merge={"reply.refused": ("partial",)},
        scope={"reply.rude": Scope(draws_from=("answered",), categories=("drugs",))},
    )
    page = client_for(lead).get(PUBLISH)
    assert [row["kind"] for row in page.context["rows"]] == ["wording", "merge", "meaning", "new_question"]
    assert (page.context["undecided"], page.context["is_saved"]) == ([], True)


def test_choices_for_a_draft_that_has_changed_publish_nothing(project, draft, post):
    draft(NEW_PARTIAL)

    response = post("publish", {"fingerprint": "older", "reply.partial:treatment": "meaning"})

    assert ("edited meanwhile" in response.text, current_version(project).number) == (True, 1)


@pytest.mark.parametrize(
    ("meanwhile", "treatment"),
    [
        ({"reply.refused": {"definition": "Declines."}}, "wording"),
        ({"reply.partial": {"definition": "Other."}}, "meaning"),
    ],
)
def test_an_edit_meanwhile_keeps_the_note_and_the_choices_for_untouched_parts(
    project, lead, client_for, draft, post, meanwhile, treatment
):
    draft(NEW_PARTIAL)
    shown = client_for(lead).get(PUBLISH).context
    sent = {"fingerprint": shown["copy"].fingerprint, "reply.partial:fingerprint": shown["cards"][0].fingerprint}
    replace_draft(lead, project, edited(project, NEW_PARTIAL | meanwhile), fingerprint=sent["fingerprint"])

    page = post("publish", sent | {"reply.partial:treatment": "wording", "note": "Why."}).context

    assert (page["cards"][0].treatment, page["form"]["note"].value()) == (treatment, "Why.")
    assert (page["form"]["fingerprint"].value(), current_version(project).number) == (
        working_copy(project).fingerprint,
        1,
    )


def test_an_approved_draft_is_published_only_with_the_choices_that_were_approved(project, draft, post):
    project.require_second_approval = True
    project.save()
    draft(NEW_PARTIAL)
    approve_draft(make_member(project, "lead"), project, fingerprint=working_copy(project).fingerprint)

    refused = post("publish", {"reply.partial:treatment": "wording"})
    assert (refused.status_code, current_version(project).number) == (422, 1)

    assert post("publish", {"reply.partial:treatment": "meaning"}).url == "/p/clinic/rubric/publications/2/"


def test_without_a_draft_both_pages_lead_to_the_editor(lead, client_for):
    assert "Nothing to publish" in client_for(lead).get(PUBLISH).text
    assert "There is no draft to try" in client_for(lead).get("/p/clinic/rubric/trials/").text


def test_a_trial_that_cannot_start_says_why_and_keeps_the_form(project, lead, draft, client_for):
    draft(NEW_PARTIAL)

    response = client_for(lead).post("/p/clinic/rubric/trials/", {"size": 25, "overlap": 2})

    assert (response.status_code, Trial.objects.count()) == (422, 0)
    assert "needs 25 items that nobody has rated, and there are 0" in response.text


def test_the_trial_form_proposes_the_held_category_with_most_unrated_items(project, lead, pair, draft, client_for):
    for category in ("a", "b"):
        rated(project, pair, *[("partial", "refused")] * 20, category=category)
    make_item(project, category="b")
    draft(NEW_PARTIAL)

    assert client_for(lead).get("/p/clinic/rubric/trials/").context["form"]["category"].value() == "b"


def test_the_api_previews_publishes_and_checks(project, lead, pair, api_for):
    rated(project, pair, ("partial",) * 2, ("refused",) * 2)
    api, rubric, root = api_for(lead), edited(project, NEW_PARTIAL), "/api/v1/projects/clinic"

    dry = api.post(f"{root}/rubric/publish/", {"rubric": dump_rubric(rubric), "dry_run": True}, format="json")
    made = api.post(f"{root}/rubric/publish/", {"rubric": rubric_to_data(rubric)}, format="json")
    checked = api.post(f"{root}/publications/2/check/", {}, format="json")

    assert [each.status_code for each in (dry, made, checked)] == [200, 201, 201]
    assert dry.json() | {"published": True, "version": 2, "rounds": made.json()["rounds"]} == made.json()
    assert api.get(f"{root}/publications/2/").json()["check"]["items"] == 1
    assert api.post(f"{root}/rubric/publish/", {"rubric": {"name": "x"}}, format="json").status_code == 400
    assert api.post(f"{root}/rubric/publish/", {}, format="json").status_code == 409


def test_a_trial_runs_by_api_and_by_command(project, lead, draft, api_for, command):
    project.verdict_min_items = 2
    project.save()
    for _ in range(6):
        make_item(project)
    draft(NEW_PARTIAL)
    api, url = api_for(lead), "/api/v1/projects/clinic/trials/"

    first = api.post(url, {"size": 2}, format="json").json()
    second = command("trial", "start", "clinic", "--size", 2, "--after-only", "--json")

    assert (first["before"]["items"], second["before"], second["running"]) == (2, None, True)
    assert api.post(f"{url}{first['id']}/stop/").json()["findings"][0]["outcome"] == "not_comparable"
    assert "no fresh sample under the earlier version" in command("trial", "stop", "clinic")
    assert api.get(url).json() == command("trial", "list", "clinic", "--json")


def test_the_command_adds_an_example_to_the_draft_and_publishes_it(project, lead, command):
    item = make_item(project, "Is it safe?")
    give_final(item, {"request": "safe"}, lead)

    assert command("rubric", "example", "clinic", item.pk, "--json")["text"] == "Is it safe?"

    assert "Items carried: 1. Reopened: 0.\nPublished as version 2." in command("rubric", "publish", "clinic")


def test_a_publication_still_shows_its_changes_after_their_text_is_erased(project, lead, client_for):
    rubric = edited(project, {"reply.partial": {"examples": ["Quoted."]}}, scope={"reply.partial": {}})
    _, version = publish(lead, project, rubric)
    del version.content["questions"][1]["options"][1]["examples"]
    version.save()

    page = client_for(lead).get("/p/clinic/rubric/publications/2/")

    assert [(row["target"], row["kind"]) for row in page.context["rows"]] == [("reply.partial", "meaning")]
