from typing import Any

from django.core.exceptions import PermissionDenied
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.projects.actions import create_project, update_settings
from labeling.projects.removal import remove_project
from rubrics.queries import built_in_rubric, read_rubric
from workspace.access import Permission, projects_of
from workspace.api.views import ProjectAPIView, TokenAPIView, refuse_unknown_fields
from workspace.models import Project
from workspace.projects.actions import SETTINGS
from workspace.web.pages import refuse_change_if_archived


class ProjectSerializer(serializers.ModelSerializer[Project]):
    blurred_categories = serializers.ListField(child=serializers.CharField(), required=False)

    class Meta:
        model = Project
        read_only_fields = ["slug", "purpose", "is_demo", "archived_at"]
        fields = [*read_only_fields, *SETTINGS]


class NewProjectSerializer(serializers.Serializer[Any]):
    slug = serializers.SlugField(max_length=50)
    name = serializers.CharField(max_length=150, required=False, default="")
    purpose = serializers.ChoiceField(Project.Purpose.choices, default=Project.Purpose.BOTH)
    rubric = serializers.CharField(trim_whitespace=False, help_text="A built-in rubric's name, or YAML or JSON text.")


class ProjectsView(TokenAPIView):
    @extend_schema(operation_id="projects_list", responses=ProjectSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The projects that this token can see."""
        projects = projects_of(self.actor).exclude(pk__in=self.token.closed_projects).order_by("slug")
        if self.token.project_id:
            projects = projects.filter(pk=self.token.project_id)
        return Response(ProjectSerializer(projects, many=True).data)

    @extend_schema(request=NewProjectSerializer, responses={201: ProjectSerializer})
    def post(self, request: Request) -> Response:
        """Creates a project, with its creator as lead, and publishes the rubric as version 1."""
        if self.token.project_id:
            raise PermissionDenied("This token is limited to one project. Make one for all your projects.")
        data = self.validated(NewProjectSerializer)
        source = data.pop("rubric")
        rubric = read_rubric(source) if ":" in source else built_in_rubric(source)
        return Response(ProjectSerializer(create_project(self.actor, rubric=rubric, **data)).data, status=201)


class ProjectView(ProjectAPIView):
    read_permission = Permission.VIEW
    when_archived = True

    @extend_schema(operation_id="project_retrieve", responses=ProjectSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """A project and its settings."""
        return Response(ProjectSerializer(self.project).data)

    @extend_schema(operation_id="project_update", request=ProjectSerializer, responses=ProjectSerializer)
    def patch(self, request: Request, slug: str) -> Response:
        """Changes the settings that are given."""
        refuse_change_if_archived(request.method, self.project)
        serializer = ProjectSerializer(self.project, data=request.data, partial=True)
        refuse_unknown_fields(serializer)
        serializer.is_valid(raise_exception=True)
        update_settings(self.actor, self.project, serializer.validated_data)
        return Response(ProjectSerializer(self.project).data)

    @extend_schema(operation_id="project_remove", responses={204: None})
    def delete(self, request: Request, slug: str) -> Response:
        """Removes a project that has no items. Any other answers 409."""
        remove_project(self.actor, self.project)
        return Response(status=204)
