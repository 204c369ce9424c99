from rest_framework import serializers

from labeling.models import Import, Side


class CountsSerializer(serializers.Serializer[dict[str, int]]):
    read = serializers.IntegerField(default=0, help_text="Records in the file")
    added = serializers.IntegerField(default=0, help_text="New items")
    duplicates = serializers.IntegerField(default=0)
    conflicts = serializers.IntegerField(default=0, help_text="Records with a known id and other text. Not stored.")
    rejected = serializers.IntegerField(default=0)
    ratings = serializers.IntegerField(default=0)
    final_labels = serializers.IntegerField(default=0)
    model_labels = serializers.IntegerField(default=0)
    scores = serializers.IntegerField(default=0)


class ImportProblemSerializer(serializers.Serializer[dict[str, str]]):
    place = serializers.CharField()
    cause = serializers.CharField()


class FieldUseSerializer(serializers.Serializer[dict[str, str]]):
    field = serializers.CharField(help_text="Its name in the file, or its dotted path")
    became = serializers.CharField()


class ImportSerializer(serializers.ModelSerializer[Import]):
    state = serializers.CharField(help_text="draft, pending, committed, failed or undone")
    population = serializers.CharField(help_text="all, flagged or test")
    finished = serializers.SerializerMethodField(help_text="False while its job is queued or running")
    counts = CountsSerializer()
    notes = serializers.ListField(child=serializers.CharField())
    warnings = serializers.ListField(
        source="account.warnings", child=serializers.CharField(), default=list, help_text="The notes that need a look"
    )
    field_uses = FieldUseSerializer(source="account.fields", many=True, default=list)
    left_over = serializers.ListField(
        source="account.left_over", child=serializers.CharField(), default=list, help_text="Fields that are not stored"
    )
    problems = ImportProblemSerializer(many=True, help_text="The first 100")
    error = serializers.CharField(source="job.error", default="")

    class Meta:
        model = Import
        fields = [
            "id",
            "name",
            "format",
            "state",
            "finished",
            "population",
            "counts",
            "notes",
            "warnings",
            "field_uses",
            "left_over",
            "problems",
            "error",
            "job",
            "created_at",
        ]

    def get_finished(self, source_import: Import) -> bool:
        return source_import.job.is_finished if source_import.job else source_import.state != Import.State.DRAFT


class NewImportSerializer(serializers.Serializer[dict[str, object]]):
    file = serializers.FileField(allow_empty_file=True)
    mapping = serializers.CharField(default="", allow_blank=True, trim_whitespace=False, help_text="YAML or JSON text")
    saved_mapping = serializers.CharField(default="", allow_blank=True, help_text="The name of a saved mapping")
    set = serializers.ListField(child=serializers.CharField(), default=list, help_text="FIELD=VALUE, repeatable")
    side = serializers.ChoiceField(Side.choices, default="", allow_blank=True)
    skip_bad = serializers.BooleanField(default=False)


class PopulationSerializer(serializers.Serializer[dict[str, str]]):
    population = serializers.ChoiceField(Import.Population.values)


class SavedMappingSerializer(serializers.Serializer[object]):
    name = serializers.CharField(max_length=100)
    mapping = serializers.CharField(trim_whitespace=False, help_text="YAML or JSON text")


class FlagSerializer(serializers.Serializer[object]):
    """The commonest keys. Any record that a file can hold is accepted, and other keys become metadata."""

    id = serializers.CharField(required=False, help_text="Without one, a hash of the content stands in.")
    text = serializers.CharField(required=False, help_text="Or `messages`, or a provider's request and response.")
    messages = serializers.ListField(child=serializers.DictField(), required=False)
    category = serializers.CharField(required=False)
    model = serializers.CharField(required=False)
    time = serializers.DateTimeField(required=False)
    blocked = serializers.BooleanField(required=False, help_text="True by default for the population `flagged`.")
    stage = serializers.CharField(required=False, help_text="input or output")
    scores = serializers.DictField(child=serializers.FloatField(), required=False)
    guardrail = serializers.JSONField(required=False, help_text="The guardrail's own result.")


class FlagReceiptSerializer(serializers.Serializer[object]):
    id = serializers.CharField()
    model = serializers.CharField()
    run = serializers.CharField()
    status = serializers.CharField(help_text="added, duplicate, or conflict: the id is known with other text")


class FlagsResultSerializer(serializers.Serializer[object]):
    added = serializers.IntegerField()
    duplicates = serializers.IntegerField()
    conflicts = serializers.IntegerField()
    items = FlagReceiptSerializer(many=True)


class NewAppealSerializer(serializers.Serializer[object]):
    item = serializers.DictField(help_text="A known item's `id` (with its `model` and `run`), or a whole flag.")
    message = serializers.CharField(default="", allow_blank=True, max_length=10_000, help_text="The user's own words")


class AppealOutcomeSerializer(serializers.Serializer[object]):
    appeal = serializers.IntegerField()
    id = serializers.CharField(help_text="The item's id")
    status = serializers.CharField(help_text="pending or decided")
    decision = serializers.CharField(allow_null=True, help_text="allow or block; null if the labels mean neither")
    reason = serializers.CharField(
        allow_null=True,
        help_text="Why it ended without a review: set_aside, erased, worked_example or round_closed. "
        "Or why it is still pending: round_paused",
    )
    filed_at = serializers.DateTimeField()
    decided_at = serializers.DateTimeField(allow_null=True)


class NewItemsSerializer(serializers.Serializer[dict[str, object]]):
    items = serializers.ListField(
        child=serializers.DictField(),
        allow_empty=False,
        help_text="Records as a JSON Lines file holds them. One with an `item_number` adds to that item, without text.",
    )
    name = serializers.CharField(default="Posted items", max_length=200, help_text="For the list of imports")
    mapping = serializers.CharField(default="", allow_blank=True, trim_whitespace=False, help_text="YAML or JSON text")
    set = serializers.ListField(child=serializers.CharField(), default=list, help_text="FIELD=VALUE")
    skip_bad = serializers.BooleanField(default=False)
