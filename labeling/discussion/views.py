from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from labeling.adjudication.evidence import compare
from labeling.discussion import access, proposals, queries, threads
from labeling.discussion.forms import EndForm, PostForm
from labeling.discussion.meetings import is_under_way
from labeling.items.history import read_history
from labeling.models import Item, Thread
from labeling.rounds.plan import possible_reviewers
from rubrics.queries import current_version
from workspace.access import Permission, can
from workspace.audit.actions import audit
from workspace.models import Project
from workspace.web.forms import errors_on
from workspace.web.pages import PageRequest, project_page, render_page

_OUTCOMES = dict(Thread.Outcome.choices)


@project_page(Permission.REVIEW)
@require_GET
def overview(request: PageRequest, project: Project) -> HttpResponse:
    context = {
        "threads": queries.threads_for(request.user, project),
        "meetings": [(each, is_under_way(each)) for each in project.meetings.order_by("-pk")[:20]],
        "outcomes": _OUTCOMES,
    }
    return render_page(request, "labeling/discussion/list.html", context)


@project_page(Permission.REVIEW)
@require_http_methods(["GET", "POST"])
def thread(request: PageRequest, project: Project, item_id: int) -> HttpResponse:
    item, is_ending = _item(request, item_id), "outcome" in request.POST
    form = PostForm(None if is_ending else request.POST or None)
    waiting = (
        proposals.waiting_proposals(request.user, project) if can(request.user, Permission.ADJUDICATE, project) else []
    )
    is_lead = can(request.user, Permission.MANAGE, project)
    ending = EndForm(waiting, request.POST if is_ending else None, is_lead=is_lead)
    if form.is_valid():
        with errors_on(form):
            post = threads.write_post(request.user, item, form.cleaned_data["text"])
            messages.success(request, "Posted.")
            if missed := threads.names_of_nobody(post):
                messages.warning(
                    request, f"No reviewer here has the username {' or '.join(missed)}, so they were not called."
                )
            return redirect("thread", project.slug, item.pk)
    if ending.is_valid():
        with errors_on(ending):
            data = ending.cleaned_data
            join = project.proposals.filter(pk=data["join"]).first() if data.get("join") else None
            threads.end_thread(
                request.user, item, data["outcome"], data["note"], last_post=data["last_post"], join=join
            )
            return redirect("thread", project.slug, item.pk)
    audit(request.user, "item.viewed", project, item)
    context: dict[str, Any] = {
        "item": item,
        "form": form,
        "people": possible_reviewers(project).exclude(pk=request.user.pk),
    }
    if why := queries.why_hidden(request.user, item):
        return render_page(request, "labeling/discussion/thread.html", context | {"why_hidden": why})
    posts = queries.read_posts(request.user, item)
    with_names = project.show_reviewer_names or is_lead
    context |= {
        "posts": posts,
        "outcomes": _OUTCOMES,
        "ending": ending,
        "comparison": compare(
            current_version(project).rubric, item, read_history(request.user, item, with_names=with_names)
        ),
    }
    return render_page(request, "labeling/discussion/thread.html", context, status=422 if ending.errors else 200)


@project_page(Permission.REVIEW, when_archived=True)
@require_POST
def show_thread(request: PageRequest, project: Project, item_id: int) -> HttpResponse:
    access.give_up_rating(request.user, _item(request, item_id))
    return redirect("thread", project.slug, item_id)


@project_page(Permission.MANAGE)
@require_POST
def deal_with_proposal(request: PageRequest, project: Project, proposal_id: int) -> HttpResponse:
    proposals.deal_with(request.user, get_object_or_404(project.proposals, pk=proposal_id))
    # Sent by htmx from the editor, whose unsaved edits must stay.
    return HttpResponse("Marked as dealt with.")


def _item(request: PageRequest, item_id: int) -> Item:
    return access.item_or_404(request.user, request.project, item_id)
