from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from workspace.access import keep_out
from workspace.access.secrets import hash_secret
from workspace.db.prepared import Parameter, Prepared
from workspace.models import ApiToken, User


@Prepared
def _unrevoked_token() -> QuerySet[ApiToken]:
    unrevoked = ApiToken.objects.filter(revoked_at=None, user__is_active=True).select_related("user")
    return unrevoked.filter(secret_hash=Parameter("hash"))


class TokenAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, ApiToken] | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        token = _unrevoked_token(hash=hash_secret(secret.strip()))
        if token is None or (token.expires_at and token.expires_at <= timezone.now()):
            raise AuthenticationFailed("This token is unknown, has expired or has been revoked.")
        if token.active_at < timezone.now() - timedelta(hours=1):
            ApiToken.objects.filter(pk=token.pk).update(active_at=timezone.now())
        keep_out(token.user, token.closed_projects)
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"
