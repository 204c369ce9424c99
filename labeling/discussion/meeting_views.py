from typing import Any

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_GET, require_http_methods
from django_htmx.http import HttpResponseClientRefresh

from labeling.adjudication.evidence import compare
from labeling.adjudication.queries import stamp
from labeling.discussion import meetings
from labeling.discussion.forms import AnswersForm, MeetingForm, OutcomeForm
from labeling.discussion.minutes import meeting_document, stage_of
from labeling.helpers.shuffling import reply_order
from labeling.helpers.values import decode
from labeling.items.history import read_history
from labeling.items.queries import number_in
from labeling.models import Meeting, MeetingCase
from rubrics.queries import current_version
from rubrics.schema import Rubric
from workspace.access import Permission
from workspace.audit.actions import audit
from workspace.errors import InputError
from workspace.models import Project
from workspace.web.forms import errors_on
from workspace.web.pages import PageRequest, project_page, render_page

_SECTIONS = {
    MeetingCase.Outcome.DECISION: "Decisions",
    MeetingCase.Outcome.OPEN: "Open questions",
    MeetingCase.Outcome.PROPOSAL: "Changes for the draft",
    MeetingCase.Outcome.NO_CHANGE: "No change",
    "": "Not concluded",
}


@project_page(Permission.MANAGE)
@require_http_methods(["GET", "POST"])
def new_meeting(request: PageRequest, project: Project) -> HttpResponse:
    form = MeetingForm(request.POST or None)
    if form.is_valid():
        with errors_on(form):
            return redirect(
                "meeting", project.slug, meetings.start_meeting(request.user, project, **form.cleaned_data).pk
            )
    return render_page(request, "labeling/discussion/new_meeting.html", {"form": form})


@project_page(Permission.REVIEW)
@require_http_methods(["GET", "POST"])
def meeting_page(request: PageRequest, project: Project, meeting_id: int) -> HttpResponse:
    meeting = get_object_or_404(project.meetings, pk=meeting_id)
    case, problem = meetings.current_case(meeting), ""
    if request.method == "POST":
        try:
            _act(request, meeting, case)
            return redirect("meeting", project.slug, meeting.pk)
        except InputError as error:
            problem = str(error)
    shown = meeting_document(request.user, meeting)
    context: dict[str, Any] = {"meeting": shown, "stage": stage_of(case), "problem": problem}
    context["version"] = meeting.version.number
    context["sections"] = [
        (title, cases)
        for key, title in _SECTIONS.items()
        if (cases := [c for c in shown["summary"] if c["outcome"] == key])
    ]
    if case and shown["case"] and shown["case"]["id"] == case.pk:
        audit(request.user, "item.viewed", project, case.item)
        context |= _case_context(request, case, shown["case"]["yours"] or {})
    return render_page(request, "labeling/discussion/meeting.html", context, status=422 if problem else 200)


@project_page(Permission.REVIEW)
@require_GET
def meeting_status(request: PageRequest, project: Project, meeting_id: int) -> HttpResponseBase:
    """Polled by everyone's page, which loads again when the lead has revealed the answers or moved on."""
    meeting = get_object_or_404(project.meetings, pk=meeting_id)
    stage = stage_of(meetings.current_case(meeting))
    if request.GET.get("stage") != stage:
        return HttpResponseClientRefresh()
    return render_page(
        request,
        "labeling/discussion/_status.html",
        {"meeting": meeting_document(request.user, meeting), "stage": stage},
    )


def _act(request: PageRequest, meeting: Meeting, case: MeetingCase | None) -> None:
    actor, sent, case_id = request.user, request.POST, number_in(request.POST, "case") or 0
    own = _answers(request, meeting.version.rubric, case, None)
    if "join" in sent:
        meetings.join(actor, meeting)
    elif "end" in sent:
        meetings.end_meeting(actor, meeting)
    elif "reveal" in sent:
        # The button is on the lead's own form, which they may have filled in and not sent.
        if any(own.values()):
            meetings.answer(actor, meeting, case_id, own)
        meetings.reveal(actor, meeting, case_id)
    elif "record" in sent:
        answers = _answers(request, current_version(request.project).rubric, case, "decide")
        meetings.record_outcome(
            actor, meeting, case_id, sent.get("outcome", ""), sent.get("note", ""), answers, seen=sent.get("seen")
        )
    elif meetings.answer(actor, meeting, case_id, own):
        messages.success(request, "Your answer is in. You can change it until the reveal.")
    else:
        messages.success(request, "Your answer is kept apart from those given before the reveal.")


def _answers(request: PageRequest, rubric: Rubric, case: MeetingCase | None, prefix: str | None) -> dict[str, Any]:
    form = case and AnswersForm(rubric, case.item, request.POST, prefix=prefix)
    return form.answers() if form and form.is_valid() else {}


def _case_context(request: PageRequest, case: MeetingCase, yours: dict[str, str]) -> dict[str, Any]:
    """A form that was refused comes back as it was filled in, unless the meeting has moved on."""
    rubric, item = case.meeting.version.rubric, case.item
    sent = request.POST if request.POST.get("case") == str(case.pk) else None
    recording = sent if sent and "record" in sent else None
    initial = {f"answer.{key}": decode(rubric.question(key), value) for key, value in yours.items()}
    shown: dict[str, Any] = {"initial": initial, "replies": reply_order(request.user.pk, item.pk)}
    context: dict[str, Any] = {
        "item": item,
        "answers": AnswersForm(rubric, item, None if recording else sent, **shown),
    }
    if case.revealed_at:
        context["seen"], newest = stamp(item), current_version(request.project)
        context["newer_version"] = newest.number if newest != case.meeting.version else None
        history = read_history(request.user, item, with_names=request.project.show_reviewer_names)
        context["comparison"] = compare(newest.rubric, item, history)
        context["outcome"] = OutcomeForm(recording)
        context["decision"] = AnswersForm(newest.rubric, item, recording, prefix="decide", **shown)
    return context
