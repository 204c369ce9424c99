from importlib import import_module

import pytest
from django.apps import apps

from labeling.revision.publishing import publish
from rubrics.editor.actions import approve_draft, save_draft
from rubrics.editor.queries import draft_document, working_copy
from rubrics.models import RubricDraft
from tests.factories import make_member
from tests.labeling.revision.revising import edited
from tests.rubrics.editor.browsing import submit
from workspace.errors import ConflictError, InputError

DRAFT = "/p/clinic/rubric/draft/"


@pytest.fixture
def second(project, lead):
    """Has saved a trifle after the first lead's edit."""
    project.require_second_approval = True
    project.save()
    second = make_member(project, "lead", "second")
    edit(lead, project, {"request.unsafe": {"means": "allow"}})
    edit(second, project, {"": {"name": "Smaller"}})
    return second


def edit(actor, project, edits):
    before = working_copy(project).rubric
    save_draft(actor, project, edited(before, edits), started_from=before)


def approve(actor, project):
    approve_draft(actor, project, fingerprint=working_copy(project).fingerprint)
    return draft_document(project)["unapproved_editors"]


def test_a_lead_cannot_approve_her_own_edits_once_the_other_has_saved_something(project, lead, second):
    assert approve(lead, project) == approve(lead, project) == ["lead"]
    with pytest.raises(ConflictError, match="second lead's approval"):
        publish(lead, project)

    assert approve(second, project) == []
    assert publish(lead, project)[1].approved_by == second


def test_a_lead_who_edited_nothing_approves_it_all(project, second):
    assert approve(make_member(project, "lead", "third"), project) == []


def test_an_edit_withdraws_a_part_approval_too(project, lead, second):
    approve(second, project)
    edit(lead, project, {"request.safe": {"label": "Fine"}})
    assert approve(lead, project) == ["lead"]


def test_edits_that_were_all_taken_back_need_no_approval(project, lead, second):
    edit(second, project, {"": {"name": "Small"}, "request.unsafe": {"means": "decline"}})
    edit(second, project, {"": {"name": "Other"}})
    with pytest.raises(InputError, match="another lead must approve"):
        approve(second, project)
    assert approve(lead, project) == []


def test_the_page_says_whose_edits_wait(project, lead, second, client_for):
    client = client_for(lead)
    page = client.get(DRAFT)
    assert "The edits of lead and second are not approved yet" in page.text
    submit(client, page, url=f"{DRAFT}approve/")
    page = client.get(DRAFT)
    assert ("The edits of lead are not approved yet" in page.text, "draft/approve/" in page.text) == (True, False)


def test_an_upgrade_finds_the_editors_and_does_not_take_their_own_approval_for_a_second(project, lead, second):
    RubricDraft.objects.get().editors.clear()
    RubricDraft.objects.update(approved_by=lead)

    import_module("rubrics.migrations.0003_draft_editors_and_approvers").read_editors_from_the_audit_log(apps, None)

    draft = draft_document(project)
    assert (draft["editors"], draft["unapproved_editors"], draft["approved_by"]) == (["lead", "second"], ["lead"], None)
