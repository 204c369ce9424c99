from django.http import HttpResponse

from rubrics.editor.queries import without_changes, working_copy
from rubrics.history.queries import DRAFT, differences, version_or_404
from rubrics.masking import as_shown
from rubrics.queries import is_blank, published_versions
from rubrics.schema import Rubric, dump_rubric
from workspace.access import Permission, can
from workspace.models import Project
from workspace.web.pages import PageRequest, project_page, render_page


@project_page(Permission.VIEW)
def rubric_page(request: PageRequest, project: Project, number: int | None = None) -> HttpResponse:
    working = working_copy(project)
    version = working.current if number is None else version_or_404(project, number)
    context = {"version": version, "working": working, "is_blank": is_blank(version.rubric)}
    context["shown"] = as_shown(project.pk, version.rubric)
    return render_page(request, "rubrics/rubric.html", context)


@project_page(Permission.VIEW)
def version_yaml(request: PageRequest, project: Project, number: int) -> HttpResponse:
    version = version_or_404(project, number)
    return yaml_download(as_shown(project.pk, without_changes(version.rubric)), f"{project.slug}-v{number}")


@project_page(Permission.VIEW)
def history(request: PageRequest, project: Project) -> HttpResponse:
    versions = published_versions(project).select_related("created_by", "approved_by")
    return render_page(request, "rubrics/history.html", {"versions": versions, "working": working_copy(project)})


@project_page(Permission.VIEW)
def compare(request: PageRequest, project: Project) -> HttpResponse:
    working = working_copy(project)
    newest = working.current.number or 1
    names = {str(number): f"Version {number}" for number in range(1, newest + 1)}
    if working.draft and can(request.user, Permission.MANAGE, project):
        names[DRAFT] = "The draft"
    chosen = [request.GET.get("from", str(max(1, newest - 1))), request.GET.get("to", str(newest))]
    sections = differences(request.user, project, *chosen)
    context = {"names": names, "before": chosen[0], "after": chosen[1], "sections": sections, "working": working}
    return render_page(request, "rubrics/compare.html", context)


def yaml_download(rubric: Rubric, name: str) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{name}.rubric.yaml"'}
    return HttpResponse(dump_rubric(rubric), content_type="application/yaml; charset=utf-8", headers=headers)
