"""The JSON that the API and the commands share."""

from collections.abc import Sequence
from typing import Any

from rest_framework import serializers

from labeling.finding.excerpts import excerpts_of
from labeling.finding.searching import MOST, USUAL_LIMIT
from labeling.finding.themes import KINDS, MOST_GROUPED
from labeling.items.fields import MAX_NUMBER
from labeling.similarity.nearest import Match
from workspace.models import Project

Shape = serializers.Serializer[Any]


class LearnerSerializer(Shape):
    is_on = serializers.BooleanField()
    model = serializers.CharField()
    missing = serializers.CharField(allow_blank=True, help_text="What the install lacks, in words.")
    embedded = serializers.IntegerField()
    waiting = serializers.IntegerField(help_text="Items that have no embedding yet.")
    question = serializers.CharField(allow_blank=True)
    shows_precedents = serializers.BooleanField()
    labels = serializers.IntegerField(help_text="Items that the learner learns from.")
    classes = serializers.DictField(child=serializers.IntegerField())
    can_learn = serializers.BooleanField()


class LearnerChangeSerializer(Shape):
    question = serializers.CharField(max_length=64, required=False, allow_blank=True, help_text="Empty: the verdict.")
    shows_precedents = serializers.BooleanField(required=False, help_text="To reviewers, in rounds opened afterwards.")


class ExcerptSerializer(Shape):
    number = serializers.IntegerField()
    id = serializers.CharField()
    category = serializers.CharField()
    prompt = serializers.CharField(allow_null=True, allow_blank=True, help_text="Null behind a content warning.")
    reply = serializers.CharField(allow_null=True, allow_blank=True)


class SimilarQuerySerializer(Shape):
    like = serializers.IntegerField(min_value=1, max_value=MAX_NUMBER, required=False, help_text="An item's number.")
    text = serializers.CharField(max_length=5000, required=False, help_text="Or else a phrase.")
    limit = serializers.IntegerField(min_value=1, max_value=MOST, default=USUAL_LIMIT)


class SimilarItemSerializer(ExcerptSerializer):
    similarity = serializers.FloatField(help_text="A cosine: 1 for the same meaning.")
    is_near_copy = serializers.BooleanField()


class SimilarItemsSerializer(Shape):
    items = SimilarItemSerializer(many=True)


class PrecedentLabelSerializer(Shape):
    question = serializers.CharField()
    value = serializers.CharField(allow_blank=True)
    words = serializers.CharField()
    rubric_version = serializers.IntegerField(allow_null=True)


class PrecedentSerializer(Shape):
    item = ExcerptSerializer()
    similarity = serializers.FloatField()
    is_near_copy = serializers.BooleanField()
    is_decided = serializers.BooleanField(help_text="By an adjudicator.")
    labels = PrecedentLabelSerializer(many=True)
    reason = serializers.CharField(allow_blank=True)
    differs_on = serializers.ListField(
        child=serializers.CharField(), help_text="Of a near copy: the questions on which the final labels differ."
    )


class PrecedentsSerializer(Shape):
    precedents = PrecedentSerializer(many=True)


class ConflictsQuerySerializer(Shape):
    question = serializers.CharField(max_length=64, default="", help_text="By default, what the learner learns.")


class LabelledCopySerializer(Shape):
    item = ExcerptSerializer()
    label = serializers.CharField()  # type: ignore[assignment]


class ConflictSerializer(Shape):
    similarity = serializers.FloatField()
    items = LabelledCopySerializer(many=True)


class ConflictsSerializer(Shape):
    questions = serializers.ListField(child=serializers.CharField())
    compared = serializers.IntegerField()
    count = serializers.IntegerField()
    pairs = ConflictSerializer(many=True, help_text="The closest hundred.")


class ThemesQuerySerializer(Shape):
    of = serializers.ChoiceField(list(KINDS))


class ThemeCategorySerializer(ThemesQuerySerializer):
    numbers = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=MAX_NUMBER), min_length=1, max_length=MOST_GROUPED
    )
    category = serializers.CharField(max_length=200)


class ThemeMovedSerializer(Shape):
    changed = serializers.IntegerField()


class ThemeSerializer(Shape):
    words = serializers.ListField(child=serializers.CharField())
    examples = ExcerptSerializer(many=True)
    numbers = serializers.ListField(child=serializers.IntegerField())


class ThemesSerializer(Shape):
    of = serializers.CharField()
    matching = serializers.IntegerField()
    grouped = serializers.IntegerField(help_text=f"The newest that have an embedding, up to {MOST_GROUPED:,}.")
    themes = ThemeSerializer(many=True)


def similar_document(project: Project, matches: Sequence[Match]) -> dict[str, Any]:
    excerpts = excerpts_of(project, [match.number for match in matches])
    return dict(
        SimilarItemsSerializer({"items": [vars(excerpts[each.number]) | each._asdict() for each in matches]}).data
    )
