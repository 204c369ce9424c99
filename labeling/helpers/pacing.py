"""Long jobs give way to people who are reviewing. On SQLite, a rating waits for whatever else is writing."""

from datetime import timedelta

from django.utils import timezone

from labeling.models import Claim

_REVIEWING_WINDOW = timedelta(minutes=5)


def people_are_reviewing() -> bool:
    last_claim = Claim.objects.order_by("-pk").values_list("created_at", flat=True).first()
    return last_claim is not None and timezone.now() - last_claim < _REVIEWING_WINDOW
