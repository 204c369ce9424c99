from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from workspace.accounts.actions import revoke_token
from workspace.accounts.tokens import feed_warning, token_reaching, tokens_reaching
from workspace.api.views import ProjectAPIView
from workspace.members import actions
from workspace.models import ApiToken, Membership, Role, User
from workspace.text import storable
from workspace.web.links import absolute_url
from workspace.web.pages import refuse_change_if_archived


class MemberSerializer(serializers.Serializer[Any]):
    username = serializers.CharField(source="user.username", read_only=True)
    name = serializers.CharField(source="user", read_only=True)
    role = serializers.ChoiceField(Role.choices)


class ListedMemberSerializer(MemberSerializer):
    feed_warning = serializers.SerializerMethodField(help_text="The live feed that removing them would end, if any.")

    def get_feed_warning(self, membership: Membership) -> str | None:
        return feed_warning(membership.project, membership.user) or None


class WarningSerializer(serializers.Serializer[Any]):
    warning = serializers.CharField(read_only=True, allow_null=True, help_text="The live feed that this has ended.")


class ChangedMemberSerializer(MemberSerializer, WarningSerializer):
    pass


class InvitationSerializer(serializers.Serializer[Any]):
    role = serializers.ChoiceField(Role.choices)
    note = serializers.CharField(max_length=150, required=False, allow_blank=True, help_text="Who it is for.")
    url = serializers.CharField(read_only=True, help_text="Works once, and is not shown again.")
    expires_at = serializers.DateTimeField(read_only=True)


class ProjectTokenSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    username = serializers.CharField(source="user.username")
    scope = serializers.CharField()
    all_projects = serializers.SerializerMethodField()
    active_at = serializers.DateTimeField(help_text="When it was made or last used, to the hour.")
    expires_at = serializers.DateTimeField(allow_null=True)

    def get_all_projects(self, token: ApiToken) -> bool:
        return token.project_id is None


class MembersView(ProjectAPIView):
    @extend_schema(operation_id="members_list", responses=ListedMemberSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """The project's members."""
        memberships = self.project.memberships.select_related("user").order_by("user__username")
        return Response(ListedMemberSerializer(memberships, many=True).data)


class MemberView(ProjectAPIView):
    when_archived = True

    @extend_schema(request=MemberSerializer, responses=ChangedMemberSerializer)
    def put(self, request: Request, slug: str, username: str) -> Response:
        """Changes a member's role."""
        refuse_change_if_archived(request.method, self.project)
        role, user = self.validated(MemberSerializer)["role"], self._user(username)
        warning = feed_warning(self.project, user, role)
        membership = actions.set_member(self.actor, self.project, user, role)
        return Response({**MemberSerializer(membership).data, "warning": warning or None})

    @extend_schema(responses={200: WarningSerializer, 204: None})
    def delete(self, request: Request, slug: str, username: str) -> Response:
        """Removes a member. Their ratings stay, and their tokens never reach the project again."""
        warning = feed_warning(self.project, user := self._user(username))
        actions.remove_member(self.actor, self.project, user)
        return Response({"warning": warning}) if warning else Response(status=204)

    def _user(self, username: str) -> User:
        return get_object_or_404(User, username=storable(username), memberships__project=self.project)


class InvitationsView(ProjectAPIView):
    @extend_schema(request=InvitationSerializer, responses={201: InvitationSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Makes a one-time link that joins its holder to the project."""
        data = self.validated(InvitationSerializer)
        invitation, secret = actions.invite(self.actor, self.project, data["role"], data.get("note", ""))
        url = absolute_url("join", secret, request=request)
        body = {"role": invitation.role, "note": invitation.label, "url": url, "expires_at": invitation.expires_at}
        return Response(body, status=201)


class ProjectTokensView(ProjectAPIView):
    @extend_schema(operation_id="tokens_list", responses=ProjectTokenSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """Every token that reaches the project."""
        return Response(ProjectTokenSerializer(tokens_reaching(self.project), many=True).data)


class ProjectTokenView(ProjectAPIView):
    when_archived = True

    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str, token_id: int) -> Response:
        """Revokes a token. One for all of its owner's projects goes on working in the others."""
        revoke_token(self.actor, token_reaching(self.project, token_id), self.project)
        return Response(status=204)
