from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.groups import actions
from labeling.groups.figures import group_figures
from labeling.groups.queries import group_document, groups_of, members_named
from labeling.helpers.groups import group_named
from workspace.access import Permission
from workspace.api.views import ProjectAPIView


class NewGroupSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    members = serializers.ListField(child=serializers.CharField(), help_text="Usernames, or names from imported files.")


class GroupSerializer(NewGroupSerializer):
    decides = serializers.ListField(child=serializers.CharField(), help_text="Questions.")


class GroupNameSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()


class DecidingGroupSerializer(serializers.Serializer[Any]):
    question = serializers.CharField()
    group = serializers.CharField(allow_null=True, help_text="Null lets everyone's answers count alike.")


class TwoGroupsSerializer(serializers.Serializer[Any]):
    first = serializers.CharField()
    second = serializers.CharField()


class GroupFiguresSerializer(TwoGroupsSerializer):
    questions = serializers.DictField(help_text="By question: `groups`, `between`, and the same `by` category.")


class GroupsView(ProjectAPIView):
    @extend_schema(responses=GroupSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """The groups of reviewers."""
        return Response([group_document(group) for group in groups_of(self.project)])

    @extend_schema(request=NewGroupSerializer, responses=GroupSerializer)
    def put(self, request: Request, slug: str) -> Response:
        """Creates a group, or replaces its members."""
        body = self.validated(NewGroupSerializer)
        members = members_named(self.project, body["members"])
        return Response(group_document(actions.set_group(self.actor, self.project, body["name"], members)))

    @extend_schema(parameters=[GroupNameSerializer], responses={204: None})
    def delete(self, request: Request, slug: str) -> Response:
        """Removes a group. Its members and their ratings stay."""
        name = self.validated(GroupNameSerializer, request.query_params)["name"]
        actions.remove_group(self.actor, group_named(self.project, name))
        return Response(status=204)


class DecidingGroupView(ProjectAPIView):
    @extend_schema(request=DecidingGroupSerializer, responses={204: None})
    def put(self, request: Request, slug: str) -> Response:
        """Says whose answer decides a question. A job then settles the items again."""
        body = self.validated(DecidingGroupSerializer)
        group = None if body["group"] is None else group_named(self.project, body["group"])
        actions.set_deciding_group(self.actor, self.project, body["question"], group)
        return Response(status=204)


class GroupAgreementView(ProjectAPIView):
    permission = Permission.SEE_FIGURES

    @extend_schema(parameters=[TwoGroupsSerializer], responses=GroupFiguresSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """Agreement within each of two groups, and between them."""
        return Response(
            asdict(group_figures(self.project, **self.validated(TwoGroupsSerializer, request.query_params)))
        )
