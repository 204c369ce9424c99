from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_GET, require_POST

from exports.pairs.actions import pair_checkpoints
from exports.pairs.queries import get_pairs, review_plan
from exports.reports.document.cells import plural
from exports.reports.queries import REPORTS
from labeling.rounds.cost import hours_for, in_words
from labeling.rounds.forms import as_fields
from workspace.access import Permission, can
from workspace.errors import InputError
from workspace.models import Project
from workspace.text import storable
from workspace.web.pages import PageRequest, project_page, render_page

TEMPLATE = "exports/pairs/pairs.html"


@project_page(Permission.SEE_FIGURES)
@require_GET
def pairs_page(request: PageRequest, project: Project) -> HttpResponse:
    is_lead = can(request.user, Permission.MANAGE, project)
    context: dict[str, object] = {"kind": "pairs", "reports": REPORTS, "linked": is_lead}
    try:
        context["document"] = document = get_pairs(request.user, project)
    except InputError as error:
        return render_page(request, TEMPLATE, context | {"problem": str(error)})
    if is_lead and (waiting := int(str(document.data["waiting"]))) and not project.archived_at:
        plan = review_plan(project, document)
        time = in_words(hours_for(project, waiting * plan.overlap))
        label = f"Open a round on {plural(waiting, 'pair')} ({time})"
        context |= {"fields": as_fields(plan), "questions": plan.questions, "label": label}
    return render_page(request, TEMPLATE, context)


@project_page(Permission.MANAGE)
@require_POST
def make_pairs(request: PageRequest, project: Project) -> HttpResponse:
    name, against, most = (storable(request.POST.get(each, "")).strip() for each in ("checkpoint", "against", "most"))
    if most and not (most.isdecimal() and len(most) < 10):
        raise InputError("The number of pairs must be a whole number.")
    paired = pair_checkpoints(request.user, project, name, against, int(most) if most else None)
    messages.add_message(request, messages.SUCCESS if paired.added else messages.WARNING, paired.in_words)
    return redirect("pairs", project.slug)
