from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import HttpResponseClientRefresh

from workspace.access import Permission
from workspace.jobs.actions import cancel_job
from workspace.models import Project
from workspace.web.pages import PageRequest, project_page, render_page


@project_page(Permission.MANAGE)
@require_GET
def job_page(request: PageRequest, project: Project, job_id: int) -> HttpResponseBase:
    """Polled by the progress bar. When the job ends, the page that holds the bar loads again."""
    job = get_object_or_404(project.jobs, pk=job_id)
    if not request.htmx:
        return render_page(request, "workspace/job.html", {"job": job})
    if job.is_finished:
        return HttpResponseClientRefresh()
    return render_page(request, "workspace/_job_progress.html", {"job": job})


@project_page(Permission.MANAGE)
@require_POST
def cancel(request: PageRequest, project: Project, job_id: int) -> HttpResponse:
    job = get_object_or_404(project.jobs, pk=job_id)
    if not job.cancel_requested:
        cancel_job(request.user, job)
    return HttpResponseClientRefresh() if request.htmx else redirect("job", project.slug, job_id)
