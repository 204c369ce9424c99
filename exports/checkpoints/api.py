from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from exports.checkpoints.queries import get_checkpoint
from exports.reports.api import FiguresView
from exports.reports.refusals.verdict import VERDICTS
from labeling.items.schema import FiltersField


class CheckpointQuerySerializer(serializers.Serializer[Any]):
    checkpoint = serializers.CharField(
        max_length=500, default="", help_text="MODEL, RUN or `MODEL / RUN`. By default the newest test run."
    )
    against = serializers.CharField(max_length=500, default="", help_text="Another, or `original`.")


class CheckpointReviewSerializer(serializers.Serializer[Any]):
    waiting = serializers.IntegerField(help_text="Replies that are in no round yet.")
    in_review = serializers.IntegerField()
    disputed = serializers.IntegerField()
    settled = serializers.IntegerField()
    filters = FiltersField(help_text="Send these to `rounds/` to have the waiting ones reviewed.")


class CheckpointSerializer(serializers.Serializer[Any]):
    checkpoint = serializers.CharField(allow_null=True)
    against = serializers.CharField(allow_null=True)
    keys = serializers.ListField(child=serializers.CharField(allow_null=True), required=False)
    verdict = serializers.CharField(allow_null=True, help_text=", ".join(VERDICTS))
    answer = serializers.CharField()
    review = CheckpointReviewSerializer(allow_null=True)
    judges = serializers.DictField(allow_null=True, help_text="Counts of grades, by judge and kind of request.")
    comparison = serializers.DictField(allow_null=True, help_text="As in the refusals report.")
    side_by_side = serializers.DictField(
        allow_null=True,
        help_text="With a `compare` question: `win_rate`, its counts, and the prompts `unpaired`. "
        "With several, these are the first one's, and `questions` has each.",
    )


class CheckpointView(FiguresView):
    @extend_schema(operation_id="checkpoint", parameters=[CheckpointQuerySerializer], responses=CheckpointSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """What still needs review of a checkpoint's replies, and whether it is better or worse."""
        asked = self.validated(CheckpointQuerySerializer, request.query_params)
        document = get_checkpoint(self.actor, self.project, asked["checkpoint"], asked["against"])
        self.reveal(list(document.named_items))
        return Response(document.data)
