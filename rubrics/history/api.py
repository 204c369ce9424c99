from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from rubrics.history.queries import differences, version_document, version_or_404, version_with_rubric
from rubrics.queries import current_version, published_versions
from workspace.access import Permission
from workspace.api.views import ProjectAPIView

Shape = serializers.Serializer[Any]


class VersionSerializer(Shape):
    number = serializers.IntegerField()
    note = serializers.CharField(allow_blank=True)
    published_by = serializers.CharField()
    approved_by = serializers.CharField(allow_null=True)
    published_at = serializers.DateTimeField()


class FullVersionSerializer(VersionSerializer):
    rubric = serializers.JSONField(help_text="As in a rubric file.")


class DiffQuery(Shape):
    before = serializers.CharField(help_text="A version's number, or `draft`.")
    after = serializers.CharField(help_text="A version's number, or `draft`.")


class DiffRunSerializer(Shape):
    kind = serializers.CharField(help_text="same, removed or added")
    text = serializers.CharField()


class DiffEditSerializer(Shape):
    name = serializers.CharField()
    runs = DiffRunSerializer(many=True)


class DiffSectionSerializer(Shape):
    target = serializers.CharField(allow_blank=True, help_text="QUESTION, QUESTION.OPTION, or empty for the rubric.")
    title = serializers.CharField()
    status = serializers.CharField(help_text="added, removed, merged or changed")
    edits = DiffEditSerializer(many=True)


class RubricView(ProjectAPIView):
    permission = Permission.VIEW

    @extend_schema(responses=FullVersionSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """The current version."""
        version = current_version(self.project)
        return Response(version_with_rubric(version))


class VersionsView(ProjectAPIView):
    permission = Permission.VIEW

    @extend_schema(responses=VersionSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """Every published version, newest first."""
        versions = published_versions(self.project).select_related("created_by", "approved_by")
        return Response([version_document(version) for version in versions])


class VersionView(ProjectAPIView):
    permission = Permission.VIEW

    @extend_schema(responses=FullVersionSerializer)
    def get(self, request: Request, slug: str, number: int) -> Response:
        """One published version."""
        version = version_or_404(self.project, number)
        return Response(version_with_rubric(version))


class DiffView(ProjectAPIView):
    permission = Permission.VIEW

    @extend_schema(parameters=[DiffQuery], responses=DiffSectionSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """What differs between two versions, word by word."""
        query = self.validated(DiffQuery, request.query_params)
        sections = differences(self.actor, self.project, query["before"], query["after"])
        return Response([asdict(section) for section in sections])
