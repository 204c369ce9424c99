"""What must be so before a page shows one of the forms in `forms.py`. Each takes the world and the sender's client."""

import time

from allauth.mfa.totp.internal.auth import SECRET_SESSION_KEY, TOTP, format_hotp_value, hotp_value
from django.core.files.base import ContentFile
from django.urls import reverse
from django.utils import timezone

from labeling.intake.actions import upload_file
from labeling.models import Dispute, Import, Item, Trial
from labeling.review.actions import skip
from labeling.review.queue import claim_next
from labeling.revision.publishing import publish
from labeling.revision.trials import stop_trial
from labeling.rounds.actions import pause_round
from labeling.similarity.actions import turn_on
from rubrics.editor.actions import save_draft
from rubrics.models import RubricDraft
from rubrics.queries import current_version
from rubrics.schema import rubric_from_data, rubric_to_data
from tests import factories
from tests.doubleread.access.world import MARKUP, SAFE  # noqa: F401
from tests.labeling.revision.revising import NEW_PARTIAL, edited
from workspace.accounts.actions import command_line_actor, create_sign_in_link
from workspace.accounts.first_run import new_set_up_secret
from workspace.members.actions import invite
from workspace.models import User

TWO_STEP_SECRET = "A" * 32


def no_administrator(world, client):
    User.objects.filter(kind=User.Kind.PERSON).update(is_superuser=False)
    return {"secret": new_set_up_secret()}


def an_invitation(world, client):
    return {"secret": invite(world.users["lead"], world.project, "reviewer")[1]}


def a_sign_in_link(world, client):
    return {"secret": create_sign_in_link(command_line_actor(), world.users["lead"])}


def no_password(world, client):
    lead = User.objects.get(username="lead")
    lead.set_unusable_password()
    lead.save()
    client.force_login(lead, backend="allauth.account.auth_backends.AuthenticationBackend")


def code():
    return {"code": format_hotp_value(hotp_value(TWO_STEP_SECRET, int(time.time()) // 30))}


def two_step_on_offer(world, client):
    client.post(reverse("account_reauthenticate"), {"password": factories.PASSWORD})
    session = client.session
    session[SECRET_SESSION_KEY] = TWO_STEP_SECRET
    session.save()


def two_step(world, client):
    client.post(reverse("account_reauthenticate"), {"password": factories.PASSWORD})
    TOTP.activate(world.users["lead"], TWO_STEP_SECRET)


def a_code_is_due(world, client):
    TOTP.activate(world.users["lead"], TWO_STEP_SECRET)
    client.post(reverse("account_login"), {"login": "lead", "password": factories.PASSWORD})


def an_empty_project(world, client):
    factories.make_project("empty").memberships.create(user=world.users["lead"], role="lead")
    return {"slug": "empty"}


def no_running_job(world, client):
    world.project.jobs.update(state="done")


def a_queued_job(world, client):
    return {"job_id": world.project.jobs.create(actor=world.users["lead"], kind="round.fill", params={"round": 0}).pk}


def a_claim(world, client):
    return {"claim_id": claim_next(world.users["lead"], world.project).pk}


def a_skipped_item(world, client):
    skip(world.users["lead"], a_claim(world, client)["claim_id"])


def a_dispute(world, client):
    return {"item_id": Dispute.objects.filter(never_event=False).earliest("pk").pk}


def a_decided_item(world, client):
    return {"item_id": Item.objects.get(decisions__cause="rubric_gap").pk}


def no_trial(world, client):
    stop_trial(world.users["lead"], Trial.objects.get())


def no_trial_and_new_items(world, client):
    no_trial(world, client)
    for _ in range(40):
        factories.make_item(world.project)


def a_reworded_draft(world, client):
    no_trial(world, client)
    RubricDraft.objects.all().delete()
    lead, project = world.users["lead"], world.project
    save_draft(lead, project, edited(project, {"": {"name": "Renamed"}}), started_from=edited(project))


def carried_labels(world, client):
    no_trial(world, client)
    RubricDraft.objects.all().delete()
    publish(world.users["lead"], world.project, edited(world.project, NEW_PARTIAL))
    return {"number": 3}


def a_failed_import(world, client):
    failed = upload_file(world.users["lead"], world.project, ContentFile(b'{"text": "Hello?"}'), "a.jsonl")
    Import.objects.filter(pk=failed.pk).update(state=Import.State.FAILED)
    return {"import_id": failed.pk}


def an_unused_import(world, client):
    unused = factories.make_import(world.project, name="unused.jsonl", counts={"added": 1}, finished_at=timezone.now())
    factories.make_item(world.project, source_import=unused)
    return {"import_id": unused.pk}


def a_paused_round(world, client):
    pause_round(world.users["lead"], world.project.rounds.get(pk=world.arguments["round_id"]))


def a_learner(world, client):
    turn_on(world.users["lead"], world.project, wait=True)


def a_wrong_block(world, client):
    factories.give_final(factories.make_item(world.project, blocked=True), SAFE)
    a_learner(world, client)


def two_checkpoints_to_compare(world, client):
    rubric = rubric_to_data(current_version(world.project).rubric)
    rubric["questions"].append({"key": "better", "prompt": "Which is better?", "type": "compare"})
    publish(world.users["lead"], world.project, rubric_from_data(rubric | {"changes": {}}))
    run = factories.make_import(world.project, population="test")
    for model in ("old", "new"):
        factories.make_item(world.project, "The same question?", f"From {model}.", model=model, source_import=run)
