import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from rubrics.editor import actions
from rubrics.editor.form import finish, problems, read_form
from rubrics.editor.layout import describe_clash, describe_lost_answers, lay_out
from rubrics.editor.merging import Data
from rubrics.editor.queries import keys_ever_used, working_copy
from rubrics.editor.rearranging import blank_question, rearrange
from rubrics.history.queries import version_or_404
from rubrics.history.views import yaml_download
from rubrics.queries import is_blank, read_rubric
from rubrics.schema import Rubric, RubricError, dump_rubric, rubric_from_data, rubric_to_data
from rubrics.schema.redline import redline
from rubrics.schema.textyaml import MAX_BYTES, dump
from workspace.access import Permission
from workspace.errors import InputError
from workspace.models import Project
from workspace.web.forms import errors_on
from workspace.web.pages import PageRequest, project_page, render_page


class YamlForm(forms.Form):
    file = forms.FileField(
        label="Upload a file", required=False, help_text="YAML or JSON. It takes the place of the text below."
    )
    text = forms.CharField(
        label="Or edit the text",
        required=False,
        strip=False,
        widget=forms.Textarea({"class": "mono", "rows": 28, "spellcheck": "false"}),
    )
    started_from = forms.CharField(widget=forms.HiddenInput)


@project_page(Permission.MANAGE)
def editor(request: PageRequest, project: Project) -> HttpResponse:
    if request.method != "POST":
        rubric = working_copy(project).rubric
        own_questions = {"questions": [blank_question()]} if is_blank(rubric) else {}
        return _editor_page(request, rubric_to_data(rubric) | own_questions, rubric)
    started_from, typed = _posted(request)
    step = request.POST.get("step", "save")
    if step == "yaml":
        return _yaml_page(request, _as_yaml(finish(typed, keys_ever_used(project))), started_from)
    if step == "save" and (errors := problems(typed)):
        return _editor_page(
            request, typed, started_from, errors=errors, problem="Not saved yet: see the marked fields."
        )
    try:
        if step != "save":
            rearranged, focus = rearrange(typed, step)
            return _editor_page(request, rearranged, started_from, focus=focus)
        rubric = rubric_from_data(finish(typed, keys_ever_used(project)), "Not saved yet")
        actions.save_draft(request.user, project, rubric, started_from=started_from)
    except actions.EditClashError as error:
        return _clash_page(request, error, started_from)
    except (InputError, RubricError) as error:
        return _editor_page(request, typed, started_from, problem=str(error))
    return _saved(request)


@require_POST
@project_page(Permission.MANAGE, when_archived=True)
def preview(request: PageRequest, project: Project) -> HttpResponse:
    """The review screen's questions as they would be with the form's unsaved text."""
    try:
        rubric = rubric_from_data(finish(_posted(request)[1], set()))
    except RubricError:
        rubric = None
    return render_page(request, "rubrics/_preview.html", {"rubric": rubric})


@project_page(Permission.MANAGE)
def yaml_editor(request: PageRequest, project: Project) -> HttpResponse:
    if request.method != "POST":
        rubric = working_copy(project).rubric
        return _yaml_page(request, dump_rubric(rubric), rubric)
    step = request.POST.get("step")
    if step == "show":
        return _yaml_page(request, request.POST.get("text", ""), _started_from(request))
    form = YamlForm(request.POST, request.FILES)
    if form.is_valid():
        upload = form.cleaned_data["file"]
        with errors_on(form):
            source = (upload.read(MAX_BYTES + 1), upload.name) if upload else (form.cleaned_data["text"], "The text")
            rubric, started_from = read_rubric(*source), _started_from(request)
            if step == "form":
                return _editor_page(request, rubric_to_data(rubric), started_from)
            try:
                actions.save_draft(request.user, project, rubric, started_from=started_from)
            except actions.EditClashError as error:
                return _clash_page(request, error, started_from)
            return _saved(request)
    return render_page(request, "rubrics/yaml.html", {"form": form})


@project_page(Permission.MANAGE)
def draft_page(request: PageRequest, project: Project) -> HttpResponse:
    working = working_copy(project)
    sections = redline(working.current.rubric, working.rubric)
    unapproved = working.unapproved
    context = {"working": working, "draft": working.draft, "sections": sections, "unapproved": unapproved}
    return render_page(request, "rubrics/draft.html", context | {"can_approve": set(unapproved) - {request.user}})


@project_page(Permission.MANAGE)
def draft_yaml(request: PageRequest, project: Project) -> HttpResponse:
    return yaml_download(working_copy(project).rubric, f"{project.slug}-draft")


@require_POST
@project_page(Permission.MANAGE)
def approve(request: PageRequest, project: Project) -> HttpResponse:
    with _reported(request, "Your approval is recorded. Any further edit will need a new one."):
        actions.approve_draft(request.user, project, fingerprint=request.POST.get("fingerprint", ""))
    return redirect("rubric-draft", project.slug)


@require_POST
@project_page(Permission.MANAGE)
def discard(request: PageRequest, project: Project) -> HttpResponse:
    with _reported(request, "The draft was discarded."):
        actions.discard_draft(request.user, project, fingerprint=request.POST.get("fingerprint", ""))
    return redirect("rubric", project.slug)


@require_POST
@project_page(Permission.MANAGE)
def restore(request: PageRequest, project: Project, number: int) -> HttpResponse:
    version = version_or_404(project, number)
    with _reported(request, f"The draft now holds version {number}. Publishing it makes a new version."):
        actions.restore_version(request.user, version, fingerprint=request.POST.get("fingerprint", ""))
    return redirect("rubric-draft", project.slug)


@contextmanager
def _reported(request: PageRequest, success: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        messages.error(request, str(error))
    else:
        messages.success(request, success)


def _posted(request: PageRequest) -> tuple[Rubric, Data]:
    started_from = _started_from(request)
    return started_from, read_form(dict(request.POST.lists()), rubric_to_data(started_from))


def _started_from(request: PageRequest) -> Rubric:
    return read_rubric(request.POST.get("started_from", ""), "The rubric that this page was opened with")


def _as_json(rubric: Rubric) -> str:
    return json.dumps(rubric_to_data(rubric))


def _as_yaml(data: Data) -> str:
    """Also of a rubric that is not valid yet."""

    def filled(part: Any) -> Any:
        if isinstance(part, dict):
            return {name: filled(value) for name, value in part.items() if value}
        return [filled(each) for each in part] if isinstance(part, list) else part

    try:
        return dump_rubric(rubric_from_data(data))
    except RubricError:
        return dump(filled(data))


def _yaml_page(request: PageRequest, text: str, started_from: Rubric) -> HttpResponse:
    form = YamlForm(initial={"text": text, "started_from": _as_json(started_from)})
    return render_page(request, "rubrics/yaml.html", {"form": form})


def _saved(request: PageRequest) -> HttpResponse:
    messages.success(request, "The draft is saved. Reviewers see nothing of it until it is tried or published.")
    return redirect(f"{reverse('rubric-draft', args=[request.project.slug])}?saved")


def _clash_page(request: PageRequest, error: actions.EditClashError, started_from: Rubric) -> HttpResponse:
    """The form now starts from the other person's text, so saving it again is a choice made with both in view."""
    clashes = [describe_clash(clash, error.merged) for clash in error.clashes]
    earlier = [rubric_to_data(started_from), rubric_to_data(error.theirs.rubric), error.merged]
    clashes += describe_lost_answers(error.merged, earlier)
    if not clashes:
        clashes = [{"where": "Your edits and theirs do not fit", "theirs": str(error.__cause__)}]
    return _editor_page(
        request, error.merged, error.theirs.rubric, earlier=earlier, problem=str(error), clashes=clashes
    )


def _editor_page(
    request: PageRequest,
    data: Data,
    started_from: Rubric,
    *,
    errors: Mapping[str, str] | None = None,
    focus: str = "",
    earlier: Sequence[Data] = (),
    **notices: object,
) -> HttpResponse:
    laid_out = lay_out(data, errors or {}, focus, earlier or [rubric_to_data(started_from)])
    context = {"editor": laid_out, "started_from": _as_json(started_from), **notices}
    return render_page(request, "rubrics/editor.html", context, status=422 if notices else 200)
