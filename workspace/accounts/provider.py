"""The install's one OpenID Connect provider."""

from django.conf import settings

# Where the session keeps the invitation that someone opened before going to the provider.
INVITATION_KEY = "invitation"


def provider_name() -> str:
    """Empty when single sign-on is off."""
    apps = settings.SOCIALACCOUNT_PROVIDERS["openid_connect"]["APPS"]
    return str(apps[0]["name"]) if isinstance(apps, list) and apps else ""
