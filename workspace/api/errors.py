"""Every error is `{"detail": TEXT}`, with `fields` where a serializer found the fault."""

from collections.abc import Iterator
from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views import defaults
from rest_framework.exceptions import ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from workspace.errors import ConflictError, InputError, describe_outage


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, InputError):
        return Response({"detail": str(error)}, status=409 if isinstance(error, ConflictError) else 400)
    if isinstance(error, ValidationError):
        return Response({"detail": " ".join(_sentences(error.detail)), "fields": error.detail}, status=400)
    if isinstance(error, RequestDataTooBig):
        return Response({"detail": "The request is too large."}, status=413)
    if outage := describe_outage(error):
        return Response({"detail": outage}, status=503)
    return exception_handler(error, context)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    """For a path that matches no route."""
    if request.path_info.startswith("/api/"):
        return JsonResponse({"detail": "There is no such route. Routes end in a slash."}, status=404)
    return defaults.page_not_found(request, exception)


def _sentences(detail: object, path: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            yield from _sentences(inner, path if key == "non_field_errors" else f"{path}.{key}".lstrip("."))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _sentences(inner, path)
    else:
        yield f"{path}: {detail}" if path else str(detail)
