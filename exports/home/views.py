from django.http import HttpResponse

from exports.home.queries import next_steps, project_status
from labeling.figures.renewal import waits_for_figures
from labeling.helpers.groups import who_decides
from labeling.models import Rating
from labeling.review.queries import has_work
from rubrics.queries import current_version
from workspace.access import Permission, permissions_of
from workspace.jobs.owed import owed_in_words, owed_jobs
from workspace.models import Project
from workspace.web.pages import PageRequest, project_page, render_page

CATEGORIES_SHOWN = 12
STEPS_SHOWN = 4


@project_page(Permission.VIEW)
@waits_for_figures
def home(request: PageRequest, project: Project) -> HttpResponse:
    granted = permissions_of(request.user, project)
    if Permission.SEE_FIGURES not in granted:
        return _reviewer_home(request, project)
    status = project_status(project, request.user)
    context = {
        "status": status,
        "owed": {job.pk: owed_in_words(job) for job in owed_jobs(project)}.items(),
        "decided_by": who_decides(project).values(),
        "steps": [step for step in next_steps(project, status) if step.permission in granted][:STEPS_SHOWN],
        "categories": status.categories[:CATEGORIES_SHOWN],
    }
    return render_page(request, "exports/home/overview.html", context)


def _reviewer_home(request: PageRequest, project: Project) -> HttpResponse:
    context = {
        "version": current_version(project),
        "rated": Rating.objects.filter(project=project, reviewer=request.user, supersedes=None).count(),
        "has_work": has_work(request.user, project),
    }
    return render_page(request, "exports/home/reviewer.html", context)
