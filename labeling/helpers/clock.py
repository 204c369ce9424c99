"""One row per project that orders its label writes and dates its cached figures."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import F

from labeling.models import LabelClock
from workspace.db.writes import write
from workspace.models import Project


@contextmanager
def changing_labels(project: Project) -> Iterator[None]:
    """The transaction for any change to items, ratings or labels. Keep it short: a project's writers take turns.

    Taking this row first means that two last ratings cannot each miss the other, and that locks have one order.
    """
    with transaction.atomic():
        LabelClock.objects.filter(project=project).update(ticks=F("ticks") + 1)
        yield


@contextmanager
def changing_labels_of_claim(claim_id: int) -> Iterator[None]:
    """The same, without first asking which project the claim is in."""
    with transaction.atomic():
        project = "SELECT project_id FROM labeling_claim WHERE id = %s"
        write(f"UPDATE labeling_labelclock SET ticks = ticks + 1 WHERE project_id = ({project})", min(claim_id, 2**62))
        yield


def data_version(project: Project) -> int:
    """Changes whenever a figure could. Read it before the data that it dates."""
    return LabelClock.objects.values_list("ticks", flat=True).get(project=project)
