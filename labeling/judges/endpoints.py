"""The servers that transcripts may be sent to, and their keys."""

import base64
import os
import re
from urllib.parse import urlsplit

from cryptography.fernet import Fernet, InvalidToken
from django.db import IntegrityError, transaction
from django.utils.crypto import salted_hmac

from labeling.models import Endpoint
from workspace.access import require_administrator
from workspace.audit.actions import audit
from workspace.errors import ConflictError, InputError
from workspace.models import User

USUAL_TIMEOUT = 120.0
LONGEST_TIMEOUT = 3600


def add_endpoint(
    actor: User, name: str, url: str, *, key: str = "", key_variable: str = "", timeout: float = USUAL_TIMEOUT
) -> Endpoint:
    require_administrator(actor)
    if not 0 < timeout <= LONGEST_TIMEOUT:
        raise InputError(f"The time limit is above 0 and at most {LONGEST_TIMEOUT:,} seconds.")
    endpoint = Endpoint(name=checked_name(name), url=_checked_url(url), timeout=timeout)
    _set_key(endpoint, key, key_variable)
    try:
        with transaction.atomic():
            endpoint.save()
            audit(actor, "endpoint.added", None, endpoint, url=endpoint.url)
    except IntegrityError as error:
        raise ConflictError(f"There is already an endpoint named {endpoint.name!r}.") from error
    return endpoint


def replace_key(actor: User, endpoint: Endpoint, *, key: str = "", key_variable: str = "") -> None:
    """The address never changes, so that a stored key and a lead's consent cannot be pointed elsewhere."""
    require_administrator(actor)
    _set_key(endpoint, key, key_variable)
    with transaction.atomic():
        endpoint.save(update_fields=["sealed_key", "key_variable"])
        audit(actor, "endpoint.key_replaced", None, endpoint)


def remove_endpoint(actor: User, endpoint: Endpoint) -> None:
    require_administrator(actor)
    with transaction.atomic():
        if judge := endpoint.judges.select_related("project").first():
            raise ConflictError(f"The judge {judge} in {judge.project} uses it. Remove that judge first.")
        audit(actor, "endpoint.removed", None, name=endpoint.name, url=endpoint.url)
        endpoint.delete()


def endpoint_named(name: str) -> Endpoint:
    known = {endpoint.name: endpoint for endpoint in Endpoint.objects.order_by("name")}
    if name not in known:
        listed = ", ".join(known) or "none yet, and an administrator adds them"
        raise InputError(f"There is no endpoint {name!r}. Endpoints: {listed}.")
    return known[name]


def key_of(endpoint: Endpoint) -> str:
    """Empty for a server that takes none."""
    if variable := endpoint.key_variable:
        if not (key := os.environ.get(variable, "").strip()):
            raise InputError(f"The key of {endpoint} is read from {variable}, which is not set where this runs.")
        return _checked_key(key)
    try:
        return _cipher().decrypt(endpoint.sealed_key).decode() if endpoint.sealed_key else ""
    except InvalidToken as error:
        raise InputError(
            f"The key of {endpoint} cannot be read, because this install’s secret key has changed. "
            "An administrator can enter it again."
        ) from error


def checked_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,99}", name := name.strip()):
        raise InputError("A name is up to 100 letters, digits, '.', '_' or '-', and starts with a letter or digit.")
    return name


def _checked_url(url: str) -> str:
    url = url.strip().rstrip("/")
    try:
        parts = urlsplit(url)
        is_sound = parts.scheme in {"http", "https"} and parts.hostname and parts.port != 0
    except ValueError:
        is_sound = False
    if not (is_sound and re.fullmatch(r"[!-~]{1,500}", url)):
        raise InputError("An address starts with https:// or http://, and names a server.")
    if "@" in parts.netloc or "?" in url or "#" in url:
        raise InputError("Leads see the address, so it cannot hold a password or a query. Give the key apart.")
    if not parts.path or parts.path.endswith("/completions"):
        raise InputError("Give the address up to its version, which is /v1 on most servers.")
    return url


def _set_key(endpoint: Endpoint, key: str, variable: str) -> None:
    key, variable = key.strip(), variable.strip()
    if key and variable:
        raise InputError("Give the key or the name of a variable that holds it, not both.")
    # The message never repeats it: what fails here is most often the key itself.
    if variable and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,199}", variable):
        raise InputError("Give the variable's name, such as OPENAI_API_KEY, and not the key that it holds.")
    endpoint.key_variable = variable
    endpoint.sealed_key = _cipher().encrypt(_checked_key(key).encode()).decode() if key else ""


def _checked_key(key: str) -> str:
    if not re.fullmatch(r"[!-~]{1,8000}", key):
        raise InputError("The key holds a space or a character that no key has. Copy it again.")
    return key


def _cipher() -> Fernet:
    # Stored keys depend on these exact arguments. The secret key is in neither the database nor a backup.
    key = salted_hmac("doubleread.endpoints", "encryption key", algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))
