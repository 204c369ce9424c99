from typing import Any

from rest_framework import serializers

from labeling.revision import checks, trials
from labeling.rounds.plan import MAX_OVERLAP, MAX_SEED
from rubrics.serializers import RubricField

Shape = serializers.Serializer[Any]


def _interval() -> serializers.ListField:
    return serializers.ListField(child=serializers.FloatField(), min_length=2, max_length=2, allow_null=True)


class PublishSerializer(Shape):
    rubric = RubricField(required=False, help_text="An object, or YAML text. By default, the draft.")
    dry_run = serializers.BooleanField(default=False)
    overlap = serializers.IntegerField(required=False, min_value=1, max_value=MAX_OVERLAP)


class RubricChangeSerializer(Shape):
    target = serializers.CharField(allow_blank=True, help_text="question, question.option, or empty for the rubric")
    kind = serializers.CharField(help_text="wording, merge, meaning, condition, new_question or removed_question")
    edits = serializers.ListField(child=serializers.CharField())
    options = serializers.ListField(child=serializers.CharField(), allow_null=True)
    categories = serializers.ListField(child=serializers.CharField())
    items = serializers.IntegerField()
    effect = serializers.CharField()


class MissedShareSerializer(Shape):
    count = serializers.IntegerField()
    n = serializers.IntegerField()
    rate = serializers.FloatField(allow_null=True)
    ci = _interval()


class CarriedCheckSerializer(Shape):
    round = serializers.IntegerField()
    running = serializers.BooleanField()
    population = serializers.IntegerField()
    items = serializers.IntegerField()
    missed = MissedShareSerializer()
    split = serializers.IntegerField(help_text="Checked items on which the reviewers disagreed")


class ImpactSerializer(Shape):
    published = serializers.BooleanField()
    version = serializers.IntegerField(help_text="The version that was published, or else the current one")
    changes = RubricChangeSerializer(many=True)
    reopened_items = serializers.IntegerField()
    carried_items = serializers.IntegerField()
    asked_items = serializers.IntegerField(help_text="Items that are asked a question for the first time")
    lost_labels = serializers.IntegerField(help_text="The most labels that go because their question no longer applies")
    overlap = serializers.IntegerField()
    ratings = serializers.IntegerField()
    hours = serializers.FloatField()
    warnings = serializers.ListField(child=serializers.CharField())
    rounds = serializers.ListField(child=serializers.IntegerField())
    check = CarriedCheckSerializer(allow_null=True)


class StartCheckSerializer(Shape):
    size = serializers.IntegerField(default=checks.USUAL_SIZE, min_value=1, max_value=checks.MAX_SIZE)
    seed = serializers.IntegerField(required=False, min_value=0, max_value=MAX_SEED)


class StartTrialSerializer(Shape):
    rubric = RubricField(required=False, help_text="An object, or YAML text. By default, the draft.")
    category = serializers.CharField(default="", allow_blank=True, trim_whitespace=False, max_length=200)
    size = serializers.IntegerField(required=False, help_text=f"Items in each sample; by default {trials.USUAL_SIZE}")
    overlap = serializers.IntegerField(required=False, min_value=2, max_value=MAX_OVERLAP)
    with_before = serializers.BooleanField(default=True)
    seed = serializers.IntegerField(required=False, min_value=0, max_value=MAX_SEED)


class TrialSampleSerializer(Shape):
    round = serializers.IntegerField()
    items = serializers.IntegerField()
    finished = serializers.IntegerField()


class TrialCellSerializer(Shape):
    items = serializers.IntegerField()
    alpha = serializers.FloatField(allow_null=True)
    alpha_ci = _interval()
    raw = serializers.FloatField(allow_null=True)
    ac1 = serializers.FloatField(allow_null=True)
    verdict = serializers.CharField()


class TrialFindingSerializer(Shape):
    question = serializers.CharField()
    option = serializers.CharField(allow_null=True)
    before = TrialCellSerializer(allow_null=True)
    after = TrialCellSerializer()
    outcome = serializers.CharField(help_text="improved, worse, no_clear_change or not_comparable")
    difference = serializers.FloatField(allow_null=True)
    difference_ci = _interval()
    reason = serializers.CharField(allow_blank=True)


class TrialSerializer(Shape):
    id = serializers.IntegerField()
    category = serializers.CharField(allow_null=True)
    running = serializers.BooleanField()
    base_version = serializers.IntegerField()
    published_as = serializers.IntegerField(allow_null=True)
    before = TrialSampleSerializer(allow_null=True)
    after = TrialSampleSerializer()
    findings = TrialFindingSerializer(many=True, help_text="Empty while the trial runs")


class MakeExampleSerializer(Shape):
    target = serializers.CharField(
        default="", help_text="question or question.option; by default the first adjudicated"
    )


class WorkedExampleSerializer(Shape):
    item = serializers.IntegerField(source="item_id")
    question = serializers.CharField()
    option = serializers.CharField()
    text = serializers.CharField()
