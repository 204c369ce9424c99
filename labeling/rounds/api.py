from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.items.fields import MAX_NUMBER
from labeling.models import Round
from labeling.rounds import actions, queries
from labeling.rounds.cost import estimate
from labeling.rounds.plan import RoundPlan, build_round, reviewers_named
from labeling.rounds.serializers import (
    NewRoundSerializer,
    RoundChangeSerializer,
    RoundEstimateSerializer,
    RoundSerializer,
    round_documents,
)
from workspace.api.views import ProjectAPIView


class RoundsQuerySerializer(serializers.Serializer[Any]):
    before = serializers.IntegerField(min_value=1, max_value=MAX_NUMBER, required=False, help_text="A page's `next`.")


class ContributionSerializer(serializers.Serializer[Any]):
    reviewer = serializers.CharField(source="reviewer.username")
    ratings = serializers.IntegerField()
    last_rated = serializers.DateTimeField(allow_null=True)


class BaseRoundView(ProjectAPIView):
    def round(self, round_id: int) -> Round:
        return get_object_or_404(queries.rounds_of(self.project), pk=round_id)

    def show(self, round_id: int, status: int = 200) -> Response:
        return Response(round_documents([self.round(round_id)])[0], status=status)

    def body(self, serializer: type[serializers.Serializer[Any]]) -> dict[str, Any]:
        data = self.validated(serializer)
        if "reviewers" in data:
            data["reviewers"] = reviewers_named(self.project, data["reviewers"])
        return data


class RoundsView(BaseRoundView):
    @extend_schema(
        operation_id="rounds_list",
        parameters=[RoundsQuerySerializer],
        responses=inline_serializer(
            "RoundPage", {"rounds": RoundSerializer(many=True), "next": serializers.IntegerField(allow_null=True)}
        ),
    )
    def get(self, request: Request, slug: str) -> Response:
        """Rounds with their progress, newest first."""
        before = self.validated(RoundsQuerySerializer, request.query_params).get("before")
        rounds, following = queries.page_of_rounds(self.project, before)
        return Response({"rounds": round_documents(rounds), "next": following})

    @extend_schema(request=NewRoundSerializer, responses={201: RoundSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Opens a round. In a large project its state is `preparing` until its job has chosen the items."""
        round = actions.open_round(self.actor, self.project, RoundPlan(**self.body(NewRoundSerializer)))
        return self.show(round.pk, 201)


class EstimateView(BaseRoundView):
    @extend_schema(request=NewRoundSerializer, responses=RoundEstimateSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """What such a round would hold and cost. Stores nothing."""
        round = build_round(self.actor, self.project, RoundPlan(**self.body(NewRoundSerializer)))
        return Response(RoundEstimateSerializer(estimate(round)).data)


class RoundView(BaseRoundView):
    @extend_schema(responses=RoundSerializer)
    def get(self, request: Request, slug: str, round_id: int) -> Response:
        """A round, its strata and its progress."""
        return self.show(round_id)

    @extend_schema(request=RoundChangeSerializer, responses=RoundSerializer)
    def patch(self, request: Request, slug: str, round_id: int) -> Response:
        """Renames the round, lowers K, replaces its reviewers, or starts or stops its weekly repeat."""
        actions.change_round(self.actor, self.round(round_id), **self.body(RoundChangeSerializer))
        return self.show(round_id)


class RoundReviewersView(BaseRoundView):
    @extend_schema(responses=ContributionSerializer(many=True))
    def get(self, request: Request, slug: str, round_id: int) -> Response:
        """How many ratings each reviewer has given in the round."""
        return Response(ContributionSerializer(queries.contributions(self.round(round_id)), many=True).data)


class RoundMoveView(BaseRoundView):
    @extend_schema(request=None, responses=RoundSerializer)
    def post(self, request: Request, slug: str, round_id: int, move: str) -> Response:
        """Pauses, resumes or closes the round, as the path says. Resuming also reopens a closed round."""
        actions.MOVES[move](self.actor, self.round(round_id))
        return self.show(round_id)
