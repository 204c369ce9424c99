"""One item's conversation again: formatted, revealed, or after a change to its marks."""

from django.http import HttpResponse
from django.views.decorators.http import require_GET, require_POST

from labeling.models import Item, PersonalDataMark
from labeling.review import conversation_actions as actions
from labeling.review.forms import read_words
from workspace.access import Permission
from workspace.errors import InputError
from workspace.models import Project
from workspace.web.pages import PageRequest, project_page, render_page


@project_page(Permission.VIEW)
@require_GET
def conversation(request: PageRequest, project: Project, item_id: int) -> HttpResponse:
    return _render(request, actions.readable_item(request.user, project, item_id))


@project_page(Permission.VIEW, when_archived=True)
@require_POST
def reveal(request: PageRequest, project: Project, item_id: int) -> HttpResponse:
    return _render(request, actions.reveal(request.user, project, item_id), revealed=True)


@project_page(Permission.VIEW)
@require_POST
def mark(request: PageRequest, project: Project, item_id: int) -> HttpResponse:
    words = read_words(request.POST.get("words", ""))
    if len(words) != 1:
        raise InputError("Select the personal words, within one turn.")
    new = actions.mark_personal_data(request.user, project, item_id, words[0], request.POST.get("kind", "name"))
    return _render(request, new.item, new_mark=new)


@project_page(Permission.VIEW)
@require_POST
def unmark(request: PageRequest, project: Project, item_id: int, mark_id: int) -> HttpResponse:
    if PersonalDataMark.objects.filter(pk=mark_id).exists():  # or else this is the second click
        actions.unmark_personal_data(request.user, project, item_id, mark_id)
    return _render(request, actions.readable_item(request.user, project, item_id))


def _render(request: PageRequest, item: Item, **extra: object) -> HttpResponse:
    context = {
        "item": item,
        "turns": item.text.messages,
        "judged_turn": item.judged_turn,
        "sources": item.text.sources,
        "markdown": request.GET.get("markdown") == "1",
        "own_letters": request.GET.get("letters") == "own",
    }
    response = render_page(request, "_conversation.html", context | extra)
    response["Doubleread-Desk"] = "1"
    return response
