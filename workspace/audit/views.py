from operator import itemgetter

from django import forms
from django.contrib.auth.decorators import login_required
from django.http import HttpResponseBase, StreamingHttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache

from workspace.access import Permission
from workspace.audit.download import as_csv, download_log
from workspace.audit.queries import SearchForm, actions_in, first_page, search
from workspace.audit.words import action_in_words, details_in_words, targets_in_words
from workspace.models import Project
from workspace.web.pages import PageRequest, project_page


@project_page(Permission.MANAGE)
def project_log(request: PageRequest, project: Project) -> HttpResponseBase:
    return _log(request, project)


@never_cache
@login_required
def install_log(request: PageRequest) -> HttpResponseBase:
    return _log(request, None)


def _log(request: PageRequest, project: Project | None) -> HttpResponseBase:
    filters = request.GET.dict()
    if filters.pop("download", None):
        disposition = content_disposition_header(True, f"{project.slug if project else 'install'}-audit-log.csv")
        return StreamingHttpResponse(
            as_csv(download_log(request.user, project, filters)),
            content_type="text/csv; charset=utf-8",
            headers={"Content-Disposition": str(disposition)},
        )
    page = first_page(search(request.user, project, filters))
    form = SearchForm(initial=filters | {"before": None})
    choices = sorted(((action, action_in_words(action)) for action in actions_in(project)), key=itemgetter(1))
    form.fields["action"].widget = forms.Select(choices=[("", "Anything"), *choices])
    names = targets_in_words(page.events)
    context = {
        "project": project,
        "form": form,
        "rows": [
            (event, action_in_words(event.action), names.get(event.target), details_in_words(event))
            for event in page.events
        ],
        "next_before": page.next_before,
        "is_filtered": any(filters.values()),
    }
    return render(request, "workspace/audit_log.html", context)
