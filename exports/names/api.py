from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from exports.names.actions import ListChange, add_names, clear_names, count_names, remove_names
from workspace.api.views import ProjectAPIView


class NamesSerializer(serializers.Serializer[Any]):
    entries = serializers.ListField(child=serializers.CharField(allow_blank=True), help_text="Names and identifiers.")


class NameListSerializer(serializers.Serializer[Any]):
    listed = serializers.IntegerField(help_text="How many entries the list has. They cannot be read back.")
    added = serializers.IntegerField()
    removed = serializers.IntegerField()
    notes = serializers.ListField(child=serializers.CharField(), help_text="What was passed over, and why.")


class _NamesView(ProjectAPIView):
    when_archived = True

    def entries(self) -> str:
        return "\n".join(self.validated(NamesSerializer)["entries"])


class NamesView(_NamesView):
    @extend_schema(responses=NameListSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """How many names and identifiers are listed for masking."""
        return Response(asdict(ListChange(count_names(self.actor, self.project))))

    @extend_schema(request=NamesSerializer, responses=NameListSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Adds names and identifiers to mask in every item. Only keyed hashes of them are stored."""
        return Response(asdict(add_names(self.actor, self.project, self.entries())))

    @extend_schema(responses={200: NameListSerializer})
    def delete(self, request: Request, slug: str) -> Response:
        """Empties the list."""
        return Response(asdict(clear_names(self.actor, self.project)))


class RemoveNamesView(_NamesView):
    @extend_schema(request=NamesSerializer, responses=NameListSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Takes these entries off the list."""
        return Response(asdict(remove_names(self.actor, self.project, self.entries())))
