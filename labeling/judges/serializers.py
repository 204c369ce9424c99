from typing import Any

from rest_framework import serializers

from labeling.items.schema import FiltersField
from labeling.judges.actions import settings_of
from labeling.judges.queries import coverage_of
from labeling.judges.runs import USUAL_DRAFT_SIZE
from labeling.models import Endpoint, Judge


def endpoint_document(endpoint: Endpoint) -> dict[str, object]:
    plain = {"name": endpoint.name, "url": endpoint.url, "timeout": endpoint.timeout}
    return plain | {"key_env": endpoint.key_variable, "has_stored_key": bool(endpoint.sealed_key)}


def judge_document(judge: Judge) -> dict[str, Any]:
    plain = {"name": judge.name, "endpoint": judge.endpoint.name, "model": judge.model, "questions": judge.questions}
    return plain | settings_of(judge) | coverage_of(judge)


class EndpointKeySerializer(serializers.Serializer[Any]):
    key = serializers.CharField(write_only=True, default="", allow_blank=True, help_text="Stored encrypted.")
    key_env = serializers.CharField(default="", allow_blank=True, help_text="Or the variable that holds the key.")


class EndpointSerializer(EndpointKeySerializer):
    name = serializers.CharField()
    url = serializers.CharField(help_text="Up to its version, such as /v1.")
    timeout = serializers.FloatField(required=False, help_text="Seconds, for one answer.")
    has_stored_key = serializers.BooleanField(read_only=True)


class JudgeSettingsSerializer(serializers.Serializer[Any]):
    masks = serializers.BooleanField(required=False, help_text="Whether personal data is masked. True by default.")
    keeps_up = serializers.BooleanField(required=False, help_text="Whether it judges items as they arrive.")
    daily_tokens = serializers.IntegerField(required=False, allow_null=True, help_text="The cap on keeping up.")
    precedents = serializers.IntegerField(required=False)
    concurrency = serializers.IntegerField(required=False)
    answer_tokens = serializers.IntegerField(required=False)


class JudgeSerializer(JudgeSettingsSerializer):
    name = serializers.CharField()
    endpoint = serializers.CharField()
    model = serializers.CharField()
    questions = serializers.ListField(child=serializers.CharField(), default=list, help_text="By default, all.")
    answered = serializers.IntegerField(read_only=True)
    stale = serializers.IntegerField(read_only=True)
    no_answer = serializers.IntegerField(read_only=True)


class JudgesSerializer(serializers.Serializer[Any]):
    judges = JudgeSerializer(many=True)
    endpoints = serializers.ListField(child=serializers.CharField(), help_text="The names that a judge can use.")


class RemoveJudgeQuery(serializers.Serializer[Any]):
    with_labels = serializers.BooleanField(default=False)


class _StartSerializer(serializers.Serializer[Any]):
    max_tokens = serializers.IntegerField(default=None, allow_null=True)
    dry_run = serializers.BooleanField(default=False, help_text="Only estimate.")


class StartJudgeRunSerializer(_StartSerializer):
    filters = FiltersField(default=dict)
    limit = serializers.IntegerField(default=None, allow_null=True)
    retry = serializers.BooleanField(default=False, help_text="Ask again where it gave no usable answer.")


class TryDraftSerializer(_StartSerializer):
    size = serializers.IntegerField(default=USUAL_DRAFT_SIZE)
    category = serializers.CharField(default="", allow_blank=True)


class JudgePlanSerializer(serializers.Serializer[Any]):
    judge = serializers.CharField()
    endpoint = serializers.CharField()
    model = serializers.CharField()
    masked = serializers.BooleanField()
    items = serializers.IntegerField()
    estimated_tokens = serializers.IntegerField()


class JudgeRunSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    judge = serializers.CharField()
    kind = serializers.CharField(help_text="asked, keeping_up or draft")
    job = serializers.IntegerField(allow_null=True)
    state = serializers.CharField(help_text="Its job's.")
    error = serializers.CharField(allow_blank=True)
    rubric_version = serializers.IntegerField()
    items = serializers.IntegerField()
    answered = serializers.IntegerField()
    no_answer = serializers.IntegerField(help_text="Invalid, refused or cut off.")
    invalid = serializers.IntegerField()
    refused = serializers.IntegerField()
    cut_off = serializers.IntegerField()
    failed = serializers.IntegerField(help_text="The server gave no reply. The next run asks again.")
    tokens = serializers.IntegerField()
    max_tokens = serializers.IntegerField(allow_null=True)
    capped = serializers.BooleanField()
    created_at = serializers.DateTimeField()
    draft = serializers.DictField(required=False, help_text="Which answers the draft changed, once it has ended.")


class InstructionsSerializer(serializers.Serializer[Any]):
    rubric_version = serializers.IntegerField()
    text = serializers.CharField()


class MissesQuery(serializers.Serializer[Any]):
    judge = serializers.CharField(help_text="One that was run here, or imported.")
    question = serializers.CharField(default="")
    limit = serializers.IntegerField(default=50, min_value=1, max_value=1000)


class MissSerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField()
    id = serializers.CharField()
    text = serializers.CharField(allow_blank=True)
    question = serializers.CharField()
    judge = serializers.CharField(allow_blank=True, help_text="What it answered.")
    final = serializers.CharField(allow_blank=True)
    rationale = serializers.CharField(allow_blank=True)
    reason = serializers.CharField(allow_blank=True, help_text="The adjudicator's.")
