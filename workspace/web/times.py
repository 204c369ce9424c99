from datetime import datetime

from django.utils import timezone


def moment(at: datetime) -> str:
    """For terminals and messages: in the install's time zone, which it names."""
    return f"{timezone.localtime(at):%Y-%m-%d %H:%M %Z}"
