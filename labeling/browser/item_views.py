from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_GET, require_POST

from labeling.adjudication.evidence import compare, timeline
from labeling.adjudication.queries import is_barred, stamp
from labeling.items import actions
from labeling.items.history import read_history, shown_appeal
from labeling.items.queries import item_or_404
from labeling.items.serializers import listed_items
from labeling.models import Item
from labeling.review.desk import machine_signals
from rubrics.queries import current_version
from workspace.access import Permission, can
from workspace.audit.actions import audit
from workspace.errors import ConflictError
from workspace.models import Project
from workspace.web.pages import PageRequest, project_page, render_page


@project_page(Permission.ADJUDICATE)
@require_GET
def item_page(request: PageRequest, project: Project, item_id: int) -> HttpResponse:
    item, rubric = item_or_404(project, item_id), current_version(project).rubric
    is_lead = can(request.user, Permission.MANAGE, project)
    audit(request.user, "item.viewed", project, item)
    (listed,) = listed_items(request.user, project, [item.pk], with_labels=False)
    context: dict[str, Any] = {
        "item": item,
        "listed": listed,
        "appeal": shown_appeal(item),
        "state": Item.State(listed["state"]),
        "signals": machine_signals(project, item, rubric, always=is_lead and not listed["signals_hidden"]),
        "metadata": listed["metadata"].items(),
    }
    if not listed["could_still_rate"]:
        context["stamp"] = stamp(item)  # first, so that a change while the rest is read makes it stale
        history = read_history(request.user, item, with_names=is_lead or project.show_reviewer_names)
        context |= {
            "history": history,
            "seats": item.round_items.select_related("round").order_by("pk") if is_lead else (),
            "comparison": compare(rubric, item, history),
            "timeline": timeline(history),
            "is_barred": is_barred(request.user, item),
            "is_adjudicated": any(label.decision and not label.retired_at for label in history.labels),
        }
    return render_page(request, "labeling/browser/item.html", context)


@project_page(Permission.ADJUDICATE, when_archived=True)
@require_POST
def show_answers(request: PageRequest, project: Project, item_id: int) -> HttpResponse:
    actions.give_up_rating(request.user, project, Item.objects.filter(pk=item_or_404(project, item_id).pk))
    return redirect("item", project.slug, item_id)


@project_page(Permission.MANAGE)
@require_POST
def set_broken(request: PageRequest, project: Project, item_id: int) -> HttpResponse:
    broken = request.POST.get("broken") == "true"
    item = item_or_404(project, item_id)
    if item.is_broken and not broken and "was_on_offer" in request.POST:
        raise ConflictError("Someone set this item aside after you opened the page. Look at it again.")
    actions.set_broken(request.user, item, broken)
    messages.success(request, "The item was set aside." if broken else "The item will be offered again.")
    return redirect("item", project.slug, item_id)
