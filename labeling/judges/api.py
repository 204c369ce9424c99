from typing import Any

from django.core.exceptions import PermissionDenied
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.judges import serializers as shapes
from labeling.judges.actions import add_judge, change_judge, remove_judge
from labeling.judges.drafts import draft_changes
from labeling.judges.endpoints import add_endpoint, endpoint_named, remove_endpoint, replace_key
from labeling.judges.misses import list_misses
from labeling.judges.prompts import instructions_of, policy_of
from labeling.judges.queries import judges_of, run_document, runs_of
from labeling.judges.runs import Plan, plan_draft, plan_run, start_run
from labeling.judges.serializers import endpoint_document, judge_document
from labeling.models import Endpoint, Judge, JudgeRun
from rubrics.queries import current_version
from workspace.access import Permission, require_administrator
from workspace.api.views import ProjectAPIView, TokenAPIView

RUNS_LISTED = 50
STARTED = {200: shapes.JudgePlanSerializer, 202: shapes.JudgeRunSerializer}


class _InstallView(TokenAPIView):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        require_administrator(self.actor)
        if self.token.project_id:
            raise PermissionDenied("This token is for one project, and endpoints belong to the whole install.")


class EndpointsView(_InstallView):
    @extend_schema(responses=shapes.EndpointSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The servers that judges can be run on, without their keys."""
        return Response([endpoint_document(endpoint) for endpoint in Endpoint.objects.order_by("name")])

    @extend_schema(request=shapes.EndpointSerializer, responses={201: shapes.EndpointSerializer})
    def post(self, request: Request) -> Response:
        """Adds a server that any lead may send transcripts to."""
        body = self.validated(shapes.EndpointSerializer)
        variable = body.pop("key_env")
        return Response(endpoint_document(add_endpoint(self.actor, key_variable=variable, **body)), status=201)


class EndpointView(_InstallView):
    @extend_schema(request=shapes.EndpointKeySerializer, responses=shapes.EndpointSerializer)
    def put(self, request: Request, endpoint_name: str) -> Response:
        """Replaces its key."""
        endpoint, body = get_object_or_404(Endpoint, name=endpoint_name), self.validated(shapes.EndpointKeySerializer)
        replace_key(self.actor, endpoint, key=body["key"], key_variable=body["key_env"])
        return Response(endpoint_document(endpoint))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, endpoint_name: str) -> Response:
        """Removes an endpoint that no judge uses."""
        remove_endpoint(self.actor, get_object_or_404(Endpoint, name=endpoint_name))
        return Response(status=204)


class JudgesView(ProjectAPIView):
    @extend_schema(operation_id="projects_judges_list", responses=shapes.JudgesSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """The judges that are run here."""
        endpoints = list(Endpoint.objects.order_by("name").values_list("name", flat=True))
        return Response({"judges": [*map(judge_document, judges_of(self.project))], "endpoints": endpoints})

    @extend_schema(request=shapes.JudgeSerializer, responses={201: shapes.JudgeSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Adds a judge. Nothing is sent until it is run, or told to keep up."""
        body = self.validated(shapes.JudgeSerializer)
        name, endpoint, model, questions = (body.pop(key) for key in ("name", "endpoint", "model", "questions"))
        judge = add_judge(self.actor, self.project, name, endpoint_named(endpoint), model, questions, body)
        return Response(judge_document(judge), status=201)


class _JudgeView(ProjectAPIView):
    @property
    def judge(self) -> Judge:
        return get_object_or_404(judges_of(self.project), name=self.kwargs["judge_name"])

    def start(self, plan: Plan, body: dict[str, Any]) -> Response:
        if body["dry_run"]:
            return Response(plan.to_json())
        return Response(run_document(start_run(self.actor, plan, body["max_tokens"])), status=202)


class JudgeView(_JudgeView):
    @extend_schema(responses=shapes.JudgeSerializer)
    def get(self, request: Request, slug: str, judge_name: str) -> Response:
        """A judge's settings, and how many items it has answered."""
        return Response(judge_document(self.judge))

    @extend_schema(request=shapes.JudgeSettingsSerializer, responses=shapes.JudgeSerializer)
    def patch(self, request: Request, slug: str, judge_name: str) -> Response:
        """Changes the settings that are given."""
        change_judge(self.actor, self.judge, self.validated(shapes.JudgeSettingsSerializer))
        return Response(judge_document(self.judge))

    @extend_schema(parameters=[shapes.RemoveJudgeQuery], responses={204: None})
    def delete(self, request: Request, slug: str, judge_name: str) -> Response:
        """Removes a judge. Its labels stay, unless asked otherwise."""
        remove_judge(self.actor, self.judge, **self.validated(shapes.RemoveJudgeQuery, request.query_params))
        return Response(status=204)


class RunsView(_JudgeView):
    @extend_schema(responses=shapes.JudgeRunSerializer(many=True))
    def get(self, request: Request, slug: str, judge_name: str) -> Response:
        """Its latest runs, newest first."""
        return Response([run_document(run) for run in runs_of(self.judge)[:RUNS_LISTED]])

    @extend_schema(request=shapes.StartJudgeRunSerializer, responses=STARTED)
    def post(self, request: Request, slug: str, judge_name: str) -> Response:
        """Sends the matching items that it has not replied to, or whose answers are stale."""
        body = self.validated(shapes.StartJudgeRunSerializer)
        plan = plan_run(self.actor, self.judge, body["filters"], limit=body["limit"], retry=body["retry"])
        return self.start(plan, body)


class TryDraftView(_JudgeView):
    @extend_schema(request=shapes.TryDraftSerializer, responses=STARTED)
    def post(self, request: Request, slug: str, judge_name: str) -> Response:
        """Asks about settled items under the draft rubric. It stores no label, and clears no verdict."""
        body = self.validated(shapes.TryDraftSerializer)
        return self.start(plan_draft(self.actor, self.judge, size=body["size"], category=body["category"]), body)


class RunView(_JudgeView):
    @extend_schema(responses=shapes.JudgeRunSerializer)
    def get(self, request: Request, slug: str, judge_name: str, run_id: int) -> Response:
        """One run. Whoever reads what a draft changed gives up rating those items."""
        run = get_object_or_404(runs_of(self.judge), pk=run_id)
        has_result = run.kind == JudgeRun.Kind.DRAFT and (not run.job or run.job.is_finished)
        return Response(run_document(run) | ({"draft": draft_changes(self.actor, run)} if has_result else {}))


class PromptView(_JudgeView):
    @extend_schema(responses=shapes.InstructionsSerializer)
    def get(self, request: Request, slug: str, judge_name: str) -> Response:
        """The system prompt that it is sent with each item."""
        version = current_version(self.project)
        return Response({"rubric_version": version.number, "text": instructions_of(self.judge, version.rubric)})


class PolicyView(ProjectAPIView):
    @extend_schema(responses=shapes.InstructionsSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """The rubric as a policy, for an assistant's or a guardrail's own prompt."""
        version = current_version(self.project)
        return Response({"rubric_version": version.number, "text": policy_of(self.project, version.rubric)})


class MissesView(ProjectAPIView):
    permission = Permission.ADJUDICATE

    @extend_schema(parameters=[shapes.MissesQuery], responses=shapes.MissSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """Where a judge differs from the final label. The reader gives up rating these items."""
        query = self.validated(shapes.MissesQuery, request.query_params)
        return Response(list_misses(self.actor, self.project, **query))
