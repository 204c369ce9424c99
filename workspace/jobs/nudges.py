"""The broker's message, which tells a worker to look at the job table now."""

from importlib import import_module

from celery import shared_task
from django.conf import settings

from workspace.jobs.lanes import LANES
from workspace.jobs.runner import run_job

# Makes the install's Celery app the current one.
import_module(settings.JOB_QUEUE_MODULE)


@shared_task(name="doubleread.run_job")
def run_job_task(job_id: int) -> None:
    if LANES.were_opened:
        LANES.wake()
    else:  # a plain `celery worker`
        run_job(job_id)
