from typing import Any, cast

from django.core.exceptions import PermissionDenied
from django.http import Http404
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.serializers import Serializer, ValidationError
from rest_framework.views import APIView

from workspace.access import Permission, get_project, require
from workspace.api.query import refuse_unknown_parameters
from workspace.models import ApiToken, Project, User
from workspace.text import storable
from workspace.web.pages import refuse_change_if_archived


def refuse_unknown_fields(bound: Serializer[Any]) -> None:
    """A misspelt name would otherwise lose a note, or widen an export or an erasure, without a word."""
    if isinstance(bound.initial_data, dict) and (unknown := bound.initial_data.keys() - bound.fields.keys()):
        known = ", ".join(name for name, field in bound.fields.items() if not field.read_only)
        raise ValidationError({storable(min(unknown)): f"There is no such field. The fields are: {known}."})


class TokenAPIView(APIView):
    """A route for a token's owner, within the token's scope."""

    allows_add_items_token = False
    when_archived = False

    @property
    def actor(self) -> User:
        return cast(User, self.request.user)

    @property
    def token(self) -> ApiToken:
        return cast(ApiToken, self.request.auth)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if self.token.scope == ApiToken.Scope.ADD_ITEMS and not self.allows_add_items_token:
            raise PermissionDenied("This token can only add items.")
        if self.token.scope == ApiToken.Scope.READ and request.method not in SAFE_METHODS:
            raise PermissionDenied("This token can only read.")
        refuse_unknown_parameters(self, request)

    def check_project(self, project: Project, permission: Permission) -> None:
        if self.token.project_id not in (None, project.pk):
            raise Http404("No such project.")
        if not self.token.is_open_to(project.pk):
            raise Http404("This token has been revoked in this project. Make a new one.")
        require(self.actor, permission, project)
        if not self.when_archived:
            refuse_change_if_archived(self.request.method, project)

    def validated(self, serializer: type[Serializer[Any]], data: object = None) -> dict[str, Any]:
        """The request's body, or the given data, checked by the serializer."""
        bound = serializer(data=self.request.data if data is None else data)
        if data is None:
            refuse_unknown_fields(bound)
        bound.is_valid(raise_exception=True)
        return dict(bound.validated_data)

    def validated_by(self, shared: Serializer[Any], data: object = None) -> dict[str, Any]:
        """`validated` for a busy route, by one instance for all requests: making its fields is the slow part."""
        given = self.request.data if data is None else data
        if isinstance(given, dict) and given.keys() <= shared.fields.keys():
            return dict(shared.run_validation(given))
        return self.validated(type(shared), data)


class ProjectAPIView(TokenAPIView):
    """A route under `projects/SLUG/`. Handlers find the project in `self.project`."""

    permission = Permission.MANAGE
    # For GET, where that differs.
    read_permission: Permission | None = None
    project: Project

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.project = get_project(self.actor, kwargs["slug"])
        reading = request.method in SAFE_METHODS
        self.check_project(self.project, self.read_permission or self.permission if reading else self.permission)
