from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from exports.narrowing.proposals import MAIN_MEASURES, proposals_for
from exports.reports.options import parse_options
from exports.reports.serializers import OPTIONS
from labeling.rounds.serializers import NewRoundSerializer
from workspace.api.views import ProjectAPIView


class ProposalSerializer(serializers.Serializer[Any]):
    measure = serializers.CharField()
    is_ceiling = serializers.BooleanField()
    margin_now = serializers.FloatField(allow_null=True, help_text="Half the width of the 95% interval.")
    margin = serializers.FloatField(help_text="The same, as expected after the round.")
    is_enough = serializers.BooleanField(help_text="Whether that should settle the ceiling, or reach five points.")
    items = serializers.IntegerField()
    hours = serializers.FloatField()
    summary = serializers.CharField()
    round = NewRoundSerializer(help_text="Send it to `rounds/` to open it.")


class ProposalsView(ProjectAPIView):
    @extend_schema(
        operation_id="report_proposals",
        parameters=[OpenApiParameter("kind", str, "path", enum=list(MAIN_MEASURES)), *OPTIONS],
        responses=inline_serializer("Proposals", {"proposals": ProposalSerializer(many=True)}),
    )
    def get(self, request: Request, slug: str, kind: str) -> Response:
        """For each uncertain figure or ceiling of a report, the round that would best narrow it."""
        proposals = proposals_for(self.actor, self.project, kind, parse_options(request.query_params))
        return Response({"proposals": [proposal.to_json() for proposal in proposals]})
