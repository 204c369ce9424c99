"""The adjudication desk. Each action answers with the next thing to show, once its change is committed."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import HttpResponseClientRedirect

from labeling.adjudication import actions, queries, referrals
from labeling.adjudication.desk import case_context
from labeling.finding.precedents import contradiction_in_words, precedents_for
from labeling.helpers.blindness import still_to_rate
from labeling.helpers.categories import opted_out
from labeling.items.actions import give_up_rating
from labeling.items.queries import item_or_404, number_in
from labeling.models import Item
from labeling.review.actions import change_opt_outs
from labeling.review.forms import read_submission, sent_before
from labeling.review.views import OPTED_OUT
from labeling.settlement.queries import COUNT_LIMIT
from workspace.access import Permission
from workspace.errors import InputError
from workspace.models import Project
from workspace.web.pages import PageRequest, project_page, refuse_change_if_archived, render_page

MOST_SKIPPED = 500


@project_page(Permission.ADJUDICATE)
@require_GET
def next_case(request: PageRequest, project: Project) -> HttpResponse:
    return _show_next(request)


@project_page(Permission.ADJUDICATE)
@require_GET
def one_case(request: PageRequest, project: Project, item_id: int) -> HttpResponse:
    """Any item, disputed or not. Afterwards the desk returns to the item's page."""
    item = item_or_404(project, item_id)
    refuse_change_if_archived("POST", project)
    actions.claim(request.user, item)
    return _show(request, item, {"alone": True})


@project_page(Permission.ADJUDICATE)
@require_POST
def show_answers(request: PageRequest, project: Project, item_id: int) -> HttpResponse:
    item = item_or_404(project, item_id)
    actions.claim(request.user, item)
    give_up_rating(request.user, project, Item.objects.filter(pk=item.pk))
    return _show(request, item, {"alone": "alone" in request.POST})


@project_page(Permission.ADJUDICATE)
@require_POST
def decide(request: PageRequest, project: Project, item_id: int) -> HttpResponse:
    item, data = item_or_404(project, item_id), request.POST
    kind, _, number = data.get("approve", "").partition("-")
    actions.decide(
        request.user,
        item,
        read_submission(data).answers,
        reason=_typed(request, "reason"),
        cause=data.get("cause", ""),
        corrected_reply=_typed(request, "corrected_reply"),
        approved_answer=number_in({kind: number}, "answer"),
        approved_reply=number_in({kind: number}, "reply"),
        overrule=data.get("overrule") != "0",
        seen=request.GET.get("seen", ""),
        sent_before=[(each.get("reason", ""), each.get("cause", "")) for each in sent_before(data)],
    )
    status = f"Your decision is saved. {contradiction_in_words(request.user, item)}".rstrip()
    return _go_on(request, item, status, decided=item)


@project_page(Permission.ADJUDICATE)
@require_POST
def send_back(request: PageRequest, project: Project, item_id: int) -> HttpResponse:
    item = item_or_404(project, item_id)
    seen = request.GET.get("seen")
    referrals.send_back(request.user, item, _questions(request), reason=_typed(request, "reason"), seen=seen)
    return _go_on(request, item, "Sent back to the reviewers.")


@project_page(Permission.ADJUDICATE)
@require_POST
def skip(request: PageRequest, project: Project, item_id: int) -> HttpResponse:
    item = item_or_404(project, item_id)
    actions.release(request.user, project)
    if "alone" not in request.POST:
        request.session[_skip_key(project)] = [*_skipped(request), item.pk][-MOST_SKIPPED:]
    return _go_on(request, item, "Left as it was." if "alone" in request.POST else "Skipped.")


@project_page(Permission.ADJUDICATE)
@require_POST
def opt_out(request: PageRequest, project: Project, item_id: int) -> HttpResponse:
    change_opt_outs(request.user, project, add=[item_or_404(project, item_id).category])
    return _show_next(request, {"status": OPTED_OUT})


@project_page(Permission.ADJUDICATE)
@require_POST
def unskip(request: PageRequest, project: Project) -> HttpResponse:
    request.session.pop(_skip_key(project), None)
    return redirect("adjudicate", project.slug)


@project_page(Permission.ADJUDICATE)
@require_GET
def progress(request: PageRequest, project: Project) -> HttpResponse:
    count = queries.waiting(project).order_by()[:COUNT_LIMIT].count()
    return HttpResponse(f"{count:,}{'+' * (count == COUNT_LIMIT)} waiting" if count else "")


@project_page(Permission.ADJUDICATE)
@require_POST
def reopen(request: PageRequest, project: Project, item_id: int) -> HttpResponse:
    item = item_or_404(project, item_id)
    seen = request.GET.get("seen")
    referrals.reopen(request.user, item, _questions(request), reason=_typed(request, "reason"), seen=seen)
    messages.success(request, "The item waits for a decision again.")
    return redirect("item", project.slug, item_id)


@project_page(Permission.ADJUDICATE)
@require_POST
def write_reply(request: PageRequest, project: Project, item_id: int) -> HttpResponse:
    item = item_or_404(project, item_id)
    actions.set_corrected_reply(request.user, item, _typed(request, "text"), number_in(request.POST, "answer"))
    messages.success(request, "The corrected reply is saved and approved.")
    return redirect("item", project.slug, item_id)


@project_page(Permission.ADJUDICATE)
@require_POST
def approve_reply(request: PageRequest, project: Project, item_id: int, reply_id: int) -> HttpResponse:
    reply = get_object_or_404(item_or_404(project, item_id).corrected_replies, pk=reply_id)
    actions.approve_corrected_reply(request.user, reply, approved=request.POST.get("approved") == "true")
    return redirect("item", project.slug, item_id)


def _typed(request: PageRequest, name: str) -> str:
    return request.POST.get(name, "").replace("\r\n", "\n")


def _questions(request: PageRequest) -> list[str]:
    """With none, an action would take them all, which is not what clearing every box means."""
    keys = request.POST.getlist("questions")
    if "chooses_questions" in request.POST and not keys:
        raise InputError("Choose at least one question.")
    return keys


def _skip_key(project: Project) -> str:
    return f"skipped_disputes_{project.pk}"


def _skipped(request: PageRequest) -> list[int]:
    return list(request.session.get(_skip_key(request.project), ()))


def _go_on(request: PageRequest, item: Item, status: str, **extra: object) -> HttpResponse:
    if "alone" not in request.POST:
        return _show_next(request, {"status": status, **extra})
    messages.success(request, status)
    address = reverse("item", args=[request.project.slug, item.pk])
    return _from_desk(HttpResponseClientRedirect(address)) if request.htmx else redirect(address)


def _show_next(request: PageRequest, extra: dict[str, Any] | None = None) -> HttpResponse:
    project, skipped = request.project, _skipped(request)
    if not project.archived_at and (dispute := actions.claim_next(request.user, project, skipped)):
        return _show(request, item_or_404(project, dispute.pk), extra or {})
    context = {
        "backlog": queries.backlog(request.user, project),
        "opted_out": queries.waiting(project).filter(item__category__in=opted_out(request.user, project)).exists(),
        "skipped": queries.free_for(request.user, project).filter(item__in=skipped).count(),
    }
    return _render(request, "labeling/adjudication/_empty.html", context | (extra or {}))


def _show(request: PageRequest, item: Item, extra: dict[str, Any]) -> HttpResponse:
    if Item.objects.filter(still_to_rate(request.user, item.project), pk=item.pk).exists():
        return _render(request, "labeling/adjudication/_still_to_rate.html", {"item": item, **extra})
    context = case_context(request.user, item) | {"precedents": precedents_for(request.user, item)}
    return _render(request, "labeling/adjudication/_case.html", context | extra)


def _render(request: PageRequest, part: str, context: dict[str, Any]) -> HttpResponse:
    context |= {"part": part, "address": reverse("adjudicate", args=[request.project.slug])}
    if context.get("alone"):
        context["address"] = reverse("adjudicate-item", args=[request.project.slug, context["item"].pk])
    template = "labeling/adjudication/desk.html"
    return _from_desk(render_page(request, f"{template}#desk" if request.htmx else template, context))


def _from_desk(response: HttpResponse) -> HttpResponse:
    response["Doubleread-Desk"] = "1"
    return response
