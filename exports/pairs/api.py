from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from exports.pairs.actions import MOST_AT_ONCE, pair_checkpoints
from exports.pairs.queries import get_pairs
from exports.reports.api import FiguresView
from labeling.items.schema import FiltersField


class PairsSerializer(serializers.Serializer[Any]):
    question = serializers.CharField()
    answer = serializers.CharField()
    pairs = serializers.IntegerField()
    waiting = serializers.IntegerField(help_text="Pairs that are in no round yet.")
    filters = FiltersField(help_text="Send these to `rounds/` to have the waiting ones reviewed.")
    outcomes = serializers.DictField(child=serializers.IntegerField(), help_text="By final label, and `unsettled`.")
    same_as_file = serializers.DictField(help_text="The rate at which the final label is the file's own preference.")
    models = serializers.ListField(child=serializers.DictField(), help_text="`win_rate` of `model`, and its counts.")
    lean = serializers.DictField(help_text="`chose_first` and `leans_to`. For a lead, also of each of `reviewers`.")
    questions = serializers.DictField(help_text="The last four fields for each `compare` question, by its key.")


class PairingSerializer(serializers.Serializer[Any]):
    checkpoint = serializers.CharField(max_length=500, help_text="MODEL, RUN or `MODEL / RUN`.")
    against = serializers.CharField(max_length=500, help_text="Another, or `original`.")
    most = serializers.IntegerField(min_value=1, max_value=MOST_AT_ONCE, default=MOST_AT_ONCE, help_text="By lot.")


class PairedSerializer(serializers.Serializer[Any]):
    added = serializers.IntegerField()
    same_reply = serializers.IntegerField(help_text="Prompts to which both gave the same reply.")
    other_conversation = serializers.IntegerField(help_text="Prompts where the earlier replies differ.")
    left = serializers.IntegerField(help_text="Prompts still to pair.")
    source_import = serializers.IntegerField(allow_null=True, help_text="Undo it to take the pairs back.")


class PairsView(FiguresView):
    @extend_schema(operation_id="pairs", responses=PairsSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """How the pairs came out, and whether reviewers lean to one side."""
        return Response(get_pairs(self.actor, self.project).data)

    @extend_schema(
        operation_id="pairs_make", request=PairingSerializer, responses={201: PairedSerializer, 200: PairedSerializer}
    )
    def post(self, request: Request, slug: str) -> Response:
        """Pairs two checkpoints' replies to the prompts that they share and that have no pair yet."""
        asked = self.validated(PairingSerializer)
        paired = pair_checkpoints(self.actor, self.project, asked["checkpoint"], asked["against"], asked["most"])
        return Response(asdict(paired), status=201 if paired.added else 200)
