from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from labeling.judges import forms
from labeling.judges.actions import add_judge, change_judge, remove_judge, settings_of
from labeling.judges.drafts import draft_changes
from labeling.judges.endpoints import add_endpoint, remove_endpoint, replace_key
from labeling.judges.prompts import asked_of, instructions_of, policy_of
from labeling.judges.queries import coverage_of, judges_of, run_document, run_in_words, runs_of
from labeling.judges.runs import Plan, plan_draft, plan_run, start_run
from labeling.models import Endpoint, Judge, JudgeRun
from rubrics.models import RubricDraft
from rubrics.queries import current_version
from workspace.access import Permission, require_administrator
from workspace.errors import ConflictError
from workspace.models import Project
from workspace.web.forms import errors_on
from workspace.web.pages import PageRequest, project_page, render_page

RUNS_SHOWN = 10
reads_and_writes = require_http_methods(["GET", "POST"])


@never_cache
@login_required
@reads_and_writes
def endpoints_page(request: PageRequest) -> HttpResponse:
    require_administrator(request.user)
    form = forms.EndpointForm(request.POST or None)
    if form.is_valid():
        with errors_on(form):
            endpoint = add_endpoint(request.user, **form.cleaned_data)
            messages.success(request, f"Added {endpoint}. A lead can use it under Judges, in any project.")
            return redirect("endpoints")
    context = {"form": form, "endpoints": Endpoint.objects.order_by("name").prefetch_related("judges")}
    return render(request, "labeling/judges/endpoints.html", context, status=422 if form.errors else 200)


@never_cache
@login_required
@reads_and_writes
def endpoint_page(request: PageRequest, endpoint_name: str) -> HttpResponse:
    require_administrator(request.user)
    endpoint, form = get_object_or_404(Endpoint, name=endpoint_name), forms.KeyForm(request.POST or None)
    if form.is_valid():
        with errors_on(form):
            if "remove" in request.POST:
                remove_endpoint(request.user, endpoint)
            else:
                replace_key(request.user, endpoint, **form.cleaned_data)
            messages.success(request, "Removed the endpoint." if "remove" in request.POST else "Replaced the key.")
            return redirect("endpoints")
    context = {"form": form, "endpoint": endpoint}
    return render(request, "labeling/judges/endpoint.html", context, status=422 if form.errors else 200)


@project_page(Permission.MANAGE)
@reads_and_writes
def judges_page(request: PageRequest, project: Project) -> HttpResponse:
    form = forms.JudgeForm(project, request.POST or None)
    if form.is_valid():
        with errors_on(form):
            return redirect("judge", project.slug, add_judge(request.user, project, **form.cleaned_data).name)
    judges = [(judge, coverage_of(judge)) for judge in judges_of(project)]
    context = {"form": form, "judges": judges, "has_endpoints": Endpoint.objects.exists()}
    return render_page(request, "labeling/judges/list.html", context)


@project_page(Permission.MANAGE)
@reads_and_writes
def judge_page(request: PageRequest, project: Project, judge_name: str) -> HttpResponse:
    judge = _judge(project, judge_name)
    form = forms.SettingsForm(request.POST or None, initial=settings_of(judge))
    if form.is_valid():
        with errors_on(form):
            change_judge(request.user, judge, {name: form.cleaned_data[name] for name in form.changed_data})
            messages.success(request, "Saved.")
            return redirect("judge", project.slug, judge.name)
    judge, version = _judge(project, judge_name), current_version(project)
    runs = list(runs_of(judge)[:RUNS_SHOWN])
    context = {
        "judge": judge,
        "form": form,
        "version": version,
        "questions": (questions := asked_of(version.rubric, judge.questions)),
        "strata_question": reply if (reply := version.rubric.reply_question()) in questions else [*questions, None][0],
        "coverage": coverage_of(judge),
        "job": runs[0].job if runs and runs[0].job and not runs[0].job.is_finished else None,
        "runs": [(run, document := run_document(run), run_in_words(document)) for run in runs],
        "items_form": forms.ItemsForm(project),
        "draft_form": RubricDraft.objects.filter(project=project).exists() and forms.DraftForm(project, auto_id="%s"),
        "instructions": instructions_of(judge, version.rubric),
    }
    return render_page(request, "labeling/judges/judge.html", context)


@project_page(Permission.MANAGE)
@require_POST
def remove(request: PageRequest, project: Project, judge_name: str) -> HttpResponse:
    remove_judge(request.user, _judge(project, judge_name), with_labels="with_labels" in request.POST)
    messages.success(request, f"Removed {judge_name}.")
    return redirect("judges", project.slug)


@project_page(Permission.MANAGE)
@reads_and_writes
def start_page(request: PageRequest, project: Project, judge_name: str) -> HttpResponse:
    """Shows what a run would send and cost. The query says which items, and `size` that it is for the draft."""
    judge, plan = _judge(project, judge_name), None
    choice = (forms.DraftForm if "size" in request.GET else forms.ItemsForm)(project, request.GET)
    if choice.is_valid():
        with errors_on(choice):
            plan = _plan(request, judge, choice)
    initial = {"max_tokens": 2 * plan.tokens, "seen": plan.digest} if plan else {}
    form = forms.StartForm(request.POST or None, initial=initial)
    if plan and form.is_valid():
        with errors_on(form):
            if form.cleaned_data["seen"] != plan.digest:
                form.data = {**request.POST.dict(), "seen": plan.digest}
                raise ConflictError("What would be sent has changed since you opened the page. Look at it again.")
            run = start_run(request.user, plan, form.cleaned_data["max_tokens"])
            if plan.draft_digest:
                return redirect("judge-run", project.slug, judge.name, run.pk)
            return redirect("judge", project.slug, judge.name)
    context = {"judge": judge, "choice": choice, "plan": plan, "form": form}
    return render_page(request, "labeling/judges/start.html", context, status=200 if plan else 422)


@project_page(Permission.MANAGE)
@require_GET
def draft_page(request: PageRequest, project: Project, judge_name: str, run_id: int) -> HttpResponse:
    judge = _judge(project, judge_name)
    run = get_object_or_404(runs_of(judge), pk=run_id, kind=JudgeRun.Kind.DRAFT)
    context: dict[str, Any] = {"judge": judge, "run": run, "job": run.job, "summary": run_in_words(run_document(run))}
    if not run.job or run.job.is_finished:
        context["result"] = draft_changes(request.user, run)
    return render_page(request, "labeling/judges/draft.html", context)


@project_page(Permission.MANAGE)
@require_GET
def prompt_download(request: PageRequest, project: Project, judge_name: str) -> HttpResponse:
    text = instructions_of(_judge(project, judge_name), current_version(project).rubric)
    return _download(text, f"{project.slug}-{judge_name}-prompt.md")


@project_page(Permission.MANAGE)
@require_GET
def policy_page(request: PageRequest, project: Project) -> HttpResponse:
    version = current_version(project)
    text = policy_of(project, version.rubric)
    if "download" in request.GET:
        return _download(text, f"{project.slug}-policy-v{version.number}.md")
    return render_page(request, "labeling/judges/policy.html", {"text": text, "version": version})


def _plan(request: PageRequest, judge: Judge, choice: forms.DraftForm | forms.ItemsForm) -> Plan:
    given = choice.cleaned_data
    if isinstance(choice, forms.DraftForm):
        return plan_draft(request.user, judge, **given)
    return plan_run(request.user, judge, choice.filters, limit=given["limit"], retry=given["retry"])


def _judge(project: Project, name: str) -> Judge:
    return get_object_or_404(judges_of(project), name=name)


def _download(text: str, name: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name) or ""}
    return HttpResponse(text, "text/markdown; charset=utf-8", headers=headers)
