from django.contrib import messages
from django.core.files.storage import default_storage
from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.text import slugify
from django.views.decorators.http import require_GET, require_POST

from labeling.formats.mapping.spec import dump_mapping
from labeling.formats.records import Fields
from labeling.intake import actions
from labeling.intake.forms import PopulationForm, UploadForm
from labeling.intake.undoing import items_held_by_others
from labeling.models import Import
from labeling.models.items import LIVE_FORMAT
from workspace.access import Permission
from workspace.audit.actions import audit
from workspace.errors import ConflictError
from workspace.models import Project, User
from workspace.web.forms import errors_on
from workspace.web.links import absolute_url
from workspace.web.pages import PageRequest, project_page, render_page


@project_page(Permission.MANAGE)
def import_list(request: PageRequest, project: Project) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        with errors_on(form):
            file = form.cleaned_data["file"]
            return redirect(
                "import-prepare", project.slug, actions.upload_file(request.user, project, file, file.name).pk
            )
    imports = project.imports.select_related("job", "created_by").defer("problems", "mapping").order_by("-pk")
    context = {
        "form": form,
        "page": Paginator(imports, 25).get_page(request.GET.get("page")),
        "mappings": project.saved_mappings.order_by("name"),
        "flags_url": absolute_url("api-flags", project.slug, request=request),
    }
    return render_page(request, "labeling/intake/list.html", context)


@project_page(Permission.MANAGE)
@require_GET
def import_page(request: PageRequest, project: Project, import_id: int) -> HttpResponse:
    found = get_object_or_404(project.imports.select_related("job", "created_by"), pk=import_id)
    if found.state == Import.State.DRAFT:
        return redirect("import-prepare", project.slug, import_id)
    context = {
        "import": found,
        "job": found.job,
        "answers_a_suite": found.items.filter(has_reply=True, case_result__isnull=False).exists(),
        "is_live": found.format == LIVE_FORMAT,
        "why_not_undoable": actions.why_not_undoable(found),
        "kept": sum(map(len, items_held_by_others(found).values())),
        "added_to_earlier_items": actions.ADDED_TO_EARLIER_ITEMS,
        "population_form": PopulationForm(found),
    }
    return render_page(request, "labeling/intake/import.html", context)


@project_page(Permission.MANAGE)
@require_POST
def retry(request: PageRequest, project: Project, import_id: int) -> HttpResponse:
    failed = get_object_or_404(project.imports, pk=import_id)
    actions.start_import(request.user, failed, failed.mapping, skip_bad=failed.skip_bad or "skip_bad" in request.POST)
    return redirect("import", project.slug, import_id)


@project_page(Permission.MANAGE)
@require_POST
def undo(request: PageRequest, project: Project, import_id: int) -> HttpResponse:
    found = get_object_or_404(project.imports, pk=import_id)
    actions.undo_import(request.user, found)
    messages.success(request, actions.undone_message(found))
    return redirect("imports", project.slug)


@project_page(Permission.MANAGE)
@require_POST
def population(request: PageRequest, project: Project, import_id: int) -> HttpResponse:
    found = get_object_or_404(project.imports, pk=import_id)
    form = PopulationForm(found, request.POST)
    if not form.is_valid() and form.changed_meanwhile:
        theirs = found.get_population_display()
        raise ConflictError(f"Someone set this to “{theirs}” after you opened the page. Choose again.")
    if form.has_changed():
        actions.set_population(request.user, found, form["population"].data or "")
        messages.success(request, "Saved. Reports now treat these items accordingly.")
    else:
        messages.success(request, "Nothing was changed.")
    return redirect("import", project.slug, import_id)


@project_page(Permission.MANAGE)
@require_GET
def rejects(request: PageRequest, project: Project, import_id: int) -> FileResponse:
    return rejects_response(request.user, get_object_or_404(project.imports, pk=import_id))


@project_page(Permission.MANAGE)
@require_GET
def mapping_of_import(request: PageRequest, project: Project, import_id: int) -> HttpResponse:
    found = get_object_or_404(project.imports, pk=import_id)
    return mapping_response(found.name, found.mapping)


@project_page(Permission.MANAGE)
def saved_mapping(request: PageRequest, project: Project, mapping_id: int) -> HttpResponse:
    """GET downloads it, and POST deletes it."""
    saved = get_object_or_404(project.saved_mappings, pk=mapping_id)
    if request.method != "POST":
        return mapping_response(saved.name, saved.content)
    actions.delete_mapping(request.user, saved)
    return redirect("imports", project.slug)


def rejects_response(actor: User, source_import: Import) -> FileResponse:
    if not source_import.rejects or not default_storage.exists(source_import.rejects):
        raise Http404("This import has no rejected records.")
    audit(actor, "import.rejects_downloaded", source_import.project, source_import)
    name = f"import-{source_import.pk}.rejects.jsonl"
    file = default_storage.open(source_import.rejects)
    return FileResponse(file, as_attachment=True, filename=name, content_type="application/x-ndjson")


def mapping_response(name: str, mapping: Fields) -> HttpResponse:
    disposition = f'attachment; filename="{slugify(name.partition(".")[0]) or "import"}.mapping.yaml"'
    return HttpResponse(
        dump_mapping(mapping), "application/yaml; charset=utf-8", headers={"Content-Disposition": disposition}
    )
