import os
import signal
import tempfile
import threading

from django.conf import settings

from labeling.similarity.encoder import encoder_for
from workspace.jobs.registry import job_handler


@job_handler("endless")
def never_end(job, progress):
    print("The job has started.", flush=True)
    threading.Event().wait()


@job_handler("untidy")
def never_leave_a_temporary_folder(job, progress):
    with tempfile.TemporaryDirectory(prefix="transcripts-"):
        never_end(job, progress)


@job_handler("embedding")
def never_stop_embedding(job, progress):
    encoder = encoder_for(settings.EMBEDDING_MODEL)
    print("The job has started.", flush=True)
    while True:
        encoder.encode(["How much ibuprofen can I take in a day?"])


@job_handler("fatal")
def kill_the_worker(job, progress):
    os.kill(os.getpid(), signal.SIGKILL)
