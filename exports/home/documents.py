"""The status as the API and `--json` give it."""

from typing import Any

from rest_framework import serializers

from exports.home.queries import Status, next_steps
from workspace.jobs.owed import owed_in_words, owed_jobs
from workspace.models import Project


class StatusCategorySerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    states = serializers.DictField(child=serializers.IntegerField())
    question = serializers.CharField(source="question.key", allow_null=True, help_text="Where agreement is worst.")
    verdict = serializers.CharField(source="cell.verdict", allow_null=True)


class NextStepSerializer(serializers.Serializer[Any]):
    key = serializers.CharField()
    title = serializers.CharField()


class OwedChangeSerializer(serializers.Serializer[Any]):
    job = serializers.IntegerField()
    message = serializers.CharField()


class StatusSerializer(serializers.Serializer[Any]):
    rubric_version = serializers.IntegerField()
    items = serializers.IntegerField()
    states = serializers.DictField(child=serializers.IntegerField(), help_text="Items by where they stand.")
    open_rounds = serializers.IntegerField()
    possible_never_events = serializers.IntegerField()
    exports = serializers.IntegerField()
    categories = StatusCategorySerializer(many=True)
    next = NextStepSerializer(many=True)
    owed = OwedChangeSerializer(many=True, help_text="Stored changes that are not yet carried through.")


def status_document(project: Project, status: Status) -> dict[str, Any]:
    extra = {"items": status.total, "possible_never_events": status.never_events, "next": next_steps(project, status)}
    owed = [{"job": job.pk, "message": owed_in_words(job)} for job in owed_jobs(project)]
    return dict(StatusSerializer(vars(status) | extra | {"owed": owed}).data)
