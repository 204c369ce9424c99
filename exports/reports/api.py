from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from exports.models import Ceiling
from exports.reports import serializers as shapes
from exports.reports.actions import describe_guardrail, freeze_report, remove_ceiling, set_ceiling
from exports.reports.alerts.actions import remove_webhook, set_webhook, webhook_address
from exports.reports.alerts.queries import recent_alerts
from exports.reports.never_events.tracing import trace_claim
from exports.reports.options import parse_options
from exports.reports.queries import frozen_copies, get_report, guardrail_settings
from exports.reports.rendering import download, file_stem, report_file
from labeling.helpers.blindness import disclose
from labeling.models import Item
from workspace.access import Permission, can
from workspace.api.views import ProjectAPIView

FILES = {(200, "text/csv"): str, (200, "text/html"): str}
MEASURE = OpenApiParameter("measure", str, "path", enum=Ceiling.Measure.values)


class FiguresView(ProjectAPIView):
    read_permission = Permission.SEE_FIGURES

    def reveal(self, item_ids: list[int]) -> None:
        if item_ids and can(self.actor, Permission.REVIEW, self.project):
            disclose(self.actor, self.project, Item.objects.filter(pk__in=item_ids))


class FileView(FiguresView):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """The address says which format, whatever the Accept header does."""
        return super().perform_content_negotiation(request, force=True)


class ReportView(FiguresView):
    @extend_schema(operation_id="report", parameters=[shapes.KIND, *shapes.OPTIONS], responses=shapes.ReportSerializer)
    def get(self, request: Request, slug: str, kind: str) -> Response:
        """A safety report, from the final labels as they stand."""
        document = get_report(self.actor, self.project, kind, parse_options(request.query_params)).value
        self.reveal(list(document.named_items))
        return Response(document.data)


class ReportFileView(FileView):
    @extend_schema(
        operation_id="report_file", parameters=[shapes.KIND, shapes.EXTENSION, *shapes.OPTIONS], responses=FILES
    )
    def get(self, request: Request, slug: str, kind: str, extension: str) -> HttpResponse:
        """The report as a CSV, or as one printable HTML file."""
        dated = get_report(self.actor, self.project, kind, parse_options(request.query_params))
        text = report_file(self.actor, self.project, dated.value, dated.computed_at, extension)
        return download(text, file_stem(self.project, kind, dated.computed_at), extension)


class FreezeView(ProjectAPIView):
    @extend_schema(
        request=None, parameters=[shapes.KIND, *shapes.OPTIONS], responses={201: shapes.FrozenReportSerializer}
    )
    def post(self, request: Request, slug: str, kind: str) -> Response:
        """Keeps a dated copy of the report, without transcript text."""
        frozen = freeze_report(self.actor, self.project, kind, parse_options(request.query_params))
        return Response(shapes.FrozenReportSerializer(frozen).data, status=201)


class FrozenListView(FiguresView):
    @extend_schema(responses=shapes.FrozenReportSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """The frozen copies, newest first."""
        return Response(shapes.FrozenReportSerializer(frozen_copies(self.project), many=True).data)


class FrozenView(FiguresView):
    @extend_schema(responses=shapes.FrozenReportDetailSerializer)
    def get(self, request: Request, slug: str, frozen_id: int) -> Response:
        """A frozen copy with its figures."""
        frozen = get_object_or_404(self.project.frozen_reports, pk=frozen_id)
        return Response(shapes.FrozenReportDetailSerializer(frozen).data)


class FrozenFileView(FileView):
    @extend_schema(operation_id="frozen_report_file", parameters=[shapes.EXTENSION], responses=FILES)
    def get(self, request: Request, slug: str, frozen_id: int, extension: str) -> HttpResponse:
        """A frozen copy's file, byte for byte as it was made."""
        frozen = get_object_or_404(self.project.frozen_reports, pk=frozen_id)
        return download(getattr(frozen, extension), f"{self.project.slug}-{frozen}", extension)


class CeilingListView(FiguresView):
    @extend_schema(responses=shapes.CeilingSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """The rates that the project's errors must stay under."""
        return Response(shapes.CeilingSerializer(self.project.ceilings.order_by("measure"), many=True).data)


class CeilingView(ProjectAPIView):
    @extend_schema(parameters=[MEASURE], request=shapes.CeilingSerializer, responses=shapes.CeilingSerializer)
    def put(self, request: Request, slug: str, measure: str) -> Response:
        """Sets or replaces one ceiling."""
        ceiling = set_ceiling(self.actor, self.project, measure, **self.validated(shapes.CeilingSerializer))
        return Response(shapes.CeilingSerializer(ceiling).data)

    @extend_schema(parameters=[MEASURE], responses={204: None})
    def delete(self, request: Request, slug: str, measure: str) -> Response:
        """Removes one ceiling."""
        remove_ceiling(self.actor, self.project, measure)
        return Response(status=204)


class GuardrailSettingsView(FiguresView):
    @extend_schema(responses=shapes.GuardrailSettingsSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """The guardrail's score, threshold, costs and volume."""
        return Response(shapes.GuardrailSettingsSerializer(guardrail_settings(self.project)).data)

    @extend_schema(request=shapes.GuardrailSettingsSerializer, responses=shapes.GuardrailSettingsSerializer)
    def put(self, request: Request, slug: str) -> Response:
        """Replaces them all."""
        stored = describe_guardrail(self.actor, self.project, **self.validated(shapes.GuardrailSettingsSerializer))
        return Response(shapes.GuardrailSettingsSerializer(stored).data)


class WebhookView(ProjectAPIView):
    @extend_schema(responses=shapes.WebhookAddressSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """For an administrator: where never-event alerts are posted."""
        return Response({"url": webhook_address(self.actor, self.project)})

    @extend_schema(request=shapes.WebhookSerializer, responses=shapes.WebhookSerializer)
    def put(self, request: Request, slug: str) -> Response:
        """For an administrator: sets where never-event alerts are posted, and makes a new secret."""
        webhook = set_webhook(self.actor, self.project, self.validated(shapes.WebhookSerializer)["url"])
        return Response(shapes.WebhookSerializer(webhook).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str) -> Response:
        """For an administrator: stops posting alerts."""
        remove_webhook(self.actor, self.project)
        return Response(status=204)


class AlertListView(FiguresView):
    read_permission = Permission.MANAGE

    @extend_schema(parameters=[shapes.AlertsQuery], responses=shapes.NeverEventAlertSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """The newest 50 never-event alerts. They name their items, so reading them gives up rating those."""
        alerts = recent_alerts(self.project, self.validated(shapes.AlertsQuery, request.query_params).get("before"))
        self.reveal([entry.alert.item_id for entry in alerts])
        return Response(shapes.NeverEventAlertSerializer(alerts, many=True).data)


class SameClaimView(ProjectAPIView):
    @extend_schema(parameters=[shapes.SameClaimQuery], responses=shapes.SameClaimSerializer)
    def get(self, request: Request, slug: str, item_id: int) -> Response:
        """The other replies that make the same claim as this confirmed never-event."""
        claim = self.validated(shapes.SameClaimQuery, request.query_params)["claim"]
        return Response(shapes.SameClaimSerializer(trace_claim(self.actor, self.project, item_id, claim)).data)
