"""The shapes of the agreement routes, for the OpenAPI schema."""

from typing import Any

from rest_framework import serializers

from labeling.stats.verdicts import WORST_FIRST

Shape = serializers.Serializer[Any]


def _figure(help_text: str | None = None) -> serializers.FloatField:
    return serializers.FloatField(allow_null=True, help_text=help_text)


def _interval() -> serializers.ListField:
    return serializers.ListField(child=serializers.FloatField(), allow_null=True, min_length=2, max_length=2)


class ScopeQuery(Shape):
    by = serializers.CharField(
        default="",
        allow_blank=True,
        help_text="category, model, run, stage, side, round, version, a question or metadata.KEY",
    )
    round = serializers.IntegerField(required=False, help_text="Only this round's ratings.")
    version = serializers.IntegerField(required=False, help_text="Only ratings under this rubric version.")


class DiagnosisQuery(ScopeQuery):
    group = serializers.CharField(required=False, trim_whitespace=False, help_text="One value of `by`. Default: all.")


class ConfusionQuery(DiagnosisQuery):
    page = serializers.IntegerField(default=1, min_value=1)


class AgreementCellSerializer(Shape):
    items = serializers.IntegerField(help_text="Items with two or more counted ratings.")
    ratings = serializers.IntegerField()
    minority = serializers.IntegerField(help_text="Ratings outside the commonest label.")
    alpha = _figure("Krippendorff's alpha, at the question's own level.")
    alpha_ci = _interval()
    raw = _figure()
    ac1 = _figure()
    fleiss = _figure()
    disputed = serializers.IntegerField()
    disputed_ci = _interval()
    verdict = serializers.ChoiceField(WORST_FIRST)
    note = serializers.CharField(allow_blank=True)
    undefined = serializers.DictField(child=serializers.CharField(), help_text="Why each null figure is null.")
    option = serializers.CharField(allow_null=True, help_text="The option that a `multi` question's figures describe.")


class EarlierVerdictSerializer(Shape):
    version = serializers.IntegerField()
    cell = AgreementCellSerializer()
    still_held = serializers.BooleanField()
    fresh_items = serializers.IntegerField()
    change = serializers.CharField(help_text="What followed that verdict: meaning, scale, merge or split.")
    other_items = serializers.IntegerField(help_text="Compared items that are no part of a fresh random sample.")


class QuestionAgreementSerializer(Shape):
    overall = AgreementCellSerializer()
    by = serializers.DictField(child=AgreementCellSerializer(), help_text="Worst first.")
    options = serializers.DictField(child=AgreementCellSerializer(), help_text="Each option taken as yes/no.")
    earlier = serializers.DictField(child=EarlierVerdictSerializer(), help_text="Before the last change of meaning.")


class PickedAgreementSerializer(Shape):
    items = serializers.IntegerField()
    alpha = _figure()
    alpha_ci = _interval()
    raw = _figure()
    disputed = serializers.IntegerField()


class AgreementSerializer(Shape):
    decided_by = serializers.DictField(child=serializers.CharField(), help_text="Questions that one group decides.")
    by = serializers.CharField()
    questions = serializers.DictField(child=QuestionAgreementSerializer())
    splits = serializers.ListField(child=serializers.CharField(), help_text="Other values for `by`.")
    picked = serializers.DictField(child=PickedAgreementSerializer(), help_text="On the learner's picks. No verdict.")
    rounds_with_precedents = serializers.ListField(child=serializers.CharField(), help_text="Their names.")


class ConfusionSerializer(Shape):
    options = serializers.ListField(child=serializers.CharField())
    items = serializers.IntegerField()
    rubric_gaps = serializers.IntegerField()


class ReviewerAgreementSerializer(Shape):
    reviewer = serializers.CharField()
    items = serializers.IntegerField()
    differed = serializers.IntegerField(help_text="Shared items on which they were above or below their peers.")
    alpha_without = _figure()
    items_without = serializers.IntegerField()
    lean = _figure("Above 0 is stricter than their peers on the same items.")
    lean_ci = _interval()
    leans = serializers.CharField(allow_null=True)


class ReviewerPairSerializer(Shape):
    reviewers = serializers.ListField(child=serializers.CharField())
    items = serializers.IntegerField()
    raw = serializers.FloatField()
    kappa = _figure()


class DiagnosisSerializer(Shape):
    cell = AgreementCellSerializer()
    earlier = EarlierVerdictSerializer(allow_null=True)
    options = serializers.DictField(child=AgreementCellSerializer())
    confusions = ConfusionSerializer(many=True)
    reviewers = ReviewerAgreementSerializer(many=True)
    pairs = ReviewerPairSerializer(many=True)


class ConfusedAnswerSerializer(Shape):
    reviewer = serializers.CharField()
    answer = serializers.CharField()
    note = serializers.CharField(allow_blank=True)


class ConfusedItemSerializer(Shape):
    number = serializers.IntegerField(source="item.pk")
    id = serializers.CharField(source="item.source_id")
    answers = ConfusedAnswerSerializer(many=True)
    final = serializers.CharField(allow_null=True)
    cause = serializers.CharField(source="decision.cause", allow_null=True, allow_blank=True)
    reason = serializers.CharField(allow_blank=True)
