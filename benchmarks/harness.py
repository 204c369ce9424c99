"""What the benchmarks share: a scratch install, a real server on loopback, and a clock."""

import atexit
import io
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
COMMAND = [sys.executable, str(ROOT / "manage.py")]


def scratch_install() -> Path:
    """Sets Django up on a new data folder. Call it before importing any model.

    BENCHMARK_HOME names a folder to keep, so that several benchmarks share one seeded project.
    BENCHMARK_DATABASE_URL runs on that PostgreSQL database instead of SQLite.
    """
    home = os.environ.get("BENCHMARK_HOME")
    if not home:
        home = tempfile.mkdtemp(prefix="doubleread-benchmark-")
        atexit.register(shutil.rmtree, home, ignore_errors=True)
    for name in ("CELERY_BROKER_URL", "DOUBLEREAD_PUBLIC_URL"):
        os.environ.pop(name, None)
    os.environ |= {
        "DOUBLEREAD_HOME": home,
        "DATABASE_URL": os.environ.get("BENCHMARK_DATABASE_URL", ""),
        "DJANGO_SETTINGS_MODULE": "doubleread.settings",
    }
    import django
    from django.core.management import call_command

    django.setup()
    call_command("project", "list", stdout=io.StringIO())  # any command prepares the database, in any release
    return Path(home)


def cpu_seconds() -> float:
    """Of this process, and of the PostgreSQL process that serves it if that is on this machine and runs Linux."""
    from django.db import connection

    if connection.vendor != "postgresql":
        return time.process_time()
    connection.ensure_connection()
    on_cpu = Path(f"/proc/{connection.connection.info.backend_pid}/schedstat")
    return time.process_time() + (int(on_cpu.read_text().split()[0]) / 1e9 if on_cpu.exists() else 0)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def wait_for(url: str, seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while True:
        try:
            with urllib.request.urlopen(url, timeout=5):
                return
        except OSError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.02)


@contextmanager
def running_server(*options: str) -> Iterator[str]:
    """`doubleread serve` on the scratch install. Yields its address."""
    port = free_port()
    process = subprocess.Popen([*COMMAND, "serve", "--port", str(port), *options], stdout=subprocess.DEVNULL)
    try:
        wait_for(f"http://127.0.0.1:{port}/healthz")
        yield f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait()


def percentile(samples: list[float], share: float) -> float:
    return sorted(samples)[min(len(samples) - 1, int(share * len(samples)))]
