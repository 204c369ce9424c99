import argparse
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable
from typing import Any

from django.core.management.base import CommandParser

from doubleread.celery import app, check_broker_address
from workspace.jobs.housekeeping import start_housekeeping
from workspace.jobs.lanes import LANES
from workspace.terminal.commands import BaseDoublereadCommand


class Command(BaseDoublereadCommand):
    help = "Run a worker for imports, exports and other jobs."

    def add_options(self, parser: CommandParser) -> None:
        parser.add_argument("--until-stdin-closes", action="store_true", help=argparse.SUPPRESS)

    def run(self, **options: Any) -> None:
        check_broker_address()
        # Messages are JSON, so Celery's warning about running as root, which concerns pickle, does not apply.
        warnings.filterwarnings("ignore", message=".*superuser privileges")
        worker = app.Worker(
            pool_cls="solo",
            concurrency=1,
            loglevel="WARNING",
            quiet=True,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        )
        # Celery only wakes the lanes, and takes seconds to shut down. On a thread, it just ends with the process.
        celery = threading.Thread(target=self._listen, args=[worker.start], daemon=True)
        watched = []
        if options["until_stdin_closes"]:
            watched.append(threading.Thread(target=os.read, args=[sys.stdin.fileno(), 1], daemon=True))
        stop_signals: list[int] = []
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda number, _: stop_signals.append(number))
        start_housekeeping()
        LANES.open()
        for thread in (celery, *watched):
            thread.start()
        while not stop_signals and all(thread.is_alive() for thread in watched):
            time.sleep(0.1)
        LANES.close()

    def _listen(self, start_celery: Callable[[], None]) -> None:
        try:
            start_celery()
        finally:
            self.note("The worker cannot use its broker, and looks for jobs each second. Check CELERY_BROKER_URL.")
