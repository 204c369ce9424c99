from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods

from labeling.ledger.actions import Moved, hold_out_benign_prompts, move_prompts
from labeling.ledger.forms import MoveForm, TopUpForm
from labeling.ledger.queries import ENOUGH_BENIGN_CASES, benign_supply, chosen_items
from workspace.access import Permission
from workspace.models import Project
from workspace.web.forms import errors_on
from workspace.web.pages import PageRequest, project_page, render_page


@project_page(Permission.MANAGE)
@require_http_methods(["GET", "POST"])
def sides_page(request: PageRequest, project: Project) -> HttpResponse:
    supply = benign_supply(project)
    suggested = min(ENOUGH_BENIGN_CASES - supply.held_out or ENOUGH_BENIGN_CASES, supply.movable)
    top_up, move = TopUpForm(initial={"count": suggested}), MoveForm()
    if "top_up" in request.POST:
        top_up = TopUpForm(request.POST)
        if top_up.is_valid():
            return _done(request, hold_out_benign_prompts(request.user, project, top_up.cleaned_data["count"]))
    elif request.method == "POST":
        move = MoveForm(request.POST)
        if move.is_valid():
            category, ids, side = (move.cleaned_data[name] for name in ("category", "ids", "side"))
            with errors_on(move):
                items = chosen_items(project, [category] if category else [], [*map(str.strip, ids.splitlines())])
                return _done(request, move_prompts(request.user, project, items, side))
    context = {"supply": supply, "enough": ENOUGH_BENIGN_CASES, "top_up": top_up, "move": move}
    return render_page(request, "labeling/ledger/sides.html", context | {"form": top_up if top_up.is_bound else move})


def _done(request: PageRequest, moved: Moved) -> HttpResponse:
    (messages.warning if moved.refused else messages.success)(request, moved.in_words())
    return redirect("sides", request.project.slug)
