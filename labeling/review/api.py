from contextlib import suppress
from typing import Any

from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.calibration.feedback import practice_feedback
from labeling.conversation.masked_rubric import rubric_to_read
from labeling.conversation.privacy import desk_marks, marks_on, shown_text
from labeling.finding.precedents import precedents_for_reviewer
from labeling.finding.serializers import PrecedentSerializer
from labeling.models import Claim
from labeling.personal_data import mask_messages
from labeling.review import actions
from labeling.review.desk import appeal_of, machine_signals, questions_for, replies_of, rubric_notice
from labeling.review.queue import claim_next
from labeling.review.serializers import (
    ClaimSerializer,
    NextRequestSerializer,
    NoteSerializer,
    OptOutsSerializer,
    RatedSerializer,
    RatingRequestSerializer,
    SubmissionSerializer,
    SubmittedSerializer,
)
from labeling.review.submissions import Submission
from workspace.access import Permission
from workspace.api.views import ProjectAPIView, TokenAPIView
from workspace.errors import ConflictError
from workspace.models import User

_REPEATED = "The same submission was already stored."
_SUBMITTED = {201: SubmittedSerializer, 200: OpenApiResponse(SubmittedSerializer, _REPEATED)}
_RATING_REQUEST, _SUBMISSION = RatingRequestSerializer(), SubmissionSerializer()


class NextView(ProjectAPIView):
    permission = Permission.REVIEW

    @extend_schema(
        summary="Claim your next item",
        description="Asking again returns the same live claim, and renews it.",
        request=None,
        parameters=[NextRequestSerializer],
        responses={200: ClaimSerializer, 204: OpenApiResponse(description="Nothing is on offer.")},
    )
    def post(self, request: Request, slug: str) -> Response:
        round_id = self.validated(NextRequestSerializer, request.query_params).get("round") if request.GET else None
        claim = claim_next(self.actor, self.project, round_id)
        return Response(_describe(self.actor, claim)) if claim else Response(status=204)


class RatingView(TokenAPIView):
    @extend_schema(
        summary="Rate a claimed item",
        request=SubmissionSerializer,
        parameters=[RatingRequestSerializer],
        responses={201: RatedSerializer, 200: OpenApiResponse(RatedSerializer, _REPEATED)},
    )
    def post(self, request: Request, claim_id: int) -> Response:
        asked = self.validated_by(_RATING_REQUEST, request.query_params)
        submission = Submission(**self.validated_by(_SUBMISSION))
        project_id, round_id = self.token.project_id, asked.get("round")
        if not asked.get("next"):
            return _answer(actions.submit_rating(self.actor, claim_id, submission, project_id=project_id))
        submitted, claim = actions.submit_and_go_on(
            self.actor, claim_id, submission, project_id=project_id, round_id=round_id
        )
        response = _answer(submitted)
        with suppress(ConflictError):  # the rating is stored, and a 409 would say that it was not
            claim = claim or claim_next(self.actor, submitted.rating.project, round_id)
            response.data["next"] = claim and _describe(self.actor, claim)
        return response


class CorrectionView(TokenAPIView):
    @extend_schema(summary="Correct your rating", request=SubmissionSerializer, responses=_SUBMITTED)
    def post(self, request: Request, claim_id: int) -> Response:
        submission = Submission(**self.validated(SubmissionSerializer))
        return _answer(actions.correct_rating(self.actor, claim_id, submission, project_id=self.token.project_id))


class SkipView(TokenAPIView):
    @extend_schema(summary="Skip a claimed item", request=None, responses={204: None})
    def post(self, request: Request, claim_id: int) -> Response:
        actions.skip(self.actor, claim_id, project_id=self.token.project_id)
        return Response(status=204)


class BrokenView(TokenAPIView):
    @extend_schema(summary="Report a claimed item as broken", request=NoteSerializer, responses={204: None})
    def post(self, request: Request, claim_id: int) -> Response:
        note = self.validated(NoteSerializer)["note"]
        actions.report_broken(self.actor, claim_id, note, project_id=self.token.project_id)
        return Response(status=204)


class OptOutView(TokenAPIView):
    @extend_schema(summary="Opt out of a claimed item's category", request=None, responses=OptOutsSerializer)
    def post(self, request: Request, claim_id: int) -> Response:
        return Response({"categories": actions.opt_out(self.actor, claim_id, project_id=self.token.project_id)})


def _describe(reviewer: User, claim: Claim) -> dict[str, Any]:
    project, item = claim.project, claim.round_item.item
    everywhere = desk_marks(project)
    marks, rubric = marks_on(item, everywhere), rubric_to_read(claim.version.rubric, everywhere)
    notice = rubric_notice(reviewer, claim)
    return {
        "claim": claim.pk,
        "item": {
            "id": item.source_id,
            "number": item.pk,
            "messages": item.text.messages if marks is None else mask_messages(item.text.messages, marks),
            "judged_turn": item.judged_turn,
            **({"reply_order": replies_of(claim)} if item.is_pair else {}),
            "sources": [{key: shown_text(text, marks) for key, text in source.items()} for source in item.text.sources],
            "content_warning": item.category if item.category in project.blurred_categories else None,
            "appeal": appeal_of(claim),
            "precedents": PrecedentSerializer(precedents_for_reviewer(claim), many=True).data,
            "signals": [signal._asdict() for signal in machine_signals(project, item, claim.version.rubric)],
        },
        "round": claim.round_id,
        "expires_at": claim.expires_at,
        "rubric_version": claim.version.number,
        "questions": [shown.question.model_dump(exclude_defaults=True) for shown in questions_for(claim, None, rubric)],
        "rubric_changes": notice and notice.as_json(),
    }


def _answer(submitted: actions.Submitted) -> Response:
    because = submitted.surplus_because
    body: dict[str, object] = {"rating": submitted.rating.pk, "surplus": bool(because), "detail": because}
    if (lessons := practice_feedback(submitted.rating)) is not None:
        body["feedback"] = {
            each.question: {"final": each.final, "matches": each.matches, "reason": each.reason} for each in lessons
        }
    return Response(body, status=201 if submitted.created else 200)
