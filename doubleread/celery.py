import os
from urllib.parse import urlsplit

from celery import Celery

from workspace.errors import InputError

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "doubleread.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

app = Celery("doubleread")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()


def check_broker_address() -> None:
    """Connects to nothing. Kombu's own message can quote part of the password."""
    try:
        with app.connection_for_read() as connection:
            connection.get_transport_cls()
        address = urlsplit(url := app.conf.broker_url)
        if ":" in url and "://" not in url:
            raise ValueError("there is no scheme")
        if "@" in address.path and address.netloc and not address.netloc.endswith("@"):  # a socket has no host
            raise ValueError("a slash in the password ends the host early")
    except (ImportError, KeyError, TypeError, ValueError) as error:
        raise InputError("CELERY_BROKER_URL must look like redis://host:6379/0. Percent-encode a password.") from error
