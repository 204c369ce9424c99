from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.review import conversation_actions as actions
from labeling.review.serializers import MarkedSerializer, MarkSerializer, RevealedSerializer
from labeling.review.submissions import Words
from workspace.access import Permission
from workspace.api.views import ProjectAPIView


class _ReaderView(ProjectAPIView):
    # The actions decide who may read which item.
    permission = Permission.VIEW


class RevealView(_ReaderView):
    when_archived = True

    @extend_schema(summary="Read an item unmasked, which is logged", request=None, responses=RevealedSerializer)
    def post(self, request: Request, slug: str, number: int) -> Response:
        return Response({"messages": actions.reveal(self.actor, self.project, number).text.messages})


class MarksView(_ReaderView):
    @extend_schema(summary="Mark words as personal data", request=MarkSerializer, responses={201: MarkedSerializer})
    def post(self, request: Request, slug: str, number: int) -> Response:
        given = self.validated(MarkSerializer)
        words = Words(turn=given["turn"], start=given["start"], end=given["end"])
        mark = actions.mark_personal_data(self.actor, self.project, number, words, given["kind"])
        return Response({"mark": mark.pk}, status=201)


class MarkView(_ReaderView):
    @extend_schema(summary="Take back a mark", responses={204: None})
    def delete(self, request: Request, slug: str, number: int, mark_id: int) -> Response:
        actions.unmark_personal_data(self.actor, self.project, number, mark_id)
        return Response(status=204)
