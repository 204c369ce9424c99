from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import Http404, HttpResponseBase, QueryDict
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from labeling.items.controls import FilterForm, chips, filters_among
from labeling.items.queries import filters_besides, number_in, reported_count
from labeling.models import Item, Round, Side
from labeling.rounds import actions, queries
from labeling.rounds.appeals import is_for_appeals
from labeling.rounds.cost import Split, estimate, hours_for, in_words, margin_in_words
from labeling.rounds.forms import PREFILLED, ChangeForm, RoundForm, as_fields
from labeling.rounds.pace import forecast
from labeling.rounds.places import places_in_words, shortfalls
from labeling.rounds.plan import RoundPlan, build_round, possible_reviewers
from labeling.settlement.queries import COUNT_LIMIT
from workspace.access import Permission
from workspace.errors import ConflictError, InputError
from workspace.models import Project
from workspace.web.forms import errors_on
from workspace.web.pages import PageRequest, project_page, render_page


@project_page(Permission.MANAGE)
@require_GET
def round_list(request: PageRequest, project: Project) -> HttpResponseBase:
    rounds, following = queries.page_of_rounds(project, number_in(request.GET, "before"))
    progress = queries.progress_of(rounds)
    context = {
        "rows": [(round, progress[round.pk]) for round in rounds],
        "following": following,
        "has_items": Item.objects.of(project).exists(),
        "reported": reported_count(project),
    }
    return render_page(request, "labeling/rounds/list.html", context)


@project_page(Permission.MANAGE)
@require_http_methods(["GET", "POST"])
def new_round(request: PageRequest, project: Project) -> HttpResponseBase:
    if request.method == "POST":
        form, filters = RoundForm(project, request.POST), filters_among(request.POST)
        if form.is_valid():
            with errors_on(form):
                round = actions.open_round(request.user, project, form.plan(filters))
                return redirect("round", project.slug, round.pk)
    else:
        filters = filters_besides(request.GET, PREFILLED)
        proposed = {name: request.GET[name] for name in PREFILLED if name in request.GET}
        # Someone who comes from a search means everything that it found.
        form = RoundForm(project, initial=proposed or {"again": bool(filters) and "in_round" not in filters})
    filter_form = FilterForm(project, filters)
    context = {"form": form, "filter_form": filter_form, "chips": chips(project, filter_form.carried, keep=filters)}
    return render_page(request, "labeling/rounds/new.html", context)


@project_page(Permission.MANAGE, when_archived=True)
@require_POST
def round_estimate(request: PageRequest, project: Project) -> HttpResponseBase:
    return render_page(request, "labeling/rounds/_estimate.html", _estimate(request, project, request.POST))


@project_page(Permission.MANAGE)
@require_http_methods(["GET", "POST"])
def round_page(request: PageRequest, project: Project, round_id: int) -> HttpResponseBase:
    round = queries.rounds_of(project).filter(pk=round_id).first()
    # A round whose job fails or is cancelled is removed, while its page may still be open.
    if round is None and (job := project.jobs.filter(kind="round.fill", params__round=round_id).last()):
        messages.warning(request, f"The round was not opened. {job.error or 'It was cancelled.'}")
        return redirect("rounds", project.slug)
    if round is None:
        raise Http404("No such round.")
    form = ChangeForm(round, request.POST or None)
    if form.is_valid():
        with errors_on(form):
            actions.change_round(request.user, round, **form.changes())
            messages.success(request, "The round was changed.")
            return redirect("round", project.slug, round.pk)
        round.refresh_from_db()
    progress = queries.progress_of([round])[round.pk]
    context = {
        "round": round,
        "form": form,
        "progress": progress,
        "time_left": in_words(hours_for(project, progress.ratings_left)),
        "people": queries.reviewers_of(round),
        "is_running": round.state in {Round.State.OPEN, Round.State.PAUSED},
        "disputed": queries.disputes_in(round),
        "count_limit": COUNT_LIMIT,
        "forecast": forecast(round, progress.ratings_left),
        "kept_places": places_in_words(round),
        "shortfalls": shortfalls(round) if progress.ratings_left else [],
        "broken": queries.broken_in(round),
        "second_readings": round.round_items.filter(is_doubted=True).count() if round.second_share else 0,
        "contested": queries.contested_in(request.user, round) if round.pick == Round.Pick.SLIPS else [],
        "no_longer_asked": queries.no_longer_asked(round).items(),
        "appeals_waiting": progress.items - progress.complete if is_for_appeals(round) else 0,
        "chips": chips(project, round.filters),
        "questions": [question for question in round.version.rubric.questions if question.key in round.questions],
    }
    return render_page(request, "labeling/rounds/round.html", context)


@project_page(Permission.MANAGE)
@require_GET
def round_reviewers(request: PageRequest, project: Project, round_id: int) -> HttpResponseBase:
    round = get_object_or_404(project.rounds, pk=round_id)
    return render_page(
        request, "labeling/rounds/_reviewers.html", {"round": round, "rows": queries.contributions(round)}
    )


@project_page(Permission.MANAGE)
@require_POST
def move_round(request: PageRequest, project: Project, round_id: int, move: str) -> HttpResponseBase:
    round = get_object_or_404(project.rounds, pk=round_id)
    if move == "resume" and round.state == Round.State.CLOSED and request.POST.get("state", round.state) != round.state:
        raise ConflictError(f"{round} was closed after you opened the page. Reopen it if you still want it to go on.")
    actions.MOVES[move](request.user, round)
    return redirect("round", project.slug, round_id)


def _estimate(request: PageRequest, project: Project, data: QueryDict) -> dict[str, Any]:
    form = RoundForm(project, data)
    if not form.is_valid():
        return {"problem": next(f"{field.label}: {field.errors[0]}" for field in form if field.errors)}
    try:
        round = build_round(request.user, project, form.plan(filters_among(data)))
        cost = estimate(round)
    except InputError as error:
        return {"problem": str(error)}
    if not (cost.matching or round.standing_share):
        return {"problem": actions.why_no_items(round)}
    people = len(form.cleaned_data["reviewers"]) or possible_reviewers(project).count()
    return {
        "round": round,
        "cost": cost,
        "time": in_words(cost.hours),
        "margins": [
            (each, margin_in_words(each.margin), margin_in_words(each.heldout_margin)) for each in cost.figures
        ],
        "time_each": in_words(cost.hours / max(people, round.overlap)),
        "people": people,
        "split_links": [urlencode(as_fields(each)) for each in _halves(round, cost.proposed_split)],
        "is_picked": round.selection in {Round.Selection.PICKED, Round.Selection.DISPUTED},
    }


def _halves(round: Round, split: Split | None) -> list[RoundPlan]:
    if split is None:
        return []
    train, heldout = ({**round.filters, "side": side} for side in (Side.TRAIN, Side.HELDOUT))
    return [
        RoundPlan(overlap=round.overlap, pick=round.pick, sample_size=split.picked, filters=train),
        RoundPlan(overlap=round.overlap, sample_size=split.sampled, filters=heldout),
    ]
