import argparse
import os
import sys
import threading
import warnings
from typing import Any

from django.core.management.base import CommandParser

from doubleread.celery import app
from workspace.jobs.housekeeping import start_housekeeping
from workspace.jobs.lanes import LANES
from workspace.terminal.commands import BaseDoublereadCommand


class Command(BaseDoublereadCommand):
    help = "Run a worker for imports, exports and other jobs."

    def add_options(self, parser: CommandParser) -> None:
        parser.add_argument("--until-stdin-closes", action="store_true", help=argparse.SUPPRESS)

    def run(self, **options: Any) -> None:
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
        start_housekeeping()
        LANES.open()
        try:
            if options["until_stdin_closes"]:
                threading.Thread(target=_exit_with_parent, daemon=True).start()
            worker.start()
        finally:
            LANES.close()


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    try:
        LANES.close()
    finally:
        os._exit(0)
