from dataclasses import asdict
from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from exports.datasets.api import LARGEST_ID
from exports.erasure.actions import preview_erasure, start_erasure
from exports.erasure.queries import Carrier, carriers
from exports.erasure.targets import Target
from exports.models import Erasure
from workspace.api.views import ProjectAPIView


class ErasureTargetSerializer(serializers.Serializer[Any]):
    item = serializers.IntegerField(required=False, min_value=1, max_value=LARGEST_ID, help_text="An item's number.")
    id = serializers.CharField(required=False, trim_whitespace=False, help_text="An item's id, as imported.")
    model = serializers.CharField(required=False, allow_blank=True, help_text="Narrows `id`.")
    run = serializers.CharField(required=False, allow_blank=True, help_text="Narrows `id`.")
    conversation = serializers.CharField(required=False, trim_whitespace=False)
    before = serializers.DateField(required=False, help_text="Everything older than this day, in UTC.")


class ErasureReachSerializer(serializers.Serializer[Any]):
    items = serializers.IntegerField()
    already_erased = serializers.IntegerField()
    others_in_conversation = serializers.IntegerField(help_text="Items that may repeat the text, and would stay.")
    others_with_prompt = serializers.IntegerField(help_text="Items with the same prompt, which would stay.")
    open_never_events = serializers.IntegerField(help_text="Reported ones that nobody could decide afterwards.")


class ErasureSerializer(serializers.ModelSerializer[Erasure]):
    state = serializers.CharField(help_text="queued, running, done, failed or cancelled")
    exports = serializers.SerializerMethodField(help_text="The exports that carried the text, and who downloaded them.")

    class Meta:
        model = Erasure
        fields = ["id", "state", "job", "before", "items", "rubric_examples", "import_files", "exports", "created_at"]
        fields += ["left_scraps"]

    @extend_schema_field(serializers.ListField(child=serializers.DictField()))
    def get_exports(self, erasure: Erasure) -> list[Carrier]:
        return carriers(erasure)


class _ErasuresView(ProjectAPIView):
    when_archived = True

    def target(self) -> Target:
        return Target(**self.validated(ErasureTargetSerializer))


class StartErasureView(_ErasuresView):
    @extend_schema(request=ErasureTargetSerializer, responses={202: ErasureSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Removes the text of an item, a conversation or everything before a day. It cannot be undone."""
        return Response(ErasureSerializer(start_erasure(self.actor, self.project, self.target())).data, status=202)


class ErasurePreviewView(_ErasuresView):
    @extend_schema(request=ErasureTargetSerializer, responses=ErasureReachSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """How many items an erasure would take. It changes nothing."""
        return Response(asdict(preview_erasure(self.actor, self.project, self.target())[1]))


class ErasureView(_ErasuresView):
    @extend_schema(responses=ErasureSerializer)
    def get(self, request: Request, slug: str, erasure_id: int) -> Response:
        """An erasure's state, and the exports that carried its text."""
        return Response(ErasureSerializer(get_object_or_404(self.project.erasures, pk=erasure_id)).data)
