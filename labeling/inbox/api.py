from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.inbox.entries import KINDS, entries_for
from workspace.api.views import TokenAPIView


class InboxEntrySerializer(serializers.Serializer[Any]):
    kind = serializers.CharField(help_text=", ".join(KINDS))
    project = serializers.CharField(source="project.slug")
    text = serializers.CharField()
    url = serializers.CharField(help_text="The path of its page.")


class InboxView(TokenAPIView):
    @extend_schema(responses=InboxEntrySerializer(many=True))
    def get(self, request: Request) -> Response:
        """What waits for you, in the projects that this token reaches."""
        reached = [each for each in entries_for(self.actor) if self.token.project_id in (None, each.project.pk)]
        return Response(InboxEntrySerializer(reached, many=True).data)
