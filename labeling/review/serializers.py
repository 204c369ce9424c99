from typing import Any

from rest_framework import serializers

from labeling.personal_data import KINDS
from labeling.review.submissions import MAX_HIGHLIGHTS, MAX_NOTE, MAX_REPLY


class WordsSerializer(serializers.Serializer[Any]):
    turn = serializers.IntegerField(min_value=0, help_text="The message's index, from 0.")
    start = serializers.IntegerField(min_value=0, help_text="In Unicode code points of the stored content.")
    end = serializers.IntegerField(min_value=1)


class NoteSerializer(serializers.Serializer[Any]):
    note = serializers.CharField(max_length=MAX_NOTE, allow_blank=True, default="")


class SubmissionSerializer(NoteSerializer):
    answers = serializers.DictField(help_text="Question key to option key, to a list of them (`multi`), or to text.")
    unsure = serializers.BooleanField(default=False)
    highlights = serializers.ListField(child=WordsSerializer(), max_length=MAX_HIGHLIGHTS, default=list)
    suggested_reply = serializers.CharField(
        max_length=MAX_REPLY, allow_blank=True, default="", help_text="For an adjudicator to approve."
    )
    withdraw_suggestion = serializers.BooleanField(default=False, help_text="In a correction: takes yours back.")


class SubmittedSerializer(serializers.Serializer[Any]):
    rating = serializers.IntegerField()
    surplus = serializers.BooleanField(help_text="Kept, but not counted. `detail` says why.")
    detail = serializers.CharField(allow_blank=True)
    feedback = serializers.DictField(
        required=False, help_text="In a practice round, by question: `final`, `matches` and `reason`."
    )


class NextRequestSerializer(serializers.Serializer[Any]):
    round = serializers.IntegerField(min_value=1, max_value=2**62, required=False, help_text="Keep to this round.")


class ClaimedItemSerializer(serializers.Serializer[Any]):
    id = serializers.CharField(help_text="Its id in the imported file.")
    number = serializers.IntegerField()
    messages = serializers.ListField(child=serializers.DictField())
    judged_turn = serializers.IntegerField()
    reply_order = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        help_text="Of a pair: show its `compared` replies in this order, as A and B.",
    )
    sources = serializers.ListField(child=serializers.DictField())
    content_warning = serializers.CharField(allow_null=True)
    appeal = serializers.DictField(allow_null=True)
    precedents = serializers.ListField(child=serializers.DictField(), help_text="Empty unless the round shows them.")
    signals = serializers.ListField(child=serializers.DictField(), help_text="Empty unless the project shows them.")


class ClaimSerializer(serializers.Serializer[Any]):
    claim = serializers.IntegerField()
    item = ClaimedItemSerializer()
    round = serializers.IntegerField()
    expires_at = serializers.DateTimeField()
    rubric_version = serializers.IntegerField(allow_null=True, help_text="Null in a trial.")
    questions = serializers.ListField(child=serializers.DictField(), help_text="Those to answer, as in the rubric.")
    rubric_changes = serializers.DictField(allow_null=True, help_text="What changed since your last rating.")


class RatingRequestSerializer(NextRequestSerializer):
    next = serializers.BooleanField(default=False, help_text="Claim your next item too, and return it as `next`.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "round" in attrs and not attrs["next"]:
            raise serializers.ValidationError({"round": "This chooses the next item, so it needs next=true."})
        return attrs


class RatedSerializer(SubmittedSerializer):
    next = ClaimSerializer(
        required=False,
        allow_null=True,
        help_text="With `?next=true`. Null if nothing is on offer. Absent if the queue was too busy: ask `next/`.",
    )


class OptOutsSerializer(serializers.Serializer[Any]):
    categories = serializers.ListField(child=serializers.CharField(max_length=200, trim_whitespace=False))


class MarkSerializer(WordsSerializer):
    kind = serializers.ChoiceField(list(KINDS.items()), default="name")


class MarkedSerializer(serializers.Serializer[Any]):
    mark = serializers.IntegerField()


class RevealedSerializer(serializers.Serializer[Any]):
    messages = serializers.ListField(child=serializers.DictField())


class WaitingSerializer(serializers.Serializer[Any]):
    """Unfinished items in your rounds, by what stands between them and you.

    While a round with gold items has work for you, they count too, and `rated_by_you` has all your ratings in it.
    """

    available = serializers.IntegerField()
    held_by_others = serializers.IntegerField()
    skipped = serializers.IntegerField()
    reported = serializers.IntegerField()
    opted_out = serializers.IntegerField()
    answers_seen = serializers.IntegerField()
    other_groups = serializers.IntegerField()
    paused = serializers.IntegerField()
    rated_by_you = serializers.IntegerField()
    is_partial = serializers.BooleanField(help_text="There were too many to count, so these are lower bounds.")


class RevisitedSerializer(serializers.Serializer[Any]):
    items = serializers.IntegerField()


class HistoryRequestSerializer(serializers.Serializer[Any]):
    before = serializers.IntegerField(min_value=1, max_value=2**62, required=False, help_text="A page's `next`.")
    differed = serializers.BooleanField(
        default=False, help_text="Only those that a decision went against, with it. This counts as seeing answers."
    )


class DifferenceSerializer(serializers.Serializer[Any]):
    question = serializers.CharField()
    yours = serializers.CharField(allow_blank=True)
    decided = serializers.CharField(allow_blank=True)
    reason = serializers.CharField(allow_blank=True)
    cause = serializers.CharField(allow_blank=True)


class OwnRatingSerializer(serializers.Serializer[Any]):
    claim = serializers.IntegerField(source="rating.claim_id")
    item = serializers.CharField(source="rating.item.source_id")
    round = serializers.IntegerField(source="rating.round_item.round_id")
    answers = serializers.DictField(source="values")
    note = serializers.CharField(source="rating.note", allow_blank=True)
    unsure = serializers.BooleanField(source="rating.unsure")
    surplus = serializers.BooleanField(source="is_surplus")
    rated_at = serializers.DateTimeField(source="rating.created_at")
    differences = DifferenceSerializer(many=True)


class OwnRatingsSerializer(serializers.Serializer[Any]):
    ratings = OwnRatingSerializer(source="entries", many=True)
    next = serializers.IntegerField(source="older_than", allow_null=True)
