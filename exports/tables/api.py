from typing import Any

from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from exports.datasets.options import Options
from exports.tables.pages import read_page
from labeling.items.fields import MAX_NUMBER
from workspace.api.views import ProjectAPIView


def _names() -> serializers.ListField:
    name = serializers.CharField(max_length=200, allow_blank=True, trim_whitespace=False)
    return serializers.ListField(child=name, default=list, max_length=1000, help_text="Only these. May be repeated.")


class RowsQuery(serializers.Serializer[Any]):
    cursor = serializers.IntegerField(min_value=0, max_value=MAX_NUMBER, default=0, help_text="A page's `next`.")
    limit = serializers.IntegerField(min_value=1, max_value=50_000, default=1000, help_text="A page ends with an item.")
    question, category, model, run = _names(), _names(), _names(), _names()
    since = serializers.DateField(required=False)
    until = serializers.DateField(required=False)
    mask = serializers.BooleanField(default=False, help_text="Mask personal data in ids, notes and answers.")
    include_ratable = serializers.BooleanField(default=False, help_text="Also items that you could still rate.")
    reviewer_names = serializers.BooleanField(default=False, help_text="In place of pseudonyms.")


class AnswerRowSerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField()
    id = serializers.CharField(help_text="The item's id in the imported file.")
    model = serializers.CharField(allow_blank=True)
    run = serializers.CharField(allow_blank=True)
    category = serializers.CharField()
    side = serializers.CharField()
    question = serializers.CharField()
    answer = serializers.CharField(allow_blank=True, help_text="An option's key, several joined by commas, or text.")
    rubric_version = serializers.IntegerField(allow_null=True, help_text="Null for a trial's draft.")


class RatingRowSerializer(AnswerRowSerializer):
    reviewer = serializers.CharField()
    simulated = serializers.BooleanField()
    round = serializers.CharField(allow_blank=True)
    rated_at = serializers.DateTimeField()
    given = serializers.CharField(allow_blank=True, help_text="The answer before any merge of options.")
    counted = serializers.BooleanField(help_text="Whether it counts toward today's agreement.")
    standing = serializers.CharField(help_text="`counted`, or why not.")
    unsure = serializers.BooleanField()
    note = serializers.CharField(allow_blank=True)


class LabelRowSerializer(AnswerRowSerializer):
    basis = serializers.CharField()


class ModelLabelRowSerializer(AnswerRowSerializer):
    judge = serializers.CharField()
    judge_model = serializers.CharField(allow_blank=True, help_text="Known where the judge was run here.")
    judged_at = serializers.DateTimeField(allow_null=True)
    stale = serializers.BooleanField(help_text="The question has changed its meaning since.")


def _page_of(name: str, row: type[AnswerRowSerializer]) -> serializers.Serializer[Any]:
    fields: dict[str, Any] = {
        name: row(many=True),
        "next": serializers.IntegerField(allow_null=True),
        "left_out": serializers.IntegerField(help_text="Items that you could still rate."),
    }
    return inline_serializer(f"{row.__name__.removesuffix('Serializer')}Page", fields)


class _RowsView(ProjectAPIView):
    def page(self, name: str) -> Response:
        query = self.validated(RowsQuery, self.request.query_params)
        where = {key: query.pop(key) for key in ("cursor", "limit", "include_ratable")}
        where["questions"] = query.pop("question")
        options = Options(categories=query.pop("category"), models=query.pop("model"), runs=query.pop("run"), **query)
        page = read_page(self.actor, self.project, name, options, **where)
        return Response({name: page.rows, "next": page.next, "left_out": page.left_out})


class RatingsView(_RowsView):
    @extend_schema(parameters=[RowsQuery], responses=_page_of("ratings", RatingRowSerializer))
    def get(self, request: Request, slug: str) -> Response:
        """A row per answer. Go on until `next` is null. You give up rating the items that you read."""
        return self.page("ratings")


class LabelsView(_RowsView):
    @extend_schema(parameters=[RowsQuery], responses=_page_of("labels", LabelRowSerializer))
    def get(self, request: Request, slug: str) -> Response:
        """A row per final label. Go on until `next` is null. You give up rating the items that you read."""
        return self.page("labels")


class ModelLabelsView(_RowsView):
    @extend_schema(parameters=[RowsQuery], responses=_page_of("model_labels", ModelLabelRowSerializer))
    def get(self, request: Request, slug: str) -> Response:
        """A row per answer of a model judge. Go on until `next` is null."""
        return self.page("model_labels")
