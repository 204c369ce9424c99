from dataclasses import asdict
from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.calibration import actions, queries
from labeling.rounds.plan import reviewers_named
from workspace.api.views import ProjectAPIView


def _names(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), max_length=500, default=list, help_text=help_text)


class AccuracySerializer(serializers.Serializer[Any]):
    count = serializers.IntegerField()
    n = serializers.IntegerField()
    rate = serializers.FloatField(allow_null=True)
    ci = serializers.ListField(child=serializers.FloatField(), allow_null=True, help_text="Wilson, 95%.")


class MarksSerializer(serializers.Serializer[Any]):
    items = AccuracySerializer(help_text="Items on which every answer matched the final label.")
    questions = serializers.DictField(child=AccuracySerializer())


class ReviewerCalibrationSerializer(serializers.Serializer[Any]):
    reviewer = serializers.CharField()
    name = serializers.CharField()
    gold = MarksSerializer()
    practice = MarksSerializer()
    median_seconds = serializers.FloatField(allow_null=True)
    timed_ratings = serializers.IntegerField()


class GoldLeftSerializer(serializers.Serializer[Any]):
    round = serializers.IntegerField()
    name = serializers.CharField()
    share = serializers.FloatField()
    items = serializers.IntegerField()
    left = serializers.DictField(child=serializers.IntegerField(), help_text="What each reviewer can still be given.")


class CalibrationSerializer(serializers.Serializer[Any]):
    reviewers = ReviewerCalibrationSerializer(many=True)
    gold_rounds = GoldLeftSerializer(many=True)


class PracticeSerializer(serializers.Serializer[Any]):
    size = serializers.IntegerField(min_value=1, max_value=actions.MAX_ITEMS, default=10)
    name = serializers.CharField(max_length=200, allow_blank=True, default="")
    reviewers = _names("Usernames. By default, everyone.")
    categories = _names("By default, any.")


class GoldSerializer(serializers.Serializer[Any]):
    round = serializers.IntegerField(min_value=1, max_value=2**62)
    size = serializers.IntegerField(min_value=0, max_value=actions.MAX_ITEMS, default=20)
    share = serializers.FloatField(min_value=0, max_value=0.5, required=False, help_text="By default, as it is.")
    categories = _names("By default, any.")
    ids = _names("Draw only from the items with these ids.")


class CalibrationItemsSerializer(serializers.Serializer[Any]):
    round = serializers.IntegerField()
    items = serializers.IntegerField()


class CalibrationView(ProjectAPIView):
    @extend_schema(summary="Each reviewer's accuracy and time per item", responses=CalibrationSerializer)
    def get(self, request: Request, slug: str) -> Response:
        reviewers, gold = queries.calibration(self.actor, self.project), queries.gold_supplies(self.project)
        return Response({"reviewers": list(map(asdict, reviewers)), "gold_rounds": list(map(asdict, gold))})


class PracticeView(ProjectAPIView):
    @extend_schema(
        summary="Open a practice round", request=PracticeSerializer, responses={201: CalibrationItemsSerializer}
    )
    def post(self, request: Request, slug: str) -> Response:
        given = self.validated(PracticeSerializer)
        given["reviewers"] = reviewers_named(self.project, given["reviewers"])
        round = actions.open_practice(self.actor, self.project, **given)
        return Response({"round": round.pk, "items": round.round_items.count()}, status=201)


class GoldView(ProjectAPIView):
    @extend_schema(summary="Mix gold items into a round", request=GoldSerializer, responses=CalibrationItemsSerializer)
    def post(self, request: Request, slug: str) -> Response:
        given = self.validated(GoldSerializer)
        round = get_object_or_404(self.project.rounds, pk=given.pop("round"))
        added = actions.mix_in_gold(self.actor, round, source_ids=given.pop("ids"), **given)
        return Response({"round": round.pk, "items": added})
