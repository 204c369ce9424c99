from django.http import HttpResponse
from django.views.decorators.http import require_GET

from exports.narrowing.proposals import proposals_for, under_way
from exports.reports.options import parse_options
from labeling.rounds.forms import as_fields
from rubrics.queries import current_version
from workspace.access import Permission
from workspace.models import Project
from workspace.web.pages import PageRequest, project_page, render_page


@project_page(Permission.MANAGE)
@require_GET
def proposed_rounds(request: PageRequest, project: Project, kind: str) -> HttpResponse:
    """A part of the report's page. It loads apart, because it changes as rounds open."""
    proposals = [] if project.archived_at else proposals_for(request.user, project, kind, parse_options(request.GET))
    context = {
        "proposals": [(proposal, as_fields(proposal.plan)) for proposal in proposals],
        "under_way": under_way(project),
        "questions": current_version(project).rubric.question_keys,
    }
    return render_page(request, "exports/narrowing/_proposals.html", context)
