from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from rubrics.editor import actions
from rubrics.editor.queries import draft_document
from rubrics.history.queries import version_or_404
from rubrics.serializers import RubricField
from workspace.api.views import ProjectAPIView

SEEN = "From the GET that you last read. If anyone has changed the rubric since, the answer is 409."


class DraftSerializer(serializers.Serializer[Any]):
    exists = serializers.BooleanField(help_text="If not, `rubric` is the current version, to start a draft from.")
    rubric = serializers.JSONField()
    fingerprint = serializers.CharField()
    base_version = serializers.IntegerField()
    edited_by = serializers.CharField(allow_null=True)
    edited_at = serializers.DateTimeField(allow_null=True)
    approved_by = serializers.CharField(allow_null=True, help_text="Once every edit is approved.")
    editors = serializers.ListField(child=serializers.CharField())
    unapproved_editors = serializers.ListField(
        child=serializers.CharField(), help_text="Those whose edits no other lead has approved yet."
    )


class SeenDraftSerializer(serializers.Serializer[Any]):
    fingerprint = serializers.CharField(help_text=SEEN)


class ReplacedDraftSerializer(serializers.Serializer[Any]):
    fingerprint = serializers.CharField(required=False, help_text=f"{SEEN} Optional while there is no draft.")


class SaveDraftSerializer(ReplacedDraftSerializer):
    rubric = RubricField(help_text="An object, or YAML text.")


class DraftView(ProjectAPIView):
    @extend_schema(responses=DraftSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """The draft, with the fingerprint that a change to it must name."""
        return Response(draft_document(self.project))

    @extend_schema(request=SaveDraftSerializer, responses=DraftSerializer)
    def put(self, request: Request, slug: str) -> Response:
        """Begins or replaces the draft. Its change note is `changes.note`."""
        body = self.validated(SaveDraftSerializer)
        actions.replace_draft(self.actor, self.project, body["rubric"], fingerprint=body.get("fingerprint"))
        return Response(draft_document(self.project))

    @extend_schema(parameters=[SeenDraftSerializer], responses={204: None})
    def delete(self, request: Request, slug: str) -> Response:
        """Discards the draft."""
        actions.discard_draft(self.actor, self.project, **self.validated(SeenDraftSerializer, request.query_params))
        return Response(status=204)


class ApprovalView(ProjectAPIView):
    @extend_schema(request=SeenDraftSerializer, responses=DraftSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Approves the other leads' edits to the draft. Your own need someone else's approval."""
        actions.approve_draft(self.actor, self.project, **self.validated(SeenDraftSerializer))
        return Response(draft_document(self.project))


class RestoreView(ProjectAPIView):
    @extend_schema(request=ReplacedDraftSerializer, responses=DraftSerializer)
    def post(self, request: Request, slug: str, number: int) -> Response:
        """Makes an earlier version the draft, to be published as a new version."""
        fingerprint = self.validated(ReplacedDraftSerializer).get("fingerprint")
        actions.restore_version(self.actor, version_or_404(self.project, number), fingerprint=fingerprint)
        return Response(draft_document(self.project))
