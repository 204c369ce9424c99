from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.finding import serializers as shapes
from labeling.finding.conflicts import conflicting_copies
from labeling.finding.precedents import precedents_for
from labeling.finding.searching import similar_items
from labeling.finding.status import status_of
from labeling.finding.themes import find_themes, make_category
from labeling.items.api import BaseItemView
from labeling.items.queries import filters_besides, item_or_404
from labeling.items.schema import filter_parameters
from labeling.similarity import actions
from labeling.similarity.queries import require_learner
from workspace.api.views import ProjectAPIView
from workspace.audit.actions import audit


class LearnerView(ProjectAPIView):
    @extend_schema(responses=shapes.LearnerSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """Whether the project compares items by meaning, and how far the embedding has got."""
        return Response(shapes.LearnerSerializer(status_of(self.project)).data)

    @extend_schema(request=shapes.LearnerChangeSerializer, responses=shapes.LearnerSerializer)
    def put(self, request: Request, slug: str) -> Response:
        """Turns it on, changes what is given, and starts to embed what is new. Poll until `waiting` is 0."""
        changes = self.validated(shapes.LearnerChangeSerializer)
        actions.check_question(self.project, changes.get("question"))
        actions.turn_on(self.actor, self.project)
        actions.change_learner(self.actor, self.project, **changes)
        return self.get(request, slug)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str) -> Response:
        """Turns it off, and deletes the embeddings."""
        actions.turn_off(self.actor, self.project)
        return Response(status=204)


class SimilarView(ProjectAPIView):
    @extend_schema(
        parameters=[shapes.SimilarQuerySerializer, *filter_parameters()], responses=shapes.SimilarItemsSerializer
    )
    def get(self, request: Request, slug: str) -> Response:
        """The items that mean most nearly the same as an item or a phrase, among those that the filters find."""
        asked = self.validated(shapes.SimilarQuerySerializer, request.query_params)
        filters = filters_besides(request.query_params, shapes.SimilarQuerySerializer().fields)
        like = item_or_404(self.project, asked.pop("like")) if "like" in asked else None
        matches = similar_items(self.actor, self.project, filters, like=like, **asked)
        audit(self.actor, "items.listed", self.project, items=len(matches))
        return Response(shapes.similar_document(self.project, matches))


class PrecedentsView(BaseItemView):
    @extend_schema(responses=shapes.PrecedentsSerializer)
    def get(self, request: Request, slug: str, number: int) -> Response:
        """The most similar decided cases, and labelled near copies. You then give up rating those."""
        item = self.item(number)
        require_learner(self.project)
        return Response(shapes.PrecedentsSerializer({"precedents": precedents_for(self.actor, item)}).data)


class ThemesView(ProjectAPIView):
    @extend_schema(parameters=[shapes.ThemesQuerySerializer], responses=shapes.ThemesSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """Groups items into themes."""
        kind = self.validated(shapes.ThemesQuerySerializer, request.query_params)["of"]
        return Response(shapes.ThemesSerializer(find_themes(self.actor, self.project, kind)).data)

    @extend_schema(request=shapes.ThemeCategorySerializer, responses=shapes.ThemeMovedSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Makes a theme a category."""
        changed = make_category(self.actor, self.project, **self.validated(shapes.ThemeCategorySerializer))
        return Response({"changed": changed})


class ConflictsView(ProjectAPIView):
    @extend_schema(parameters=[shapes.ConflictsQuerySerializer], responses=shapes.ConflictsSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """Near copies with opposite final labels. You then give up rating those."""
        asked = self.validated(shapes.ConflictsQuerySerializer, request.query_params)
        return Response(shapes.ConflictsSerializer(conflicting_copies(self.actor, self.project, **asked)).data)
