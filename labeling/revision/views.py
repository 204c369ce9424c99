"""The pages that publish the draft and show what that did."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST
from django_htmx.http import reselect, retarget

from labeling.helpers.categories import categories_of
from labeling.helpers.clock import changing_labels
from labeling.items.filters import items_url
from labeling.models import Item
from labeling.revision import checks, publishing, queries
from labeling.revision.cards import cards_for, with_choices
from labeling.revision.examples import make_example
from labeling.revision.forms import CheckForm, PublishForm
from labeling.revision.impact import as_input_error, usual_overlap
from labeling.revision.reach import is_unrated
from labeling.revision.trial_results import sample_of
from rubrics.editor.actions import replace_draft
from rubrics.editor.queries import WorkingCopy, working_copy
from rubrics.schema import Rubric
from rubrics.schema.changes import class_changes
from rubrics.schema.follow_ups import cut_off
from workspace.access import Permission
from workspace.errors import InputError
from workspace.models import Project
from workspace.web.forms import errors_on
from workspace.web.pages import PageRequest, project_page, render_page

EDITED_MEANWHILE = (
    "The draft was edited meanwhile, so nothing was saved or published. Here it is as it stands, with your note, "
    "and your choices for the parts that did not change. Look it over and send it again."
)
RATED_MEANWHILE = "The first ratings arrived meanwhile, so nothing was published. Say what each change means for them."


@project_page(Permission.MANAGE)
@require_http_methods(["GET", "POST"])
def publish_page(request: PageRequest, project: Project) -> HttpResponseBase:
    """A POST previews the choices, saves them in the draft, or publishes, as its `action` says."""
    copy = working_copy(project)
    before, note, overlap = copy.current.rubric, copy.rubric.changes.note, usual_overlap(project)
    cards = cards_for(before, copy.rubric)
    if not cards:
        return render_page(request, "labeling/revision/no_draft.html", {"current": copy.current})
    categories = sorted({*categories_of(project), *(name for card in cards for name in card.categories)})
    posted = request.POST.copy()
    unrated, was_unrated = is_unrated(project), "unrated" in posted
    was_edited = posted.get("fingerprint", copy.fingerprint) != copy.fingerprint
    is_stale = was_edited or (was_unrated and not unrated)
    if is_stale:
        messages.warning(request, EDITED_MEANWHILE if was_edited else RATED_MEANWHILE)
        posted["fingerprint"], posted["action"] = copy.fingerprint, "preview"
    form = PublishForm(
        posted if request.method == "POST" else None,
        initial={"fingerprint": copy.fingerprint, "note": note, "overlap": overlap},
    )
    if request.method == "POST":
        for card in cards:
            if not was_unrated and (not is_stale or card.was_shown(posted)):
                card.read(posted, categories)
        form.is_valid()
        note, overlap = form.cleaned_data.get("note", note), form.cleaned_data.get("overlap", overlap)
    rubric = with_choices(before, copy.rubric, cards, note)
    if form.is_valid() and posted.get("action") in {"save", "publish"}:
        with errors_on(form):
            return _save_or_publish(request, copy, rubric, overlap)
    context = {"form": form, "cards": cards, "categories": categories, "copy": copy, "unrated": unrated}
    page = render_page(request, "labeling/revision/publish.html", context | _preview(request, copy, rubric, overlap))
    if is_stale and request.htmx:
        # A preview replaces only the summary, and here the cards have changed too.
        page["HX-Reswap"] = "innerHTML show:window:top"
        return reselect(retarget(page, "#main"), "#main > *")
    return page


@project_page(Permission.MANAGE)
@require_http_methods(["GET", "POST"])
def publication_page(request: PageRequest, project: Project, number: int) -> HttpResponseBase:
    publication = get_object_or_404(queries.publications_of(project), version__number=number)
    form = CheckForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with errors_on(form):
            checks.start_check(request.user, publication, size=form.cleaned_data["size"])
            return redirect("publication", project.slug, number)
    is_current = publication == queries.publications_of(project).first()
    before, after = publication.previous.rubric, publication.version.rubric
    check = checks.check_of(publication)
    rounds = (publication.relabel_round, publication.new_question_round)
    context = {
        "publication": publication,
        "summary": publication.summary,
        "rows": queries.change_rows(before, after, publication.changes, publication.summary),
        "samples": [sample_of(round) for round in rounds if round],
        "revised": next((each.question for each in publication.changes if each.kind in {"meaning", "merge"}), ""),
        "check": check,
        "missed_url": check and items_url(project, {"number": check.missed[:200]}),
        "can_check": is_current and checks.carried_items(publication).exists(),
        "held_back": queries.holds(project, request.user) if is_current else None,
        "job": project.jobs.filter(kind=publishing.SETTLE_JOB, finished_at=None).first(),
        "form": form,
    }
    return render_page(request, "labeling/revision/publication.html", context)


@project_page(Permission.MANAGE)
@require_POST
def worked_example(request: PageRequest, project: Project, item_id: int) -> HttpResponseBase:
    item = get_object_or_404(Item.objects.of(project), pk=item_id)
    example = make_example(request.user, item, request.POST.get("target", ""))
    messages.success(request, "The item is now an example in the draft. It stays out of gold sets, suites and rounds.")
    return redirect(f"{reverse('rubric-edit', args=[project.slug])}#option-{example.question}.{example.option}")


def _save_or_publish(request: PageRequest, copy: WorkingCopy, rubric: Rubric, overlap: int) -> HttpResponseBase:
    project = request.project
    with changing_labels(project):
        draft = replace_draft(request.user, project, rubric, fingerprint=copy.fingerprint)
        if request.POST["action"] == "save":
            messages.success(request, "Your choices are saved in the draft.")
            return redirect("rubric-publish", project.slug)
        if unanswered := _unanswered(project, copy.current.rubric, rubric):
            raise InputError(f"Say whether “{unanswered[0]['title']}” is asked after the new option.")
        _, version = publishing.publish(request.user, project, overlap=overlap, edit=draft.edit)
    messages.success(request, f"{version} is published.")
    if "unrated" in request.POST:
        return redirect("rubric", project.slug)
    return redirect("publication", project.slug, version.number)


def _preview(request: PageRequest, copy: WorkingCopy, rubric: Rubric, overlap: int) -> dict[str, Any]:
    project = request.project
    try:
        impact = publishing.preview(request.user, project, rubric, overlap=overlap)
    except InputError as error:
        return {"problem": str(error)}
    summary = impact.summary()
    is_saved = copy.draft is not None and copy.draft.rubric == rubric and not copy.is_behind
    approver = copy.draft.approved_by if copy.draft and is_saved else None
    rows = queries.change_rows(copy.current.rubric, rubric, impact.changes, summary)
    return {
        "summary": summary,
        "rows": rows,
        "undecided": [row for row in rows if row["undecided"]] + _unanswered(project, copy.current.rubric, rubric),
        "is_saved": is_saved,
        "approver": approver,
        "needs_approval": project.require_second_approval and approver is None,
        "trials": queries.trials_of_draft(copy.current, rubric),
    }


def _unanswered(project: Project, before: Rubric, rubric: Rubric) -> list[dict[str, str]]:
    """The follow-up questions that a new option would cut off, unless its author says that it should."""
    with as_input_error():
        found = [each for each in cut_off(class_changes(before, rubric), before, rubric) if not each.is_intended]
    if not found or is_unrated(project):
        return []
    return [{"target": each.change.target, "title": each.question.prompt} for each in found]
