"""Runs beside each worker: says that it is alive, recovers lost jobs and does the registered chores."""

import logging
import os
import socket
import threading
import time
from datetime import timedelta

from django.db import close_old_connections
from django.db.models import Q
from django.utils import timezone

from workspace.jobs.actions import recover_jobs
from workspace.jobs.registry import CHORES, load_tasks
from workspace.models import WorkerBeat

logger = logging.getLogger(__name__)

BEAT_SECONDS = 5
SILENCE_ALLOWED = timedelta(seconds=60)


def worker_is_alive() -> bool:
    return WorkerBeat.objects.filter(_is_recent()).exists()


def live_workers() -> int:
    return WorkerBeat.objects.filter(_is_recent()).count()


def start_housekeeping() -> None:
    load_tasks()
    threading.Thread(target=_keep_house, name="housekeeping", daemon=True).start()


def _is_recent() -> Q:
    """A beat from the future was written before the clock was set back."""
    return Q(seen_at__range=(timezone.now() - SILENCE_ALLOWED, timezone.now() + SILENCE_ALLOWED))


def _beat() -> None:
    now = timezone.now()
    if WorkerBeat.objects.update_or_create(name=f"{socket.gethostname()}:{os.getpid()}", defaults={"seen_at": now})[1]:
        WorkerBeat.objects.exclude(_is_recent()).delete()


def _keep_house() -> None:
    chores = [(BEAT_SECONDS, _beat), (1, recover_jobs), *CHORES]
    due = [0.0] * len(chores)
    while True:
        for index, (interval, function) in enumerate(chores):
            if time.monotonic() >= due[index]:
                due[index] = time.monotonic() + interval
                try:
                    function()
                except Exception:
                    logger.exception("The chore %s failed", function.__name__)
                    close_old_connections()
        time.sleep(0.5)
