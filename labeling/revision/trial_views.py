from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from labeling.figures.renewal import waits_for_figures
from labeling.revision import queries
from labeling.revision.forms import TrialForm
from labeling.revision.meanings import is_tried_in
from labeling.revision.trial_results import results_of
from labeling.revision.trials import start_trial, stop_trial, usual_settings
from labeling.rounds.cost import hours_for
from labeling.rounds.lending import items_on_loan
from labeling.rounds.plan import possible_reviewers
from rubrics.editor.queries import working_copy
from rubrics.schema.changes import same_text
from rubrics.schema.redline import redline
from workspace.access import Permission
from workspace.models import Project
from workspace.web.forms import errors_on
from workspace.web.pages import PageRequest, project_page, render_page


@project_page(Permission.MANAGE)
@require_http_methods(["GET", "POST"])
@waits_for_figures
def trials_page(request: PageRequest, project: Project) -> HttpResponseBase:
    """A POST from htmx only works out the cost again."""
    copy, held_back = working_copy(project), queries.held_back(project, request.user)
    size, overlap = usual_settings(project)
    settings = {"size": size, "overlap": overlap, "with_before": True}
    fresh = queries.FRESH_ITEMS.for_page(project, request.user)
    easiest_to_try = max(held_back, key=lambda name: fresh.get(name, 0), default="")
    form = TrialForm(
        request.POST if request.method == "POST" else None,
        initial=settings | {"category": request.GET.get("category", easiest_to_try)},
        fresh=fresh,
        held_back=held_back,
    )
    if form.is_valid():
        settings = form.cleaned_data
        if not request.htmx:
            with errors_on(form):
                rubric = copy.rubric if copy.draft else None
                return redirect(
                    "trial", project.slug, start_trial(request.user, project, rubric, **form.cleaned_data).pk
                )
    ratings = settings["size"] * settings["overlap"] * (1 + settings["with_before"])
    context = {
        "form": form,
        "has_draft": not same_text(copy.rubric, copy.current.rubric),
        "is_alone": possible_reviewers(project).count() < 2,
        "ratings": ratings,
        "hours": hours_for(project, ratings),
        "trials": [results_of(trial) for trial in queries.trials_of(project)[:50]],
    }
    return render_page(request, "labeling/revision/trials.html", context)


@project_page(Permission.MANAGE)
@require_GET
def trial_page(request: PageRequest, project: Project, trial_id: int) -> HttpResponseBase:
    trial = get_object_or_404(queries.trials_of(project), pk=trial_id)
    results, copy = results_of(trial), working_copy(project)
    context = {
        "trial": trial,
        "results": results,
        "findings": results.findings(),
        "sections": redline(trial.base.rubric, trial.version.rubric),
        "on_loan": 0 if trial.published_as else items_on_loan(trial.after_round),
        "is_the_draft": copy.draft is not None and is_tried_in(trial, copy.rubric),
    }
    return render_page(request, "labeling/revision/trial.html", context)


@project_page(Permission.MANAGE)
@require_POST
def stop(request: PageRequest, project: Project, trial_id: int) -> HttpResponseBase:
    stop_trial(request.user, get_object_or_404(queries.trials_of(project), pk=trial_id))
    return redirect("trial", project.slug, trial_id)
