"""From an upload to a running import."""

import tempfile
from pathlib import Path

from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from labeling.formats.mapping.spec import dump_mapping
from labeling.intake import actions
from labeling.intake.column_choices import column_rows, value_tables
from labeling.intake.files import display_name, read_mapping
from labeling.intake.forms import ImportSettingsForm, UploadForm
from labeling.intake.preparing import NO_ANSWER, Preparation
from labeling.intake.starting import create_project_for, import_into_new_project, rubric_for_file
from labeling.intake.uploads import local_path
from labeling.intake.views import mapping_response
from labeling.models import Import
from rubrics.queries import current_version
from rubrics.schema.textyaml import MAX_BYTES
from workspace.access import Permission, can_create_projects
from workspace.errors import InputError
from workspace.models import Project
from workspace.text import storable
from workspace.web.forms import errors_on
from workspace.web.pages import PageRequest, project_page, render_page

# If an import fails, the page opens again as it was left.
_LAST_CHOICES = "import_choices"
_NOT_CHOICES = {"action", "csrfmiddlewaretoken"}


@login_required
def start_from_file(request: PageRequest) -> HttpResponse:
    if not can_create_projects(request.user):
        raise PermissionDenied("Only an administrator, or the lead of a project, can create one.")
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        with errors_on(form), tempfile.TemporaryDirectory() as folder:
            file = form.cleaned_data["file"]
            with (path := Path(folder, "upload")).open("wb") as copy:
                copy.writelines(file.chunks())
            name = display_name(file.name)
            project = create_project_for(request.user, name, rubric_for_file(path, name))
            return redirect("import-prepare", project.slug, actions.upload_file(request.user, project, file, name).pk)
    return render(request, "labeling/intake/start.html", {"form": form}, status=422 if form.errors else 200)


@project_page(Permission.MANAGE)
def prepare(request: PageRequest, project: Project, import_id: int) -> HttpResponse:
    draft = get_object_or_404(project.imports, pk=import_id)
    if draft.state not in (Import.State.DRAFT, Import.State.FAILED):
        return redirect("import", project.slug, import_id)
    posted = {name: storable(request.POST.get(name, "")) for name in request.POST}
    if request.method != "POST" and draft.state == Import.State.FAILED:
        posted = request.session.get(_LAST_CHOICES, {}).get(str(draft.pk), {})
    if posted.get("action") == "discard":
        actions.discard_draft(request.user, draft)
        return redirect("imports", project.slug)
    form = ImportSettingsForm(posted)
    context: dict[str, object] = {"import": draft, "form": form, "posted": posted}
    try:
        text = _mapping_text(request, draft, posted)
    except InputError as error:
        text, context["refusal"] = "", str(error)
    rubric = current_version(project).rubric
    with local_path(draft.upload) as path:
        preparation = Preparation(path, draft.name, rubric, form.settings(), posted, text, project)
    try:
        if form.is_valid() and (response := _act(request, draft, preparation, posted)):
            return response
        context["saved"] = posted.get("action") == "save"
    except InputError as error:
        context["refusal"] = str(error)
    if preparation.plan and preparation.reading:
        context["columns"] = column_rows(preparation.reading, preparation.plan, rubric)
        context["value_tables"] = value_tables(preparation.found, preparation.plan, rubric)
    at_fault = preparation.setting_at_fault
    context |= {
        "preparation": preparation,
        "drafted": preparation.drafted_rubric(),
        "own_text": text,
        "no_answer": NO_ANSWER,
        "field_at_fault": form[at_fault] if at_fault in form.fields else None,
        "mappings": project.saved_mappings.order_by("name").only("name", "project"),
    }
    return render_page(request, "labeling/intake/prepare.html", context, status=422 if "refusal" in context else 200)


def _mapping_text(request: PageRequest, draft: Import, posted: dict[str, str]) -> str:
    """The mapping that takes the place of the guess, if the lead has chosen or written one."""
    file = request.FILES.get("mapping_file")
    if isinstance(file, UploadedFile):
        return dump_mapping(read_mapping(file.read(MAX_BYTES + 1), display_name(file.name or "")))
    if saved := draft.project.saved_mappings.filter(name=posted.get("saved_mapping", "")).first():
        return dump_mapping(saved.content)
    is_own = posted.get("action") == "use_text" or (posted.get("own_mapping") and posted.get("action") != "guess")
    return posted.get("mapping_text", "") if is_own else ""


def _act(request: PageRequest, draft: Import, preparation: Preparation, posted: dict[str, str]) -> HttpResponse | None:
    action, skip_bad = posted.get("action"), "skip_bad" in posted
    if action in ("import", "import_with_draft", "save", "download") and preparation.error:
        raise InputError("Settle the problem below first.")
    if action == "import":
        request.session[_LAST_CHOICES] = {str(draft.pk): {name: posted[name] for name in posted.keys() - _NOT_CHOICES}}
    if action == "download":
        return mapping_response(draft.name, preparation.reusable_mapping)
    if action == "save":
        actions.save_mapping(request.user, draft.project, posted.get("mapping_name", ""), preparation.reusable_mapping)
    elif action == "import":
        actions.start_import(request.user, draft, preparation.mapping, skip_bad=skip_bad)
        return redirect("import", draft.project.slug, draft.pk)
    elif action == "import_with_draft" and (rubric := preparation.drafted_rubric()):
        moved = import_into_new_project(request.user, draft, rubric, preparation.mapping_for(rubric), skip_bad=skip_bad)
        return redirect("import", moved.project.slug, moved.pk)
    return None
