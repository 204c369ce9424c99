from django.conf import settings
from django.http import HttpRequest
from django.urls import get_script_prefix, reverse
from django.utils.http import url_has_allowed_host_and_scheme

DEFAULT_ADDRESS = "http://127.0.0.1:8000"
_ADDRESS_FILE = "address"


def absolute_url(route: str, *args: object, request: HttpRequest | None = None) -> str:
    """A link to pass on to someone. It starts with the public URL, or else with where the server last listened."""
    path = reverse(route, args=args)
    if settings.PUBLIC_URL:
        # Django knows the sub-path only in a request or the main thread, and alerts are sent from neither.
        return f"{settings.PUBLIC_URL}/{path.removeprefix(get_script_prefix())}"
    return request.build_absolute_uri(path) if request else _local_address() + path


def own_path(destination: str) -> str:
    """The destination if it is a path on this site, which is safe to redirect to. Otherwise empty."""
    is_ours = destination.startswith("/") and url_has_allowed_host_and_scheme(destination, allowed_hosts=None)
    return destination if is_ours else ""


def remember_address(address: str) -> None:
    """For the worker and for commands, which have no request to tell them the port."""
    (settings.DOUBLEREAD_HOME / _ADDRESS_FILE).write_text(address)


def _local_address() -> str:
    file = settings.DOUBLEREAD_HOME / _ADDRESS_FILE
    return (file.read_text() if file.exists() else "") or DEFAULT_ADDRESS
