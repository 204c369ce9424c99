from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.discussion import access, meetings, proposals, queries, threads
from labeling.discussion.minutes import meeting_document
from labeling.items.fields import MAX_NUMBER
from labeling.models import Item, Meeting, MeetingCase, Thread
from workspace.access import Permission
from workspace.api.views import ProjectAPIView

Shape = serializers.Serializer[Any]


def _id(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=MAX_NUMBER, **options)


class ListedThreadSerializer(Shape):
    number = serializers.IntegerField(help_text="The item's.")
    category = serializers.CharField()
    outcome = serializers.CharField(allow_blank=True, help_text="Empty while it is open.")
    erased = serializers.BooleanField(help_text="If so, it takes no more posts.")
    post_count = serializers.IntegerField()
    mentions_you = serializers.BooleanField()
    active_at = serializers.DateTimeField()


class PostSerializer(Shape):
    id = serializers.IntegerField()
    by = serializers.CharField()
    text = serializers.CharField(allow_blank=True)
    mentions = serializers.ListField(child=serializers.CharField())
    outcome = serializers.CharField(allow_blank=True)
    at = serializers.DateTimeField()


class ThreadSerializer(Shape):
    why_hidden = serializers.CharField(allow_blank=True, help_text="If so, POST to `disclose/` to read it.")
    posts = PostSerializer(many=True, allow_null=True)


class NewPostSerializer(Shape):
    text = serializers.CharField(help_text="@username calls someone to the thread.")


class ThreadEndSerializer(Shape):
    outcome = serializers.CharField(help_text=", ".join(Thread.Outcome.values))
    text = serializers.CharField(default="", allow_blank=True)
    last_post = _id(required=False, help_text="The newest post that you have read.")


class RubricProposalSerializer(Shape):
    id = serializers.IntegerField()
    text = serializers.CharField()
    by = serializers.CharField()
    at = serializers.DateTimeField()
    items = serializers.ListField(child=serializers.IntegerField())


class NewMeetingSerializer(Shape):
    name = serializers.CharField(default="", allow_blank=True, max_length=200)
    numbers = serializers.ListField(child=_id(), default=list, help_text="The items. By default, the most disputed.")
    size = serializers.IntegerField(default=10)


class MeetingStepSerializer(Shape):
    step = serializers.ChoiceField(["join", "answer", "reveal", "record", "end"])
    case = _id(default=0, help_text="The `id` of the current case.")
    answers = serializers.DictField(default=dict, help_text="For `answer`, or to `record` a decision.")
    outcome = serializers.CharField(default="", allow_blank=True, help_text=", ".join(MeetingCase.Outcome.values))
    note = serializers.CharField(default="", allow_blank=True)


class ListedMeetingSerializer(serializers.ModelSerializer[Meeting]):
    class Meta:
        model = Meeting
        fields = ["id", "name", "created_at", "ended_at"]


class MeetingSerializer(Shape):
    id = serializers.IntegerField()
    name = serializers.CharField()
    is_over = serializers.BooleanField()
    has_joined = serializers.BooleanField()
    people = serializers.ListField(child=serializers.CharField())
    cases = serializers.IntegerField()
    position = serializers.IntegerField(allow_null=True)
    case = serializers.DictField(allow_null=True, help_text="Once revealed, with everyone's answers.")
    summary = serializers.ListField(
        child=serializers.DictField(), help_text="Once it is over, each case that was reached."
    )


class _ReviewersView(ProjectAPIView):
    permission = Permission.REVIEW

    def item(self, number: int) -> Item:
        return access.item_or_404(self.actor, self.project, number)

    def thread(self, number: int, status: int = 200) -> Response:
        why = queries.why_hidden(self.actor, item := self.item(number))
        return Response(
            {"why_hidden": why, "posts": None if why else queries.read_posts(self.actor, item)}, status=status
        )


class ThreadsView(_ReviewersView):
    @extend_schema(responses=ListedThreadSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """The threads that you may read, open ones first."""
        return Response(queries.threads_for(self.actor, self.project))


class ThreadView(_ReviewersView):
    @extend_schema(responses=ThreadSerializer)
    def get(self, request: Request, slug: str, number: int) -> Response:
        """An item's thread."""
        return self.thread(number)

    @extend_schema(request=NewPostSerializer, responses={201: ThreadSerializer})
    def post(self, request: Request, slug: str, number: int) -> Response:
        """Writes in the thread, or asks for one. You learn nothing by it."""
        threads.write_post(self.actor, self.item(number), self.validated(NewPostSerializer)["text"])
        return self.thread(number, 201)


class DiscloseThreadView(_ReviewersView):
    @extend_schema(request=None, responses=ThreadSerializer)
    def post(self, request: Request, slug: str, number: int) -> Response:
        """Gives up rating the item, and shows its thread."""
        access.give_up_rating(self.actor, self.item(number))
        return self.thread(number)


class EndThreadView(_ReviewersView):
    permission = Permission.ADJUDICATE

    @extend_schema(request=ThreadEndSerializer, responses=ThreadSerializer)
    def post(self, request: Request, slug: str, number: int) -> Response:
        """Ends the thread."""
        threads.end_thread(self.actor, self.item(number), **self.validated(ThreadEndSerializer))
        return self.thread(number)


class ProposalsView(ProjectAPIView):
    @extend_schema(responses=RubricProposalSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """The rubric changes that wait in the editor."""
        return Response(proposals.waiting_proposals(self.actor, self.project))


class ProposalView(ProjectAPIView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str, proposal_id: int) -> Response:
        """Marks it as dealt with."""
        proposals.deal_with(self.actor, get_object_or_404(self.project.proposals, pk=proposal_id))
        return Response(status=204)


class MeetingsView(ProjectAPIView):
    @extend_schema(operation_id="meetings_list", responses=ListedMeetingSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """The meetings, newest first."""
        return Response(ListedMeetingSerializer(self.project.meetings.order_by("-pk"), many=True).data)

    @extend_schema(operation_id="meetings_start", request=NewMeetingSerializer, responses={201: MeetingSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Starts a calibration meeting."""
        meeting = meetings.start_meeting(self.actor, self.project, **self.validated(NewMeetingSerializer))
        return Response(meeting_document(self.actor, meeting), status=201)


class MeetingView(_ReviewersView):
    @extend_schema(responses=MeetingSerializer)
    def get(self, request: Request, slug: str, meeting_id: int) -> Response:
        """Where the meeting stands, or its summary."""
        return Response(meeting_document(self.actor, get_object_or_404(self.project.meetings, pk=meeting_id)))

    @extend_schema(request=MeetingStepSerializer, responses=MeetingSerializer)
    def post(self, request: Request, slug: str, meeting_id: int) -> Response:
        """Takes a step. Revealing, recording and ending are a lead's."""
        meeting, body = get_object_or_404(self.project.meetings, pk=meeting_id), self.validated(MeetingStepSerializer)
        match body["step"]:
            case "join":
                meetings.join(self.actor, meeting)
            case "answer":
                meetings.answer(self.actor, meeting, body["case"], body["answers"])
            case "reveal":
                meetings.reveal(self.actor, meeting, body["case"])
            case "record":
                meetings.record_outcome(
                    self.actor, meeting, body["case"], body["outcome"], body["note"], body["answers"]
                )
            case _:
                meetings.end_meeting(self.actor, meeting)
        return self.get(request, slug, meeting_id)
