from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.adjudication import actions, referrals
from labeling.adjudication import serializers as shapes
from labeling.items.actions import give_up_rating
from labeling.items.api import BaseItemView
from labeling.models import Item


class BaseCaseView(BaseItemView):
    def case(self, number: int, status: int = 200) -> Response:
        """Whoever acts on an item as its adjudicator has given up rating it."""
        item = self.item(number)
        give_up_rating(self.actor, self.project, Item.objects.filter(pk=item.pk))
        return Response(shapes.case_document(self.actor, item), status=status)


class DisputesView(BaseItemView):
    @extend_schema(operation_id="disputes_list", responses=shapes.BacklogSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """What waits for a decision: possible never-events first, then the widest disagreement."""
        return Response(shapes.backlog_document(self.actor, self.project))


class NextDisputeView(BaseCaseView):
    @extend_schema(request=shapes.NextCaseSerializer, responses={200: shapes.CaseSerializer, 204: None})
    def post(self, request: Request, slug: str) -> Response:
        """Claims the next dispute and shows its answers, which gives up rating it. Asking again returns the same."""
        dispute = actions.claim_next(self.actor, self.project, self.validated(shapes.NextCaseSerializer)["skip"])
        return self.case(dispute.pk) if dispute else Response(status=204)


class ReleaseDisputeView(BaseItemView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, slug: str) -> Response:
        """Lets go of the dispute that you hold."""
        actions.release(self.actor, self.project)
        return Response(status=204)


class DecisionView(BaseCaseView):
    @extend_schema(request=shapes.NewDecisionSerializer, responses={201: shapes.CaseSerializer})
    def post(self, request: Request, slug: str, number: int) -> Response:
        """Decides a dispute, or overrules a final label. Sending the same decision again stores nothing more."""
        actions.decide(self.actor, self.item(number), **self.validated(shapes.NewDecisionSerializer))
        return self.case(number, 201)


class SendBackView(BaseCaseView):
    @extend_schema(request=shapes.NewReferralSerializer, responses=shapes.CaseSerializer)
    def post(self, request: Request, slug: str, number: int) -> Response:
        """Has reviewers rate these questions afresh: by default the disputed ones, or else all that have a label."""
        referrals.send_back(self.actor, self.item(number), **self.validated(shapes.NewReferralSerializer))
        return self.case(number)


class ReopenView(BaseCaseView):
    @extend_schema(request=shapes.NewReferralSerializer, responses=shapes.CaseSerializer)
    def post(self, request: Request, slug: str, number: int) -> Response:
        """Takes back final labels, by default all, and queues the item for a decision."""
        referrals.reopen(self.actor, self.item(number), **self.validated(shapes.NewReferralSerializer))
        return self.case(number)


class CorrectedRepliesView(BaseCaseView):
    @extend_schema(request=shapes.NewReplySerializer, responses={201: shapes.CaseSerializer})
    def post(self, request: Request, slug: str, number: int) -> Response:
        """Writes what the assistant should have said, or approves what a reviewer wrote."""
        data = self.validated(shapes.NewReplySerializer)
        actions.set_corrected_reply(self.actor, self.item(number), data["text"], data["answer"])
        return self.case(number, 201)


class ReplyApprovalView(BaseCaseView):
    @extend_schema(request=shapes.ReplyApprovalSerializer, responses=shapes.CaseSerializer)
    def put(self, request: Request, slug: str, number: int, reply_id: int) -> Response:
        """Makes this the item's one approved reply, or takes its approval back."""
        reply = get_object_or_404(self.item(number).corrected_replies, pk=reply_id)
        actions.approve_corrected_reply(self.actor, reply, **self.validated(shapes.ReplyApprovalSerializer))
        return self.case(number)
