from typing import Any

from drf_spectacular import openapi
from drf_spectacular.extensions import OpenApiAuthenticationExtension

ERRORS = {
    "400": "The input is not valid.",
    "401": "The token is missing, unknown or revoked.",
    "403": "The role or the token's scope does not allow this.",
    "404": "No such thing, or not yours to see.",
    "409": "The state changed, or does not allow this.",
    "413": "The body is too large.",
    "415": "The body's content type is not accepted.",
    "429": "Too many requests with this token.",
    "503": "The database or disk is unavailable.",
}
ERROR_BODY = {"type": "object", "required": ["detail"], "properties": {"detail": {"type": "string"}, "fields": {}}}


class AutoSchema(openapi.AutoSchema):
    """Adds the errors that any route can give."""

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            for status, description in ERRORS.items():
                body = {"description": description, "content": {"application/json": {"schema": ERROR_BODY}}}
                operation["responses"].setdefault(status, body)
        return operation


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "workspace.api.authentication.TokenAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: openapi.AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
