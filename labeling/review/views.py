"""The review desk. Each action answers with the next thing to show, once its change is committed."""

import json
from typing import Any
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST

from labeling.calibration.feedback import practice_feedback
from labeling.conversation.masked_rubric import rubric_to_read
from labeling.conversation.privacy import desk_marks
from labeling.finding.precedents import precedents_for_reviewer
from labeling.models import Claim, Rating, Round
from labeling.review import actions
from labeling.review.desk import answers_of, appeal_of, machine_signals, questions_for, rubric_notice
from labeling.review.forms import number_in, read_submission, sent_before
from labeling.review.history import ratings_to_show
from labeling.review.queries import opt_outs_of, rated_count, round_progress, suggested_reply, waiting_items
from labeling.review.questions import in_own_letters
from labeling.review.queue import claim_next, with_item
from workspace.access import Permission
from workspace.models import Project
from workspace.web.pages import PageRequest, project_page, render_page

OPTED_OUT = "You will be given no more items of that category. You can change that under Opt-outs."
_IN_OPT_OUTS = "That item is in a category that you opted out of, so it is not shown."
_ALREADY_RATED = "Your rating of that item had been stored, so it was not {}. Go back to correct it."


@project_page(Permission.REVIEW)
@require_GET
def review(request: PageRequest, project: Project) -> HttpResponse:
    """`claim` in the address brings back an item after a long break, and with `unsent` whatever became of it."""
    claim = _own_claims(request).filter(pk=number_in(request.GET, "claim") or 0).first()
    if claim and ("unsent" in request.GET or claim.state == Claim.State.EXPIRED):
        rating = claim.round_item.ratings.filter(reviewer=request.user, claim__isnull=False).order_by("pk").last()
        if "unsent" in request.GET and (reason := _why_not_shown(request, claim)):
            return _show_next(request, {"warning": reason})
        if "unsent" in request.GET and rating and rating.claim_id:
            return _show_rated(request, rating.claim_id)
        if not (rating or _why_not_shown(request, claim)):
            return _show(request, claim, {"has_expired": claim.state != Claim.State.LIVE})
    if "revisited" in request.GET:
        return _show_revisited(request)
    return _show_next(request)


@project_page(Permission.REVIEW)
@require_POST
def rate(request: PageRequest, project: Project, claim_id: int) -> HttpResponse:
    submission, following = read_submission(request.POST), None
    if earlier := [read_submission(data) for data in sent_before(request.POST)]:
        submitted = actions.submit_again(request.user, claim_id, submission, earlier, project_id=project.pk)
    else:
        submitted, following = actions.submit_and_go_on(
            request.user, claim_id, submission, project_id=project.pk, round_id=number_in(request.GET, "round")
        )
    if submitted.rating.round_item.round.kind == Round.Kind.PRACTICE and submitted.rating.claim_id:
        return _show_rated(request, submitted.rating.claim_id, just_rated=submitted.created)
    if submitted.created and submitted.rating.supersedes_id:
        return _show_next(request, {"status": "Your rating had been stored, so the change is saved as a correction."})
    extra = {"warning": submitted.surplus_because, "just_rated": submitted.created}
    return _show(request, following, extra) if following else _show_next(request, extra)


@project_page(Permission.REVIEW)
def correct(request: PageRequest, project: Project, claim_id: int) -> HttpResponse:
    if request.method == "POST":
        replaces = number_in(request.POST, "replaces")
        done = actions.correct_rating(
            request.user,
            claim_id,
            read_submission(request.POST),
            project_id=project.pk,
            replaces=replaces,
            sent_before=[read_submission(data) for data in sent_before(request.POST)],
        )
        is_saved = done.created or replaces not in (None, done.rating.pk)
        return _show_next(request, {"status": "Your correction is saved." if is_saved else "Nothing was changed."})
    return _show_rated(request, claim_id)


@project_page(Permission.REVIEW)
@require_GET
def back(request: PageRequest, project: Project) -> HttpResponse:
    """The rating before the one on screen, or the latest."""
    mine = ratings_to_show(request.user, project).filter(supersedes=None)
    before = number_in(request.GET, "before")
    claim_id = (mine.filter(claim__lt=before) if before else mine).order_by("-pk").values_list("claim", flat=True)[:1]
    if not claim_id:
        return _show_next(request, {"status": "There is no earlier rating."})
    return _show_rated(request, claim_id[0])


@project_page(Permission.REVIEW)
@require_POST
def skip(request: PageRequest, project: Project, claim_id: int) -> HttpResponse:
    try:
        actions.skip(request.user, claim_id, project_id=project.pk)
    except actions.AlreadyRatedError:
        return _show_next(request, {"warning": _ALREADY_RATED.format("skipped")})
    return _show_next(request, {"status": "The last item was skipped. You can come back to it."})


@project_page(Permission.REVIEW)
@require_POST
def broken(request: PageRequest, project: Project, claim_id: int) -> HttpResponse:
    try:
        actions.report_broken(request.user, claim_id, request.POST.get("problem", ""), project_id=project.pk)
    except actions.AlreadyRatedError:
        return _show_next(request, {"warning": _ALREADY_RATED.format("reported")})
    return _show_next(request, {"status": "The last item was reported to the leads. Thank you."})


@project_page(Permission.REVIEW)
@require_POST
def opt_out(request: PageRequest, project: Project, claim_id: int) -> HttpResponse:
    actions.opt_out(request.user, claim_id, project_id=project.pk)
    return _show_next(request, {"status": OPTED_OUT})


@project_page(Permission.REVIEW)
@require_POST
def revisit(request: PageRequest, project: Project) -> HttpResponse:
    actions.revisit_skipped(request.user, project)
    return redirect(f"{reverse('review', args=[project.slug])}?revisited")


@project_page(Permission.REVIEW)
@require_GET
def progress(request: PageRequest, project: Project) -> HttpResponse:
    round = project.rounds.filter(pk=number_in(request.GET, "of") or 0).first()
    context = {
        "rated": rated_count(request.user, project),
        "round": round,
        "progress": round and round_progress(request.user, round),
    }
    return render_page(request, "labeling/review/_progress.html", context)


def _own_claims(request: PageRequest) -> QuerySet[Claim]:
    return with_item(Claim.objects.filter(project=request.project, reviewer=request.user))


def _why_not_shown(request: PageRequest, claim: Claim) -> str:
    item = claim.round_item.item
    if item.erased_at:
        return "That item has been erased."
    return _IN_OPT_OUTS if item.category in opt_outs_of(request.user, request.project) else ""


def _show_next(request: PageRequest, extra: dict[str, Any] | None = None) -> HttpResponse:
    project, round_id = request.project, number_in(request.GET, "round")
    if not project.archived_at and (claim := claim_next(request.user, project, round_id)):
        return _show(request, claim, extra or {})
    has_rated = Rating.objects.filter(project=project, reviewer=request.user).exists()
    context = {"waiting": waiting_items(request.user, project, round_id), "has_rated": has_rated, **(extra or {})}
    return _render(request, "labeling/review/_empty.html", context, reverse("review", args=[project.slug]))


def _show_revisited(request: PageRequest) -> HttpResponse:
    claim = None if request.project.archived_at else claim_next(request.user, request.project)
    if claim and claim.round_item.claims.filter(reviewer=request.user).exclude(pk=claim.pk).exists():
        return _show(request, claim, {"status": "You skipped this item earlier."})
    status = "None of the items that you skipped is free. If one comes free, you are given it first."
    return _show_next(request, {"status": status})


def _show_rated(request: PageRequest, claim_id: int, *, just_rated: bool = False) -> HttpResponse:
    claim = get_object_or_404(_own_claims(request), pk=claim_id)
    if claim.round_item.item.category in opt_outs_of(request.user, request.project):
        return _show_next(request, {"warning": _IN_OPT_OUTS})
    rating = get_object_or_404(Rating, round_item=claim.round_item, claim=claim, superseded_by=None)
    extra = {"rating": rating, "locked_because": actions.why_not_correctable(claim, rating)}
    return _show(request, claim, extra | {"feedback": practice_feedback(rating), "just_rated": just_rated})


def _show(request: PageRequest, claim: Claim, extra: dict[str, Any]) -> HttpResponse:
    project, item, marks = request.project, claim.round_item.item, desk_marks(request.project)
    claim.project, rubric = project, rubric_to_read(claim.version.rubric, marks)
    rating: Rating | None = extra.get("rating")
    context = {
        "claim": claim,
        "item": item,
        "round": claim.round_item.round,
        "rubric": rubric,
        "desk_marks": marks,
        "own_letters": True,
        "questions": in_own_letters(questions_for(claim, answers_of(rating, rubric) if rating else None, rubric)),
        "marked": json.dumps(rating.highlights if rating else []),
        "suggested_reply": suggested_reply(request.user, item) if rating else "",
        "appeal": appeal_of(claim),
        "notice": None if rating else rubric_notice(request.user, claim),
        "feedback": None,
        "precedents": precedents_for_reviewer(claim),
        "signals": machine_signals(project, item, rubric),
        "markdown": request.COOKIES.get("doubleread_markdown") == "1",
        **extra,
    }
    if rating:
        return _render(
            request, "labeling/review/_item.html", context, reverse("review-correct", args=[project.slug, claim.pk])
        )
    return _render(
        request, "labeling/review/_item.html", context, reverse("review", args=[project.slug]), claim=claim.pk
    )


def _render(request: PageRequest, part: str, context: dict[str, Any], path: str, **query: int) -> HttpResponse:
    kept = {"round": round_id} if (round_id := number_in(request.GET, "round")) else {}
    context |= {
        "part": part,
        "kept": f"?{urlencode(kept)}" if kept else "",
        "address": f"{path}?{urlencode(kept | query)}".removesuffix("?"),
    }
    response = render_page(
        request, "labeling/review/desk.html#desk" if request.htmx else "labeling/review/desk.html", context
    )
    # The script swaps in nothing else, such as the sign-in page that a redirect ended on.
    response["Doubleread-Desk"] = "1"
    return response
