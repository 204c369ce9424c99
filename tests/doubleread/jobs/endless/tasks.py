import os
import signal
import tempfile
import threading

from workspace.jobs.registry import job_handler


@job_handler("endless")
def never_end(job, progress):
    print("The job has started.", flush=True)
    threading.Event().wait()


@job_handler("untidy")
def never_leave_a_temporary_folder(job, progress):
    with tempfile.TemporaryDirectory(prefix="transcripts-"):
        never_end(job, progress)


@job_handler("fatal")
def kill_the_worker(job, progress):
    os.kill(os.getpid(), signal.SIGKILL)
