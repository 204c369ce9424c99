"""From an upload to a running import."""

from pathlib import Path

from django.contrib.auth.decorators import login_required
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from labeling.formats.mapping.spec import dump_mapping
from labeling.intake import actions, starting
from labeling.intake.column_choices import column_rows, value_tables
from labeling.intake.files import display_name, read_mapping
from labeling.intake.forms import ImportSettingsForm, UploadForm
from labeling.intake.known import what_is_known
from labeling.intake.origins import choices_of, earlier_import, remember_choices
from labeling.intake.preparing import NO_ANSWER, Preparation
from labeling.intake.uploads import local_path
from labeling.intake.views import mapping_response
from labeling.models import Import, Upload
from rubrics.queries import current_version
from rubrics.schema import Rubric
from rubrics.schema.textyaml import MAX_BYTES
from workspace.access import Permission
from workspace.errors import InputError
from workspace.models import Project
from workspace.text import storable
from workspace.web.forms import errors_on
from workspace.web.pages import PageRequest, project_page, render_page

# A field of the form. Until the page has been shown, the choices of an earlier import fill it.
_SHOWN = "shown"


@login_required
def start_from_file(request: PageRequest) -> HttpResponse:
    starting.require_creator(request.user)
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        with errors_on(form):
            file = form.cleaned_data["file"]
            return redirect("project-prepare", starting.keep_upload(request.user, file, file.name).pk)
    return render(request, "labeling/intake/start.html", {"form": form}, status=422 if form.errors else 200)


@login_required
def prepare_project(request: PageRequest, upload_id: int) -> HttpResponse:
    """The same page as `prepare`, for a file that has no project yet."""
    starting.require_creator(request.user)
    upload = get_object_or_404(Upload, pk=upload_id, created_by=request.user)
    if upload.became:
        return redirect("import", upload.became.project.slug, upload.became.pk)
    action = request.POST.get("action")
    if action == "discard":
        starting.discard_upload(request.user, upload)
        return redirect("project-from-file")
    with local_path(upload.file) as path:
        page = _Page(request, path, upload.name, None, starting.imports_led_by(request.user), _posted(request))
    if action == "add_to_earlier" and page.earlier:
        draft = starting.hand_to_project(request.user, upload, page.earlier.source_import.project)
        return redirect("import-prepare", draft.project.slug, draft.pk)
    if page.may_act("import"):
        rubric, mapping = page.preparation.rubric, page.preparation.mapping
        with transaction.atomic():
            return page.started(starting.start_project(request.user, upload, rubric, mapping, skip_bad=page.skip_bad))
    if page.may_act("download"):
        return mapping_response(upload.name, page.preparation.reusable_mapping)
    context = page.context() | {"import": upload, "layout": "base.html", "is_new_project": True}
    return render(request, "labeling/intake/prepare.html", context, status=422 if page.refusal else 200)


@project_page(Permission.MANAGE)
def prepare(request: PageRequest, project: Project, import_id: int) -> HttpResponse:
    draft = get_object_or_404(project.imports, pk=import_id)
    if draft.state not in (Import.State.DRAFT, Import.State.FAILED):
        return redirect("import", project.slug, import_id)
    posted = _posted(request)
    if request.method != "POST" and draft.state == Import.State.FAILED:
        posted = choices_of(draft) | {_SHOWN: "1"} | ({"skip_bad": ""} if draft.skip_bad else {})
    if posted.get("action") == "discard":
        actions.discard_draft(request.user, draft)
        return redirect("imports", project.slug)
    with local_path(draft.upload) as path:
        page = _Page(request, path, draft.name, project, project.imports.all(), posted)
    try:
        if response := _act(request, draft, page):
            return response
    except InputError as error:
        page.refusal = str(error)
    context = page.context() | {
        "import": draft,
        "layout": "project.html",
        "saved": posted.get("action") == "save" and not page.refusal,
        "drafted": page.preparation.drafted_rubric(),
        "known": what_is_known(project, page.preparation.preview.records, draft.name, page.preparation.preview.rows),
        "mappings": project.saved_mappings.order_by("name").only("name", "project"),
    }
    return render_page(request, "labeling/intake/prepare.html", context, status=422 if page.refusal else 200)


def _posted(request: PageRequest) -> dict[str, str]:
    return {name: storable(request.POST.get(name, "")) for name in request.POST}


class _Page:
    def __init__(
        self,
        request: PageRequest,
        path: Path,
        name: str,
        project: Project | None,
        imports: QuerySet[Import],
        posted: dict[str, str],
    ) -> None:
        self.earlier = earlier_import(path, imports)
        self.posted = self.earlier.choices | posted if self.earlier and _SHOWN not in posted else posted
        self.form = ImportSettingsForm(self.posted)
        self.skip_bad = "skip_bad" in posted
        self.refusal = self.text = ""
        try:
            self.text = _mapping_text(request, project, self.posted)
        except InputError as error:
            self.refusal = str(error)
        rubric = current_version(project).rubric if project else None
        self.preparation = Preparation(path, name, rubric, self.form.settings(), self.posted, self.text, project)

    def may_act(self, action: str) -> bool:
        if self.posted.get("action") != action or self.refusal or not self.form.is_valid():
            return False
        self.refusal = "Settle the problem below first." if self.preparation.error else ""
        return not self.refusal

    def started(self, started: Import, rubric: Rubric | None = None) -> HttpResponse:
        remember_choices(started, {} if self.text else self.preparation.choices_for(rubric or self.preparation.rubric))
        return redirect("import", started.project.slug, started.pk)

    def context(self) -> dict[str, object]:
        preparation, at_fault = self.preparation, self.preparation.setting_at_fault
        context: dict[str, object] = {
            "form": self.form,
            "posted": self.posted,
            "refusal": self.refusal,
            "earlier": self.earlier,
            "preparation": preparation,
            "own_text": self.text,
            "no_answer": NO_ANSWER,
            "field_at_fault": self.form[at_fault] if at_fault in self.form.fields else None,
        }
        if preparation.plan and preparation.reading:
            offered = preparation.rubric.model_copy(update={"questions": tuple(preparation.questions.values())})
            context["columns"] = column_rows(preparation.reading, preparation.plan, preparation.project_rubric)
            context["value_tables"] = value_tables(preparation.found, preparation.plan, offered)
        return context


def _mapping_text(request: PageRequest, project: Project | None, posted: dict[str, str]) -> str:
    """The mapping that takes the place of the guess, if the lead has chosen or written one."""
    file = request.FILES.get("mapping_file")
    if isinstance(file, UploadedFile):
        return dump_mapping(read_mapping(file.read(MAX_BYTES + 1), display_name(file.name or "")))
    if project and (saved := project.saved_mappings.filter(name=posted.get("saved_mapping", "")).first()):
        return dump_mapping(saved.content)
    is_own = posted.get("action") == "use_text" or (posted.get("own_mapping") and posted.get("action") != "guess")
    return posted.get("mapping_text", "") if is_own else ""


def _act(request: PageRequest, draft: Import, page: _Page) -> HttpResponse | None:
    actor, preparation = request.user, page.preparation
    if page.may_act("download"):
        return mapping_response(draft.name, preparation.reusable_mapping)
    if page.may_act("save"):
        actions.save_mapping(actor, draft.project, page.posted.get("mapping_name", ""), preparation.reusable_mapping)
    elif page.may_act("import"):
        with transaction.atomic():
            return page.started(actions.start_import(actor, draft, preparation.mapping, skip_bad=page.skip_bad))
    elif page.may_act("import_with_draft") and (rubric := preparation.drafted_rubric()):
        mapping = preparation.mapping_for(rubric)
        with transaction.atomic():
            moved = starting.import_into_new_project(actor, draft, rubric, mapping, skip_bad=page.skip_bad)
            return page.started(moved, rubric)
    return None
