"""Disputes as the API and the command show them."""

from typing import Any

from django.db.models import Exists, OuterRef
from rest_framework import serializers

from labeling.adjudication import queries
from labeling.adjudication.actions import MAX_REASON, MAX_REPLY
from labeling.helpers.blindness import still_to_rate
from labeling.items.fields import MAX_NUMBER
from labeling.items.serializers import FullItemSerializer, full_item
from labeling.models import Decision, Dispute, Item
from labeling.settlement.queries import COUNT_LIMIT
from workspace.models import Project, User


class DisputeSerializer(serializers.ModelSerializer[Dispute]):
    number = serializers.IntegerField(source="pk")
    id = serializers.CharField(source="item.source_id")
    category = serializers.CharField(source="item.category")
    reasons = serializers.DictField(child=serializers.CharField(), help_text="Why each question waits.")

    class Meta:
        model = Dispute
        fields = ["number", "id", "category", "reasons", "never_event", "spread", "claimed_until", "created_at"]


class BacklogSerializer(serializers.Serializer[Any]):
    waiting = serializers.IntegerField(help_text=f"Counted up to {COUNT_LIMIT}.")
    never_events = serializers.IntegerField()
    held_by_others = serializers.IntegerField()
    rated_by_you = serializers.IntegerField()
    disputes = DisputeSerializer(many=True, help_text="The head of the queue, less what you could still rate.")


class CaseSerializer(serializers.Serializer[Any]):
    item = FullItemSerializer()
    dispute = DisputeSerializer(allow_null=True)
    stamp = serializers.CharField(help_text="Send it back as `seen`.")


class NextCaseSerializer(serializers.Serializer[Any]):
    skip = serializers.ListField(
        child=serializers.IntegerField(min_value=0, max_value=MAX_NUMBER), max_length=500, default=list
    )


class NewDecisionSerializer(serializers.Serializer[Any]):
    answers = serializers.DictField(help_text="An option, or a list of them, for every disputed question.")
    reason = serializers.CharField(max_length=MAX_REASON, required=False, allow_blank=True)
    cause = serializers.ChoiceField(Decision.Cause.choices, required=False)
    corrected_reply = serializers.CharField(max_length=MAX_REPLY, required=False, trim_whitespace=False)
    overrule = serializers.BooleanField(required=False, help_text="Needed, with a reason, to replace a final label.")
    seen = serializers.CharField(required=False, help_text="The case's `stamp`. If the item has changed since: 409.")


class NewReferralSerializer(serializers.Serializer[Any]):
    questions = serializers.ListField(child=serializers.CharField(), required=False)
    seen = serializers.CharField(required=False, help_text="The case's `stamp`. If the item has changed since: 409.")
    reason = serializers.CharField(max_length=MAX_REASON, required=False, allow_blank=True)


class NewReplySerializer(serializers.Serializer[Any]):
    text = serializers.CharField(max_length=MAX_REPLY, trim_whitespace=False, default="")
    answer = serializers.IntegerField(
        min_value=1, max_value=MAX_NUMBER, default=None, help_text="Or the id of a reviewer's written answer."
    )


class ReplyApprovalSerializer(serializers.Serializer[Any]):
    approved = serializers.BooleanField()


def backlog_document(viewer: User, project: Project, limit: int = 100) -> dict[str, Any]:
    ratable = Item.objects.filter(still_to_rate(viewer, project), pk=OuterRef("pk"))
    head = queries.waiting(project).filter(~Exists(ratable)).select_related("item")[:limit]
    return dict(BacklogSerializer(vars(queries.backlog(viewer, project)) | {"disputes": head}).data)


def case_document(viewer: User, item: Item) -> dict[str, Any]:
    stamp, dispute = queries.stamp(item), Dispute.objects.filter(item=item).first()
    document = full_item(viewer, item, is_adjudicating=True)
    return {"item": document, "dispute": dispute and DisputeSerializer(dispute).data, "stamp": stamp}
