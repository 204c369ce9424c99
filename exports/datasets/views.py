import json
from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_GET, require_http_methods

from exports.datasets.actions import compare_exports, start_export
from exports.datasets.catalogue import FORMATS, Format
from exports.datasets.downloads import download_response
from exports.datasets.forms import ExportForm
from exports.datasets.preview import PREVIEW_ITEMS, preview_export
from exports.datasets.queries import outdated_masking
from exports.datasets.samples import readable_sample
from exports.formats.manifest import REASONS, Manifest, explain_filters, explain_left_out
from labeling.figures.renewal import waits_for_figures
from labeling.helpers.values import encode
from labeling.ledger.queries import ENOUGH_BENIGN_CASES
from rubrics.queries import current_version
from rubrics.schema import AnswerValue, Rubric
from workspace.access import Permission
from workspace.errors import InputError
from workspace.models import Project
from workspace.web.forms import errors_on
from workspace.web.pages import PageRequest, project_page, render_page

FAMILIES = {"training": "Training sets", "suite": "Test suites", "record": "Records"}
LISTED_CHANGES = 50


@project_page(Permission.MANAGE)
@require_GET
def export_list(request: PageRequest, project: Project) -> HttpResponse:
    rubric = current_version(project).rubric
    families = {
        title: [(format, _obstacle(format, rubric)) for format in FORMATS.values() if format.family == family]
        for family, title in FAMILIES.items()
    }
    exports = project.exports.select_related("job", "created_by").order_by("-pk")
    page = Paginator(exports, 10).get_page(request.GET.get("page"))
    return render_page(request, "exports/datasets/list.html", {"families": families, "page": page, "formats": FORMATS})


@project_page(Permission.MANAGE)
@require_http_methods(["GET", "POST"])
@waits_for_figures
def new_export(request: PageRequest, project: Project, format_key: str) -> HttpResponse:
    if format_key not in FORMATS:
        raise Http404("No such format.")
    format = FORMATS[format_key]
    form = ExportForm(project, format_key, request.POST if request.method == "POST" else None)
    context: dict[str, Any] = {"format": format, "obstacle": _obstacle(format, current_version(project).rubric)}
    if form.is_valid():
        with errors_on(form):
            if "preview" not in request.POST:
                return redirect(start_export(request.user, project, format_key, form.options()))
            preview = preview_export(request.user, project, format_key, form.options())
            context |= _summary(preview.manifest) | {"preview": preview, "preview_items": PREVIEW_ITEMS}
            context["sample"] = [(readable_sample(row), _as_written(row)) for row in preview.sample]
    return render_page(request, "exports/datasets/new.html", context | {"form": form})


@project_page(Permission.MANAGE)
@require_GET
def export_page(request: PageRequest, project: Project, export_id: int) -> HttpResponse:
    export = get_object_or_404(project.exports, pk=export_id)
    context: dict[str, Any] = {"export": export, "format": FORMATS[export.format]}
    if export.finished_at:
        earlier = project.exports.filter(format=export.format, pk__lt=export.pk).exclude(finished_at=None)
        context |= _summary(export.manifest) | {"earlier": earlier.order_by("-pk").values("pk", "created_at")[:5]}
        context |= {"filters": explain_filters(export.manifest), "outdated": outdated_masking(export)}
    return render_page(request, "exports/datasets/export.html", context)


@project_page(Permission.MANAGE)
@require_GET
def download(request: PageRequest, project: Project, export_id: int) -> HttpResponseBase:
    return download_response(request.user, get_object_or_404(project.exports, pk=export_id), request.GET.get("file"))


@project_page(Permission.MANAGE)
@require_GET
def comparison_page(request: PageRequest, project: Project, export_id: int, earlier_id: int) -> HttpResponse:
    earlier, export = (get_object_or_404(project.exports, pk=pk) for pk in (earlier_id, export_id))
    comparison = compare_exports(request.user, earlier, export, LISTED_CHANGES)
    context = {"export": export, "earlier": earlier, "comparison": comparison, "most": LISTED_CHANGES}
    rows = [(c, _standing(c["before"], c["reason"]), _standing(c["after"], c["reason"])) for c in comparison.changes]
    return render_page(request, "exports/datasets/comparison.html", context | {"rows": rows})


def _standing(labels: dict[str, AnswerValue] | None, reason: str | None) -> str:
    if labels is None:
        return f"Left out: {REASONS.get(reason, reason).lower()}" if reason else "Not in the project"
    return "; ".join(f"{key}: {encode(answer) or 'none'}" for key, answer in labels.items()) or "No final label"


def _obstacle(format: Format, rubric: Rubric) -> str:
    try:
        format.selection.questions(rubric)
    except InputError as error:
        return str(error).replace("`", "")
    return ""


def _summary(manifest: Manifest) -> dict[str, Any]:
    is_small = manifest["format"] == "benign-suite" and manifest["rows"] < ENOUGH_BENIGN_CASES
    return {"manifest": manifest, "left_out": explain_left_out(manifest), "offer_to_move": is_small}


def _as_written(row: dict[str, Any]) -> str:
    return json.dumps(row, ensure_ascii=False, indent=2)[:20_000]
