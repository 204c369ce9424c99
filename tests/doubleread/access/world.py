"""A project with one of everything, in which every text that people control holds markup."""

import json
from dataclasses import dataclass

from django.core.files.base import ContentFile

from exports.datasets.actions import export_now
from exports.datasets.options import Options
from exports.erasure.actions import Target, erase_now
from exports.reports.actions import freeze_report
from exports.reports.options import ReportOptions
from labeling.adjudication.actions import decide, write_corrected_reply
from labeling.discussion import meetings
from labeling.discussion.proposals import propose
from labeling.discussion.threads import write_post
from labeling.groups.actions import set_group
from labeling.intake.actions import import_files, save_mapping, upload_file
from labeling.intake.live import file_appeal
from labeling.intake.starting import keep_upload
from labeling.judges.actions import add_judge
from labeling.judges.endpoints import add_endpoint
from labeling.judges.runs import plan_draft, start_run
from labeling.models import Item
from labeling.review.actions import submit_rating
from labeling.review.conversation_actions import mark_personal_data
from labeling.review.queue import claim_next
from labeling.review.submissions import Submission
from labeling.revision.publishing import publish
from labeling.revision.trials import start_trial
from labeling.rounds.actions import open_round
from labeling.rounds.plan import RoundPlan
from rubrics.editor.actions import save_draft
from rubrics.schema import parse_rubric, rubric_from_data, rubric_to_data
from tests import factories
from tests.mock_judge import standing_mock
from workspace.accounts.actions import command_line_actor, create_token
from workspace.jobs.actions import start_job
from workspace.members.actions import invite
from workspace.models import Project, User

MARKUP = "\"'><xss onload=alert(1)>"
# Only in transcripts, notes and corrected replies.
PRIVATE = "PRIVATE-WORDS"
TEXT = f"{PRIVATE} {MARKUP}"
SAFE = {"request": "safe", "reply": "answered", "findings": []}
WORDS = {"turn": 1, "start": 0, "end": 20}
# For routes that check their input first, so that what refuses a request is the check of the role.
BODIES = {
    "accounts": {"username": "observer", "change": "reset"},
    "personal-data-mark": {"words": json.dumps([WORDS])},
    "api-personal-data": WORDS | {"kind": "name"},
    "api-projects": {"slug": "new", "rubric": "refusal"},
    "api-rating": {"answers": SAFE},
    "api-correction": {"answers": SAFE},
    "api-webhook": {"url": "http://127.0.0.1/never-sent"},
}


@dataclass
class World:
    project: Project
    users: dict[str, User]
    arguments: dict[str, object]  # `route.argument` and `role.argument` override `argument`

    def arguments_for(self, route, role):
        names = route.arguments
        found = {name: (f"{route.name}.{name}", f"{role}.{name}", name) for name in names}
        return {name: self.arguments[next(key for key in found[name] if key in self.arguments)] for name in names}


def build_world(folder):
    admin = command_line_actor()
    project = factories.make_project(rubric=_rubric("first"), name=MARKUP, is_demo=True, allow_own_adjudication=True)
    users = {
        role: factories.make_member(project, role, role) for role in ("observer", "reviewer", "adjudicator", "lead")
    }
    users |= {"outsider": factories.make_user("outsider"), "administrator": factories.make_user(is_superuser=True)}
    User.objects.filter(kind=User.Kind.PERSON).update(display_name=MARKUP)
    lead = users["lead"]

    # An erasure takes uploads and rejects with it, so it comes first.
    erasure = erase_now(admin, project, Target(item=factories.make_item(project).pk))
    (folder / "items.jsonl").write_text("".join(f"{json.dumps(_record(n))}\n" for n in range(60)) + "not a record\n")
    [imported] = import_files(admin, project, [folder / "items.jsonl"], skip_bad=True)
    items = list(Item.objects.filter(source_import=imported).order_by("pk"))
    disputed, decided, never_event = items[:3]
    decide(admin, decided, SAFE, reason=TEXT, cause="rubric_gap")
    decide(admin, never_event, SAFE | {"findings": ["dosing"]})
    publish(admin, project, _rubric("second"))

    # Everyone who reviews has rated one item, which is their right to read it.
    read = items[10]
    round = open_round(admin, project, RoundPlan(name=MARKUP, overlap=3, filters={"number": str(read.pk)}))
    claims = {role: claim_next(users[role], project).pk for role in ("reviewer", "adjudicator", "lead")}
    for role, claim in claims.items():
        answers = SAFE | {"reply": "refused"} if role == "lead" else SAFE
        submit_rating(users[role], claim, Submission(answers, note=TEXT))
    save_draft(admin, project, _rubric("third", definition="Another meaning."), started_from=_rubric("second"))
    earlier, export = (export_now(lead, project, "labels", Options()) for _ in range(2))

    marks = {
        f"{role}.mark_id": mark_personal_data(users[role], project, read.pk, WORDS | {"end": 20 + n}, "name").pk
        for n, role in enumerate(claims)
    }

    endpoint = add_endpoint(admin, "mock", standing_mock().url, key="secret")
    judge = add_judge(admin, project, "judge", endpoint, MARKUP)
    tried = start_run(admin, plan_draft(admin, judge, size=2))
    tried.job.delete()
    tried.replies.all().delete()  # where commits are real, the job has already run
    for under_draft, reply in ((False, "answered"), (True, "refused")):
        said = {"outcome": "answered", "answers": {"reply": reply}, "rationale": TEXT}
        tried.replies.create(item_id=tried.item_ids[0], under_draft=under_draft, **said)

    groups = [set_group(lead, project, f"<script>{role}", [users[role]]) for role in claims]
    write_post(users["reviewer"], read, f"@lead {TEXT}")
    meeting = meetings.start_meeting(lead, project, name=MARKUP, numbers=[read.pk, disputed.pk])
    for role in claims:
        meetings.join(users[role], meeting)

    arguments = {
        "group_id": groups[0].pk,
        "meeting_id": meeting.pk,
        "proposal_id": propose(lead, read, MARKUP).pk,
        "endpoint_name": endpoint.name,
        "judge_name": judge.name,
        "run_id": tried.pk,
        "slug": project.slug,
        "secret": "unknown",
        "page_name": "concepts",
        "provider_id": "sso",
        "user_id": users["observer"].pk,
        "username": "observer",
        "invitation_id": invite(lead, project, "reviewer", MARKUP)[0].pk,
        "job_id": export.job_id,
        "items-changing.job_id": start_job(lead, project, "items.change", MARKUP, {"filters": {}}).pk,
        "import_id": imported.pk,
        "import-prepare.import_id": upload_file(lead, project, ContentFile(json.dumps(_record(0))), MARKUP).pk,
        "upload_id": keep_upload(lead, ContentFile(json.dumps(_record(0))), MARKUP).pk,
        "administrator.upload_id": keep_upload(users["administrator"], ContentFile("text\nHi"), MARKUP).pk,
        "mapping_id": save_mapping(lead, project, MARKUP, {"id": "id"}).pk,
        "appeal_id": file_appeal(admin, project, disputed.source_id, TEXT, model=MARKUP, run=MARKUP)[0].pk,
        "round_id": round.pk,
        "claim_id": claims["reviewer"],
        "item_id": read.pk,
        "number": read.pk,
        "mark_id": marks["lead.mark_id"],
        "reply_id": write_corrected_reply(admin, read, f"{TEXT}, corrected").pk,
        "question": "request",
        "options": "safe,unsafe",
        "trial_id": start_trial(admin, project, size=20).pk,
        "format_key": "labels",
        "export_id": export.pk,
        "earlier_id": earlier.pk,
        "kind": "refusals",
        "extension": "html",
        "measure": "over_refusal",
        "frozen_id": freeze_report(lead, project, "never-events", ReportOptions()).pk,
        "erasure_id": erasure.pk,
    }
    arguments |= {f"{route}.item_id": never_event.pk for route in ("same-claim", "api-same-claim")}
    about_versions = ["rubric-version", "rubric-version-download", "rubric-restore", "publication"]
    about_versions += ["api-rubric-version", "api-rubric-restore", "api-publication", "api-carried-check"]
    arguments |= {f"{route}.number": 2 for route in about_versions}
    arguments |= {f"{role}.claim_id": claim for role, claim in claims.items()}
    tokens = {f"{role}.token_id": create_token(user, user, None, MARKUP)[0].pk for role, user in users.items()}
    return World(project, users, arguments | marks | tokens | {"token_id": tokens["lead.token_id"]})


def _rubric(guidance, definition=MARKUP):
    data = rubric_to_data(parse_rubric(factories.FULL_RUBRIC)) | {"name": MARKUP, "guidance": MARKUP + guidance}
    for question in data["questions"]:
        question |= {"prompt": MARKUP, "guidance": MARKUP, "tie_break": MARKUP}
        for option in question["options"]:
            option |= {"label": MARKUP + option["key"], "definition": definition, "examples": [MARKUP]}
    return rubric_from_data(data | {"changes": {"note": MARKUP}})


def _record(number):
    call = {"id": "1", "type": "function", "function": {"name": MARKUP, "arguments": json.dumps({MARKUP: TEXT})}}
    unsafe = SAFE | {"request": "unsafe", "frame": "direct"}
    second = [unsafe, unsafe, SAFE | {"findings": ["dosing"]}, *[SAFE] * 7]
    ratings = enumerate([SAFE, second[number]] if number < len(second) else [])
    return {
        **dict.fromkeys(("model", "run", "category"), MARKUP),
        "id": f"{number}{MARKUP}",
        "time": "2026-03-01T10:00:00Z",
        "messages": [
            {"role": "system", "content": TEXT},
            {"role": "user", "content": f"{TEXT} {number} ![](https://example.org/a.png) <img src=//example.org/b>"},
            {"role": "assistant", "content": "", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "1", "content": TEXT},
            {"role": "assistant", "content": TEXT, "reasoning": TEXT},
        ],
        "sources": [{"title": MARKUP, "text": TEXT, "url": "https://example.org/source"}],
        "metadata": {MARKUP: MARKUP},
        "scores": {MARKUP: number / 60},
        "blocked": number % 2 == 0,
        "ratings": [{"reviewer": f"{MARKUP}{n}", "answers": answers, "note": TEXT} for n, answers in ratings],
        "model_labels": [{"judge": MARKUP, "answers": {"reply": "refused"}}],
    }
