"""Turns environment variables and the data folder into settings."""

import os
import secrets
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

import dj_database_url
import platformdirs
from django.core.exceptions import ImproperlyConfigured

SQLITE_OPTIONS = {
    "timeout": 30,
    # With secure_delete, erased text is overwritten rather than left in free pages.
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA cache_size=-32000; "
    "PRAGMA secure_delete=ON;",
}
MAIL_PORTS = {"smtp": 25, "smtp+starttls": 587, "smtps": 465}


def data_folder() -> Path:
    home = Path(os.environ.get("DOUBLEREAD_HOME") or platformdirs.user_data_dir("doubleread")).expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"Cannot use {home} as DOUBLEREAD_HOME: {error.strerror}.") from error
    if not os.access(home, os.W_OK):
        raise ImproperlyConfigured(f"Cannot use {home} as DOUBLEREAD_HOME: it cannot be written to.")
    return home


def bundled_folder(name: str) -> Path:
    """A wheel holds templates, static files, fixtures and docs inside this package; a checkout has them beside it."""
    package = Path(__file__).resolve().parent
    return package / name if (package / name).is_dir() else package.parent / name


def secret_key(home: Path) -> str:
    if key := os.environ.get("DOUBLEREAD_SECRET_KEY"):
        return key
    path = home / "secret-key"
    try:
        if not path.exists():
            _create_once(path, secrets.token_urlsafe(50))
        return path.read_text().strip()
    except OSError as error:
        raise ImproperlyConfigured(f"Cannot use the key file {path}: {error.strerror}.") from error


def _create_once(path: Path, text: str) -> None:
    # A link appears whole or not at all, so processes that start together end up with one key.
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(text)
        draft.flush()
        try:
            os.link(draft.name, path)
        except FileExistsError:
            return


def database(home: Path) -> dict[str, Any]:
    config: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(home / "doubleread.sqlite3")}
    if url := os.environ.get("DATABASE_URL"):
        if urlsplit(url).scheme not in {"postgres", "postgresql", "sqlite"}:
            raise ImproperlyConfigured("DATABASE_URL must start with postgresql:// or sqlite://.")
        try:
            config = dict(dj_database_url.parse(url))
        except ValueError as error:
            raise ImproperlyConfigured("DATABASE_URL is not a valid URL. Percent-encode its password.") from error
    if config["ENGINE"].endswith("sqlite3"):
        config |= {"ENGINE": "workspace.sqlite", "OPTIONS": dict(SQLITE_OPTIONS)}
    return config | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}


def broker(home: Path) -> tuple[str, str | None, dict[str, Any]]:
    """Celery's broker URL, its transport where the URL does not name it, and the transport's options."""
    if url := os.environ.get("CELERY_BROKER_URL"):
        return url, None, {"socket_connect_timeout": 2, "max_retries": 1}
    queue = home / "queue"
    queue.mkdir(exist_ok=True)
    options = {"data_folder_in": str(queue), "data_folder_out": str(queue), "polling_interval": 0.1}
    return "localhost", "doubleread.broker:Transport", options


def public_url() -> SplitResult | None:
    text = os.environ.get("DOUBLEREAD_PUBLIC_URL", "").strip().rstrip("/")
    if not text:
        return None
    url = urlsplit(text)
    if url.scheme not in {"http", "https"} or not url.hostname:
        raise ImproperlyConfigured("DOUBLEREAD_PUBLIC_URL must look like https://example.org/doubleread.")
    return url


def mail_server() -> SplitResult:
    text = os.environ.get("DOUBLEREAD_SMTP_URL", "").strip()
    try:
        url = urlsplit(text)
        if not text or (url.scheme in MAIL_PORTS and url.hostname and url.port != 0):
            return url
    except ValueError:
        pass
    raise ImproperlyConfigured("DOUBLEREAD_SMTP_URL must look like smtp+starttls://USER:PASSWORD@HOST:587.")


def whole_number(name: str, default: int, *, least: int) -> int:
    text = os.environ.get(name, "").strip() or str(default)
    if not (text.isdecimal() and least <= int(text) <= 10**8):
        raise ImproperlyConfigured(f"{name} must be a whole number from {least} to 100000000.")
    return int(text)


def one_of(name: str, choices: list[str]) -> str:
    """The first choice is the default."""
    text = os.environ.get(name, "").strip() or choices[0]
    if text not in choices:
        raise ImproperlyConfigured(f"{name} must be one of: {', '.join(choices)}.")
    return text


def oidc_apps() -> list[dict[str, Any]]:
    """The OpenID Connect provider, if one is set, as django-allauth describes it."""
    names = [f"DOUBLEREAD_OIDC_{part}" for part in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET")]
    issuer, client_id, secret = values = [os.environ.get(name, "").strip() for name in names]
    if not any(values):
        return []
    if not all(values):
        raise ImproperlyConfigured(f"Single sign-on also needs {names[values.index('')]}.")
    url = urlsplit(issuer)
    # The provider's answers are trusted because they come over TLS.
    if url.scheme != "https" and (url.scheme, url.hostname) not in {("http", "127.0.0.1"), ("http", "localhost")}:
        raise ImproperlyConfigured("DOUBLEREAD_OIDC_ISSUER must start with https://.")
    name = os.environ.get("DOUBLEREAD_OIDC_NAME") or "single sign-on"
    server = {"server_url": issuer.rstrip("/")}
    return [{"provider_id": "sso", "name": name, "client_id": client_id, "secret": secret, "settings": server}]
