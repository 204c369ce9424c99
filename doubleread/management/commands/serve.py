from typing import Any
from urllib.parse import urljoin

from django.core.management.base import CommandParser
from django.urls import reverse

from doubleread.server import DEFAULT_PORT, serve
from workspace.accounts.first_run import needs_administrator, new_set_up_secret
from workspace.signin.two_step import accounts_under_another_key
from workspace.terminal.commands import BaseDoublereadCommand


class Command(BaseDoublereadCommand):
    help = "Start the web server and a worker."

    def add_options(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="address to listen on (default: loopback only)")
        parser.add_argument("--port", type=int, default=DEFAULT_PORT)
        parser.add_argument("--threads", type=int, default=8, help="requests served at once")
        parser.add_argument("--no-worker", action="store_true", help="for installs that run `doubleread worker` apart")

    def run(self, **options: Any) -> None:
        if names := ", ".join(user.username for user in accounts_under_another_key()):
            self.note(
                f"The secret key has changed, so these accounts cannot pass two-step sign-in: {names}. "
                "Put the earlier key back, or run `doubleread user remove-two-step NAME` for each."
            )
        with_worker, threads = not options["no_worker"], max(1, options["threads"])
        serve(options["host"], options["port"], with_worker=with_worker, threads=threads, on_ready=self._announce)

    def _announce(self, address: str) -> None:
        text, link = f"Doubleread is running at {address}/ (Ctrl+C stops it).", None
        if needs_administrator():
            link = urljoin(address, reverse("set-up", args=[new_set_up_secret()]))
            text += f"\nIt has no administrator yet. Open this link to become one:\n\n  {link}\n"
        self.emit({"url": f"{address}/", "set_up_url": link}, text)
