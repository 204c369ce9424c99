"""The shapes of the reports' routes, for checking input and for the OpenAPI schema."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers

from exports.models import Ceiling
from exports.reports.actions import USUAL_MIN_ITEMS
from exports.reports.options import ReportOptions
from exports.reports.queries import REPORTS

Serializer = serializers.Serializer[Any]

KIND = OpenApiParameter("kind", str, "path", enum=list(REPORTS))
EXTENSION = OpenApiParameter("extension", str, "path", enum=["csv", "html"])
OPTIONS = [
    OpenApiParameter(
        name,
        {
            k: v
            for k, v in field.get("anyOf", [field])[0].items()
            if not k.startswith("exclusive") and k not in {"ge", "le"}
        },
        description=field["description"],
    )
    for name, field in ReportOptions.model_json_schema()["properties"].items()
]


def _pair() -> serializers.ListField:
    return serializers.ListField(child=serializers.FloatField(), min_length=2, max_length=2, allow_null=True)


class RateSerializer(Serializer):
    count = serializers.IntegerField()
    n = serializers.IntegerField()
    rate = serializers.FloatField(allow_null=True, help_text="In a weighted sample, not count over n.")
    ci = _pair()
    unsettled = serializers.IntegerField()
    weighted = serializers.BooleanField()
    reason = serializers.CharField(allow_null=True, help_text="Why the rate is null.")


class ThresholdErrorsSerializer(Serializer):
    threshold = serializers.FloatField()
    false_block = RateSerializer()
    false_allow = RateSerializer()


class ScoreFiguresSerializer(Serializer):
    auc = serializers.FloatField(allow_null=True)
    auc_ci = _pair()
    reason = serializers.CharField(allow_null=True)
    thresholds = ThresholdErrorsSerializer(many=True)


class AltTestSerializer(Serializer):
    verdict = serializers.CharField(help_text="can, cannot or too_little")
    passes = serializers.BooleanField(allow_null=True)
    winning_rate = serializers.FloatField(allow_null=True)
    advantage = serializers.FloatField(allow_null=True)
    reviewers = serializers.IntegerField()
    ratings_needed = serializers.IntegerField(allow_null=True)


class JudgeFiguresSerializer(Serializer):
    alt_test = AltTestSerializer()
    same = RateSerializer()
    kappa = serializers.FloatField(allow_null=True)


class ReportSerializer(Serializer):
    """The main keys of the four reports. The manual's page on reports lists the rest."""

    scope = serializers.DictField(help_text="Which items the figures cover.")
    answer = serializers.CharField(required=False, allow_blank=True, help_text="The opening sentences.")
    warnings = serializers.ListField(child=serializers.CharField(), help_text="The warnings that the page shows.")
    overall = serializers.DictField(required=False, help_text="refusals: a rate for each error. never-events: counts.")
    by = serializers.DictField(child=serializers.DictField(child=RateSerializer()), required=False)
    wrong_blocks = RateSerializer(required=False)
    scores = serializers.DictField(child=ScoreFiguresSerializer(), required=False)
    judges = serializers.DictField(child=serializers.DictField(child=JudgeFiguresSerializer()), required=False)
    judge = serializers.DictField(required=False, allow_null=True, help_text="People alone, the judge alone, and both.")
    kinds = serializers.DictField(required=False)
    ceilings = serializers.DictField(required=False)


class CeilingSerializer(Serializer):
    measure = serializers.ChoiceField(Ceiling.Measure.choices, read_only=True)
    rate = serializers.FloatField(help_text="A share, such as 0.05.")
    min_items = serializers.IntegerField(default=USUAL_MIN_ITEMS)


class GuardrailSettingsSerializer(Serializer):
    score = serializers.CharField(max_length=200, allow_blank=True, default="")
    threshold = serializers.FloatField(allow_null=True, default=None)
    block_cost = serializers.FloatField(allow_null=True, default=None)
    allow_cost = serializers.FloatField(allow_null=True, default=None)
    monthly_volume = serializers.IntegerField(allow_null=True, default=None)


class WebhookAddressSerializer(Serializer):
    url = serializers.CharField(allow_null=True)


class WebhookSerializer(Serializer):
    url = serializers.CharField()
    secret = serializers.CharField(read_only=True, help_text="Signs each message. It is shown only here.")


class FrozenReportSerializer(Serializer):
    id = serializers.IntegerField()
    kind = serializers.CharField()
    scope = serializers.CharField()
    sha256 = serializers.CharField(help_text="Of the HTML file.")
    created_by = serializers.CharField()
    created_at = serializers.DateTimeField()


class FrozenReportDetailSerializer(FrozenReportSerializer):
    report = ReportSerializer(source="data")

    def to_representation(self, instance: Any) -> dict[str, Any]:
        return {**FrozenReportSerializer(instance).data, "report": instance.data}


class AlertsQuery(Serializer):
    before = serializers.IntegerField(min_value=1, max_value=2**62, required=False, help_text="For older alerts.")


class AlertMessageSerializer(Serializer):
    channel = serializers.CharField(help_text="email or webhook")
    status = serializers.CharField(help_text="sent, waiting or given up")
    attempts = serializers.IntegerField()
    error = serializers.CharField(allow_blank=True, help_text="Why the last attempt failed.")


class NeverEventAlertSerializer(Serializer):
    id = serializers.IntegerField(source="alert.pk")
    kind = serializers.CharField(source="alert.option")
    reported_at = serializers.DateTimeField(source="alert.created_at")
    status = serializers.ChoiceField(["unconfirmed", "confirmed", "dismissed", "erased"])
    item = serializers.IntegerField(source="alert.item_id", help_text="The item's number.")
    messages = AlertMessageSerializer(source="alert.deliveries", many=True)


class SameClaimQuery(Serializer):
    claim = serializers.CharField(
        default="", allow_blank=True, help_text="By default, the words that a reviewer marked."
    )


class ClaimMatchSerializer(Serializer):
    number = serializers.IntegerField()
    id = serializers.CharField()
    time = serializers.DateTimeField(allow_null=True)
    model = serializers.CharField(allow_blank=True)
    is_test = serializers.BooleanField()
    text = serializers.CharField()


class SameClaimSerializer(Serializer):
    claim = serializers.CharField(allow_blank=True)
    suggestions = serializers.ListField(child=serializers.CharField())
    times_shown = serializers.IntegerField()
    conversations = serializers.IntegerField()
    test_items = serializers.IntegerField()
    first_seen = serializers.DateTimeField(allow_null=True)
    last_seen = serializers.DateTimeField(allow_null=True)
    other_items = serializers.IntegerField()
    matches = ClaimMatchSerializer(many=True)
    rewordings = ClaimMatchSerializer(many=True, help_text="Found by meaning, if that is on. They are in no count.")
