"""Items and their history as the API and the commands show them."""

from collections.abc import Sequence
from typing import Any

from rest_framework import serializers

from labeling.conversation.privacy import screen_marks_by_item, shown_messages, shown_text
from labeling.helpers.blindness import disclose, on_offer, still_to_rate
from labeling.items.documents import item_documents
from labeling.items.history import broken_reports, read_history, shown_appeal
from labeling.models import Item
from labeling.personal_data import Mark
from workspace.access import Permission, can
from workspace.models import Project, User


class SaidSerializer(serializers.Serializer[Any]):
    question = serializers.CharField()
    value = serializers.JSONField(help_text="An option's key, a list of them, or text.")
    rubric_version = serializers.IntegerField(allow_null=True)


class GivenAnswerSerializer(SaidSerializer):
    id = serializers.IntegerField()
    standing = serializers.CharField(help_text="`counted`, or why it does not count toward agreement.")
    votes = serializers.BooleanField(help_text="Whether it has a say in the final label.")


class PastLabelSerializer(SaidSerializer):
    basis = serializers.CharField()
    decision = serializers.IntegerField(allow_null=True)
    at = serializers.DateTimeField()
    retired_at = serializers.DateTimeField(allow_null=True)


class PastRatingSerializer(serializers.Serializer[Any]):
    reviewer = serializers.CharField()
    round = serializers.IntegerField(source="round.pk")
    answers = GivenAnswerSerializer(many=True)
    note = serializers.CharField(allow_blank=True)
    unsure = serializers.BooleanField()
    highlights = serializers.JSONField()
    marked_words = serializers.ListField(child=serializers.CharField(allow_blank=True))
    superseded = serializers.BooleanField(source="is_superseded")
    at = serializers.DateTimeField()


class StepSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    by = serializers.CharField()
    text = serializers.CharField(allow_blank=True)
    at = serializers.DateTimeField()


class PastDecisionSerializer(StepSerializer):
    cause = serializers.CharField(allow_blank=True)


class PastReferralSerializer(StepSerializer):
    kind = serializers.CharField(help_text="sent_back or reopened")
    questions = serializers.ListField(child=serializers.CharField())


class PastReplySerializer(StepSerializer):
    approved = serializers.BooleanField()
    withdrawn = serializers.BooleanField(help_text="Its author replaced it or took it back.")


class ItemHistorySerializer(serializers.Serializer[Any]):
    ratings = PastRatingSerializer(many=True)
    labels = PastLabelSerializer(many=True)
    decisions = PastDecisionSerializer(many=True)
    referrals = PastReferralSerializer(many=True)
    corrected_replies = PastReplySerializer(many=True)


class ListedItemSerializer(serializers.Serializer[Any]):
    """Also holds every other key that `doubleread items` prints."""

    number = serializers.IntegerField()
    id = serializers.CharField(help_text="The id in the imported file.")
    model = serializers.CharField(allow_blank=True)
    category = serializers.CharField()
    side = serializers.CharField()
    state = serializers.CharField(help_text=", ".join(Item.State.values))
    messages = serializers.JSONField()
    broken = serializers.BooleanField(help_text="Set aside by a lead.")
    erased = serializers.BooleanField()
    could_still_rate = serializers.BooleanField()
    signals_hidden = serializers.BooleanField(
        help_text="The model, run, scores, guardrail verdict and metadata are left empty, as they are for a reviewer."
    )
    broken_reports = StepSerializer(many=True)
    final = serializers.JSONField(allow_null=True, help_text="Null unless asked for, or if you could still rate it.")


class FullItemSerializer(ListedItemSerializer):
    appeal = serializers.JSONField(allow_null=True, help_text="Its `message`, and when it came as `at`.")
    history = ItemHistorySerializer(allow_null=True, help_text="Null if you could still rate the item.")


def listed_items(viewer: User, project: Project, numbers: Sequence[int], *, with_labels: bool) -> list[dict[str, Any]]:
    """In the order given. Labels are shown, and disclosed, only where the viewer could not still rate."""
    chosen = Item.objects.filter(pk__in=numbers)
    items = list(chosen.select_related("text").order_by("pk"))
    documents = dict(zip((item.pk for item in items), item_documents(project, chosen), strict=True))
    blind = set(chosen.filter(still_to_rate(viewer, project)).values_list("pk", flat=True))
    unswayed = chosen.none() if project.show_machine_signals else chosen.filter(on_offer(viewer, project))
    without_signals = set(unswayed.values_list("pk", flat=True))
    if with_labels:
        disclose(viewer, project, chosen.exclude(pk__in=blind))
    messages, marks = shown_messages(project, items), screen_marks_by_item(project, items)
    reports = broken_reports(marks)
    for item in items:
        documents[item.pk] |= {
            "number": item.pk,
            "state": Item.State.IN_REVIEW if item.pk in blind else item.state,
            "messages": messages[item.pk],
            "sources": _masked(item.text.sources, marks[item.pk]),
            "metadata": _masked(item.metadata, marks[item.pk]),
            "broken": item.is_broken,
            "erased": item.erased_at is not None,
            "broken_reports": StepSerializer(reports[item.pk], many=True).data,
            "could_still_rate": item.pk in blind,
            "signals_hidden": False,
        }
        if item.pk in without_signals:
            _hide_signals(documents[item.pk])
        if item.pk in blind or not with_labels:
            documents[item.pk]["final"] = None
        if item.pk in blind:
            # Imported fields can hold a label from elsewhere.
            documents[item.pk]["metadata"] = {}
    return [documents[number] for number in numbers if number in documents]


def full_item(viewer: User, item: Item, *, is_adjudicating: bool = False) -> dict[str, Any]:
    project = item.project
    is_lead = can(viewer, Permission.MANAGE, project) and not is_adjudicating
    (document,) = listed_items(viewer, project, [item.pk], with_labels=True)
    document["appeal"] = shown_appeal(item)
    if not (is_lead or project.show_machine_signals):
        _hide_signals(document)
    if not is_lead:
        document["broken_reports"] = []
    if document["could_still_rate"]:
        return document | {"history": None}
    history = read_history(viewer, item, with_names=project.show_reviewer_names or is_lead)
    return document | {"history": ItemHistorySerializer(history).data}


def _hide_signals(document: dict[str, Any]) -> None:
    document.update(
        model="", run="", scores={}, metadata={}, blocked=None, guardrail_categories=[], signals_hidden=True
    )


def _masked(value: Any, marks: list[Mark] | None) -> Any:
    if marks is None:
        return value
    if isinstance(value, dict):
        return {key: _masked(inner, marks) for key, inner in value.items()}
    if isinstance(value, list):
        return [_masked(inner, marks) for inner in value]
    return shown_text(value, marks) if isinstance(value, str) else value
