"""A round as the API and the command show it."""

from collections.abc import Sequence
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from labeling.items.schema import FiltersField
from labeling.models import Round, Stratum
from labeling.rounds.pace import forecast
from labeling.rounds.places import places_in_words, shortfalls
from labeling.rounds.plan import MAX_OVERLAP, MAX_SAMPLE, MAX_SEED
from labeling.rounds.queries import progress_of


class StratumSerializer(serializers.ModelSerializer[Stratum]):
    class Meta:
        model = Stratum
        fields = ["name", "population", "sample_size"]


class RoundProgressSerializer(serializers.Serializer[Any]):
    items = serializers.IntegerField()
    complete = serializers.IntegerField(help_text="Items that have all their ratings.")
    ratings = serializers.IntegerField()
    ratings_wanted = serializers.IntegerField()


class RoundSerializer(serializers.ModelSerializer[Round]):
    kind = serializers.CharField(help_text=", ".join(Round.Kind.values))
    state = serializers.CharField(help_text=", ".join(Round.State.values))
    selection = serializers.CharField(help_text=", ".join(Round.Selection.values))
    stratify_by = serializers.CharField(allow_blank=True)
    pick = serializers.CharField(allow_blank=True, help_text=", ".join(Round.Pick.values))
    rubric_version = serializers.IntegerField(source="version.number", allow_null=True)
    reviewers: serializers.Field[Any, Any, Any, Any] = serializers.SlugRelatedField(
        "username", many=True, read_only=True, help_text="Empty for every member who may review."
    )
    strata = StratumSerializer(many=True)
    kept_places = serializers.SerializerMethodField(help_text="What it keeps for groups, in words.")
    shortfalls = serializers.SerializerMethodField(help_text="Where a group has too few people for its places.")
    forecast = serializers.SerializerMethodField(help_text="Whether it will be done by `due_on` at the present pace.")
    progress = serializers.SerializerMethodField()

    class Meta:
        model = Round
        fields = [
            *("id", "name", "kind", "state", "rubric_version", "questions", "reviewers"),
            *("overlap", "overlap_share", "extra_reviewer", "selection", "filters", "only_new"),
            *("sample_size", "stratify_by", "stratify_score", "seed", "strata", "standing_share", "repeats_at"),
            "stratify_judge",
            *("pick", "is_picking", "second_share", "shows_precedents"),
            *("due_on", "forecast", "kept_places", "shortfalls", "progress", "job", "created_at"),
        ]

    def get_kept_places(self, round: Round) -> list[str]:
        return places_in_words(round)

    def get_shortfalls(self, round: Round) -> list[str]:
        return shortfalls(round) if self.context["progress"][round.pk].ratings_left else []

    def get_forecast(self, round: Round) -> dict[str, Any] | None:
        outlook = forecast(round, self.context["progress"][round.pk].ratings_left)
        return outlook._asdict() if outlook else None

    @extend_schema_field(RoundProgressSerializer)
    def get_progress(self, round: Round) -> dict[str, Any]:
        return dict(RoundProgressSerializer(self.context["progress"][round.pk]).data)


class NewRoundSerializer(serializers.Serializer[Any]):
    overlap = serializers.IntegerField(min_value=1, max_value=MAX_OVERLAP, help_text="K: reviewers per item.")
    mix = serializers.ListField(child=serializers.CharField(), required=False, help_text="A group for each kept place.")
    category_groups = serializers.DictField(child=serializers.CharField(), required=False, help_text="CATEGORY: GROUP.")
    due_on = serializers.DateField(required=False)
    name = serializers.CharField(max_length=200, required=False, allow_blank=True)
    filters = FiltersField(required=False)
    only_new = serializers.BooleanField(required=False, help_text="False admits items that are in other rounds.")
    sample_size = serializers.IntegerField(
        min_value=1, max_value=MAX_SAMPLE, required=False, allow_null=True, help_text="Of each stratum."
    )
    stratify_by = serializers.ChoiceField(Round.Strata.choices, required=False)
    stratify_score = serializers.CharField(max_length=200, required=False)
    stratify_judge = serializers.CharField(max_length=300, required=False, help_text="JUDGE:QUESTION")
    seed = serializers.IntegerField(min_value=0, max_value=MAX_SEED, required=False)
    reviewers = serializers.ListField(child=serializers.CharField(), required=False, help_text="User names.")
    questions = serializers.ListField(child=serializers.CharField(), required=False)
    overlap_share = serializers.FloatField(
        min_value=0, max_value=1, required=False, help_text="The share of items that get K reviewers. The rest get one."
    )
    pick = serializers.ChoiceField(
        Round.Pick.choices, required=False, help_text="Let the learner pick `sample_size` items, in batches."
    )
    second_share = serializers.FloatField(
        min_value=0, max_value=1, required=False, help_text="A further share that gets K, where the learner has doubts."
    )
    extra_reviewer = serializers.BooleanField(required=False, help_text="One more reviewer on a disagreement.")
    standing = serializers.BooleanField(required=False, help_text="Take in matching items as they arrive.")
    standing_share = serializers.FloatField(min_value=0, max_value=1, required=False)
    weekly = serializers.BooleanField(required=False, help_text="Draw the same sample of new items every week.")


class RoundChangeSerializer(serializers.Serializer[Any]):
    due_on = serializers.DateField(required=False)
    name = serializers.CharField(max_length=200, required=False)
    overlap = serializers.IntegerField(min_value=1, max_value=MAX_OVERLAP, required=False, help_text="Only downward.")
    reviewers = serializers.ListField(child=serializers.CharField(), required=False)
    weekly = serializers.BooleanField(required=False)


class ExpectedFigureSerializer(serializers.Serializer[Any]):
    measure = serializers.CharField()
    n = serializers.IntegerField(help_text="Items expected in its denominator.")
    margin = serializers.FloatField(allow_null=True, help_text="Half the 95% interval, from this round alone.")
    heldout_n = serializers.IntegerField()
    heldout_margin = serializers.FloatField(allow_null=True, help_text="The same, on the held-out items.")


class BudgetSplitSerializer(serializers.Serializer[Any]):
    picked = serializers.IntegerField(help_text="Items to pick on the training side.")
    sampled = serializers.IntegerField(help_text="Items to draw at random on the held-out side.")


class RoundEstimateSerializer(serializers.Serializer[Any]):
    matching = serializers.IntegerField()
    items = serializers.IntegerField()
    ratings = serializers.IntegerField()
    hours = serializers.FloatField()
    seconds_per_rating = serializers.FloatField()
    is_measured = serializers.BooleanField(help_text="False while the pace is an assumption.")
    proposed_sample = serializers.IntegerField(allow_null=True)
    heldout = serializers.IntegerField(help_text="How many of the items are held out; for a sample, expected.")
    proposed_split = BudgetSplitSerializer(allow_null=True)
    figures = ExpectedFigureSerializer(many=True)
    warnings = serializers.ListField(child=serializers.CharField())


def round_documents(rounds: Sequence[Round]) -> list[dict[str, Any]]:
    return list(RoundSerializer(rounds, many=True, context={"progress": progress_of(rounds)}).data)
