"""A worker's threads. They take jobs from the table, so nothing that happens to the broker can stop them."""

import logging
import threading
import time

from django.db import connection
from django.db.models import Q

from workspace.jobs.registry import JOB_KINDS
from workspace.jobs.runner import hand_back_jobs, run_job
from workspace.models import Job
from workspace.models.jobs import has_passed

logger = logging.getLogger(__name__)

LOOK_SECONDS = 1.0
GRACE_SECONDS = 3.0


class Lanes:
    """Runs one job of each lane at a time, oldest first."""

    def __init__(self) -> None:
        self.are_open = self.were_opened = False
        self._look = threading.Event()
        self._running: set[str] = set()
        self._starting = threading.Lock()

    def open(self) -> None:
        self.are_open = self.were_opened = True
        threading.Thread(target=self._dispatch, name="lanes", daemon=True).start()

    def wake(self) -> None:
        self._look.set()

    def close(self) -> None:
        """Call just before the process ends. What has not finished in time goes back, at no cost in attempts."""
        with self._starting:  # a job that started after this would not be handed back
            self.are_open = False
        deadline = time.monotonic() + GRACE_SECONDS
        while self._running and time.monotonic() < deadline:
            time.sleep(0.05)
        hand_back_jobs()

    def _dispatch(self) -> None:
        while self.are_open:
            self._look.clear()
            try:
                self._fill_free_lanes()
            except Exception:
                logger.exception("Could not look for jobs")
                connection.close()
            self._look.wait(LOOK_SECONDS)

    def _fill_free_lanes(self) -> None:
        is_due = Q(not_before=None) | has_passed("not_before")
        due = Job.objects.filter(is_due, state=Job.State.QUEUED, kind__in=JOB_KINDS)
        for job_id, kind in due.order_by("pk").values_list("pk", "kind"):
            with self._starting:
                if not self.are_open or (lane := JOB_KINDS[kind].lane) in self._running:
                    continue
                self._running.add(lane)
            threading.Thread(target=self._run, args=[lane, job_id], name=f"lane-{lane}", daemon=True).start()

    def _run(self, lane: str, job_id: int) -> None:
        try:
            run_job(job_id)
        except Exception:
            logger.exception("Job %s could not be started or ended", job_id)
            time.sleep(LOOK_SECONDS)
        finally:
            connection.close()
            self._running.remove(lane)
            self.wake()


LANES = Lanes()
