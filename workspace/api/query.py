"""A route takes the query parameters that its schema lists, and no others."""

from collections.abc import Iterator

from drf_spectacular.utils import OpenApiParameter
from rest_framework.request import Request
from rest_framework.serializers import ValidationError
from rest_framework.views import APIView

from workspace.text import storable

_known: dict[tuple[type[APIView], str], list[str]] = {}


def refuse_unknown_parameters(view: APIView, request: Request) -> None:
    """A misspelt period would otherwise give all time, and `?dry_run=true` a real run, without a word."""
    given = request.query_params.keys()
    method = "GET" if request.method == "HEAD" else str(request.method)
    if not given or not hasattr(view, method.lower()):
        return
    if (known := _known.get((type(view), method))) is None:
        known = _known[type(view), method] = list(_listed(view, method))
    if unknown := given - set(known):
        advice = f"The parameters are: {', '.join(known)}." if known else "This route takes none."
        raise ValidationError({storable(min(unknown)): f"There is no such query parameter. {advice}"})


def _listed(view: APIView, method: str) -> Iterator[str]:
    # This is where `extend_schema` leaves what it was told.
    schema_class = getattr(getattr(view, method.lower()), "kwargs", {}).get("schema")
    if schema_class is None:
        return
    schema = schema_class()
    schema.view, schema.method = view, method
    for parameter in schema.get_override_parameters():
        if not isinstance(parameter, OpenApiParameter):
            yield from parameter().fields
        elif parameter.location == OpenApiParameter.QUERY:
            yield parameter.name
