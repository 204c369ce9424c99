from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse

from workspace.jobs.housekeeping import worker_is_alive


def healthz(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "ok"})


def readyz(request: HttpRequest) -> JsonResponse:
    try:
        parts = {"database": True, "worker": worker_is_alive()}
    except DatabaseError:
        parts = {"database": False, "worker": False}
    return JsonResponse(parts, status=200 if all(parts.values()) else 503)
