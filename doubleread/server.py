"""The web server, with a worker that lives and dies with it."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import nullcontext, suppress
from types import TracebackType

from django.conf import settings
from django.db import connection
from waitress.server import create_server

from workspace.errors import InputError
from workspace.web.links import remember_address

DEFAULT_PORT = 8000
MAX_REQUEST_BYTES = 16 * 1024**3
# Well over the lanes' grace, and under the ten seconds that Docker allows.
WORKER_STOP_SECONDS = 8


def serve(
    host: str = "127.0.0.1",
    port: int = DEFAULT_PORT,
    *,
    with_worker: bool = True,
    threads: int = 8,
    on_ready: Callable[[str], None] | None = None,
) -> None:
    """Runs until interrupted. `on_ready` gets the address, without a final slash, once the port is open."""
    from doubleread.wsgi import application

    check_settings(port)
    try:
        server = create_server(
            application,
            host=host,
            port=port,
            threads=threads,
            ident="doubleread",
            url_prefix=settings.FORCE_SCRIPT_NAME or "",
            url_scheme="https" if settings.SECURE_SSL_REDIRECT else "http",
            max_request_body_size=MAX_REQUEST_BYTES,
            connection_limit=500,
            # Django decides whether to trust X-Forwarded-Proto: only with an https public URL.
            clear_untrusted_proxy_headers=False,
        )
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot listen on {host}:{port} ({cause}). Choose another with --port.") from error
    shown_host = "127.0.0.1" if host in {"0.0.0.0", "::"} else f"[{host}]" if ":" in host else host
    address = f"http://{shown_host}:{getattr(server, 'effective_port', port)}"
    with suppress(OSError):  # a full disk must not keep the server from starting, and saying so
        remember_address(address)
    connection.close()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with _Worker() if with_worker else nullcontext():
        if on_ready:
            on_ready(settings.PUBLIC_URL or address)
            sys.stdout.flush()
        server.run()


def check_settings(port: int) -> None:
    """A command that stores something before it serves calls this first."""
    from doubleread.celery import check_broker_address

    if not 0 <= port <= 65535:
        raise InputError(f"{port} is not a port number.")
    check_broker_address()


class _Worker:
    """Keeps one worker process running. It stops when its standard input closes, as that does if we are killed."""

    def __enter__(self) -> None:
        self._stopping = threading.Event()
        self._process = self._start()
        threading.Thread(target=self._restart_when_it_dies, daemon=True).start()

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._stopping.set()
        try:
            self._process.communicate(timeout=WORKER_STOP_SECONDS)  # closes its input
        except subprocess.TimeoutExpired:
            self._process.kill()  # its job starts again with the next worker

    def _start(self) -> "subprocess.Popen[bytes]":
        command = [sys.executable, "-P", "-m", "doubleread", "worker", "--until-stdin-closes"]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=sys.stderr, env=environment)

    def _restart_when_it_dies(self) -> None:
        while not self._stopping.wait(1):
            if self._process.poll() is not None:
                self._process = self._start()
