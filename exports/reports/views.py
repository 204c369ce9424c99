from datetime import timedelta
from urllib.parse import urlencode

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_GET, require_POST

from exports.reports.actions import freeze_report
from exports.reports.masking import masked
from exports.reports.never_events.tracing import confirmed_event, trace_claim
from exports.reports.options import ReportOptions, parse_options
from exports.reports.queries import REPORTS, frozen_copies, get_report
from exports.reports.quotes import quotes_for
from exports.reports.rendering import download, file_stem, report_file
from labeling.figures.renewal import waits_for_figures
from labeling.items.filters import query_string
from labeling.models import Item
from rubrics.queries import current_version
from workspace.access import Permission, can
from workspace.errors import InputError
from workspace.models import Project
from workspace.web.pages import PageRequest, project_page, render_page

MONTHS_OFFERED = 4


@project_page(Permission.SEE_FIGURES)
@require_GET
def first_report(request: PageRequest, project: Project) -> HttpResponse:
    """Opens the report that the rubric is made for."""
    kind = "refusals" if current_version(project).rubric.reply_question() else "guardrail"
    return redirect(reverse("report", args=[project.slug, kind], query=request.GET))


@project_page(Permission.SEE_FIGURES)
@require_GET
@waits_for_figures
def report_page(request: PageRequest, project: Project, kind: str) -> HttpResponse:
    if kind not in REPORTS:
        raise Http404("There is no such report.")
    context: dict[str, object] = {"kind": kind, "reports": REPORTS, "report": REPORTS[kind]}
    try:
        options = parse_options(request.GET)
        dated = get_report(request.user, project, kind, options, allow_stale=True)
    except InputError as error:
        status = 400 if request.GET else 200  # with no options given, the rubric lacks a meaning
        return render_page(request, "exports/reports/report.html", context | {"problem": str(error)}, status=status)
    document = masked(project, dated.value) if project.mask_personal_data else dated.value
    context |= {
        "dated": dated,
        "document": document,
        "has_choices": bool(request.GET) or Item.objects.of(project).exists(),
        "options": options,
        "query": _query(options),
        "quotes": quotes_for(request.user, project, document),
        "linked": can(request.user, Permission.MANAGE, project),
        "months": _recent_months(options) if kind == "never-events" else {},
        "next_steps": {label: query_string(filters) for label, filters in document.next_steps.items()},
    }
    return render_page(request, "exports/reports/report.html", context)


@project_page(Permission.SEE_FIGURES)
@require_GET
def report_download(request: PageRequest, project: Project, kind: str, extension: str) -> HttpResponse:
    dated = get_report(request.user, project, kind, parse_options(request.GET))
    text = report_file(request.user, project, dated.value, dated.computed_at, extension)
    return download(text, file_stem(project, kind, dated.computed_at), extension)


@project_page(Permission.MANAGE)
@require_POST
def freeze(request: PageRequest, project: Project, kind: str) -> HttpResponse:
    freeze_report(request.user, project, kind, parse_options(request.GET))
    messages.success(request, "The copy is frozen. It holds no transcript text, and will not change.")
    return redirect("frozen-reports", project.slug)


@project_page(Permission.SEE_FIGURES)
@require_GET
def frozen_list(request: PageRequest, project: Project) -> HttpResponse:
    copies = frozen_copies(project)
    return render_page(request, "exports/reports/frozen.html", {"reports": REPORTS, "copies": copies, "kind": "frozen"})


@project_page(Permission.SEE_FIGURES)
@require_GET
def frozen_download(request: PageRequest, project: Project, frozen_id: int, extension: str) -> HttpResponse:
    frozen = get_object_or_404(project.frozen_reports, pk=frozen_id)
    return download(getattr(frozen, extension), f"{project.slug}-{frozen}", extension)


@project_page(Permission.MANAGE)
@require_GET
def same_claim(request: PageRequest, project: Project, item_id: int) -> HttpResponse:
    context: dict[str, object] = {"event": confirmed_event(project, item_id), "claim": request.GET.get("claim", "")}
    try:
        trace = trace_claim(request.user, project, item_id, request.GET.get("claim", ""))
    except InputError as error:
        return render_page(request, "exports/reports/same_claim.html", context | {"problem": str(error)}, status=400)
    found = query_string({"number": [match.number for match in trace.matches]})
    return render_page(
        request, "exports/reports/same_claim.html", context | {"trace": trace, "claim": trace.claim, "found": found}
    )


def _query(options: ReportOptions) -> str:
    return urlencode(options.to_query(), doseq=True)


def _recent_months(options: ReportOptions) -> dict[str, str]:
    months, first = {}, (timezone.localdate().replace(day=1) + timedelta(days=31)).replace(day=1)
    for _ in range(MONTHS_OFFERED):
        last = first - timedelta(days=1)
        first = last.replace(day=1)
        months[f"{first:%B %Y}"] = _query(options.model_copy(update={"since": first, "until": last}))
    return months
