"""Whether a round will be done by its date."""

import math
from datetime import date, timedelta
from typing import NamedTuple

from django.utils import timezone

from labeling.models import Rating, Round

WINDOW = timedelta(days=7)


class Forecast(NamedTuple):
    ratings_a_day: float
    done_on: date | None  # None if nobody is rating
    is_late: bool
    words: str


def forecast(round: Round, ratings_left: int) -> Forecast | None:
    """At the pace of the last seven days, or since it opened, taken as a day at least. None if nothing is due."""
    if not (round.due_on and ratings_left and round.state in (Round.State.OPEN, Round.State.PAUSED)):
        return None
    now, today = timezone.now(), timezone.localdate()
    since = max(round.created_at, now - WINDOW)
    recent = Rating.objects.filter(
        round_item__round=round, round_item__is_gold=False, supersedes=None, created_at__gte=since
    )
    pace = recent.count() / max(1, (now - since) / timedelta(days=1))
    due = f"It {'was' if round.due_on < today else 'is'} due on {_day(round.due_on)}."
    if not pace:
        return Forecast(
            0, None, round.due_on <= today or since > round.created_at, f"{due} Nobody has rated in it lately."
        )
    done_on = today + timedelta(days=min(ratings_left // pace, 36_500))
    words = f"{due} At {pace:,.{0 if pace >= 10 else 1}f} ratings a day, it will be done around {_day(done_on)}."
    if (is_late := done_on > round.due_on) and round.due_on > today:
        words += f" To be on time takes {math.ceil(ratings_left / (round.due_on - today).days):,} a day."
    return Forecast(pace, done_on, is_late, words)


def _day(day: date) -> str:
    return f"{day.day} {day:%b %Y}"
