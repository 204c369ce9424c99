from dataclasses import asdict
from typing import Any
from urllib.parse import urljoin

from django.conf import settings
from django.core.management.base import CommandParser
from django.urls import reverse

from doubleread.demo.removal import plan_removal, remove_demo
from doubleread.demo.setup import ACCOUNTS, LEAD, is_loaded, set_up_demo
from doubleread.server import DEFAULT_PORT, check_settings, serve
from workspace.accounts.actions import create_sign_in_link
from workspace.models import User
from workspace.terminal.commands import BaseDoublereadCommand, table


class Command(BaseDoublereadCommand):
    help = "Load three example projects with simulated ratings, and start the server."

    def add_options(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=DEFAULT_PORT)
        parser.add_argument("--no-serve", action="store_true", help="load only; start later with `doubleread serve`")
        parser.add_argument("--remove", action="store_true", help="delete the demo's projects and accounts instead")
        parser.add_argument("--with-added-imports", action="store_true", help="with --remove: delete your imports too")

    def run(self, **options: Any) -> None:
        if options["remove"]:
            self._remove(with_added_imports=options["with_added_imports"])
        else:
            self._start(**options)

    def _remove(self, *, with_added_imports: bool) -> None:
        if plan_removal(self.actor).added_imports and not with_added_imports:
            self.note("To confirm, add --with-added-imports.")
        removal = remove_demo(self.actor, with_added_imports=with_added_imports)
        for name in removal.left_without_lead:
            self.note(f"“{name}” now has no lead. An administrator can name one.")
        self.emit(asdict(removal), "The demo's projects and accounts are removed.")

    def _start(self, **options: Any) -> None:
        if not options["no_serve"]:
            check_settings(options["port"])
        if not is_loaded():
            self.note("Loading the demo…")
        passwords = set_up_demo(self.actor)
        accounts = [{"username": name, "role": ACCOUNTS[name], "password": word} for name, word in passwords.items()]

        def announce(address: str) -> None:
            secret = create_sign_in_link(self.actor, User.objects.get(username=LEAD))
            link = urljoin(address, reverse("sign-in-link", args=[secret]))
            state = "is loaded. `doubleread serve` starts it" if options["no_serve"] else "is running"
            lines = [
                f"The demo {state} at {address}/",
                "Its transcripts are made up, and its ratings are simulated.",
                f"\nSign in as the lead with this link, which works once:\n\n  {link}",
            ]
            if accounts:
                rows = [list(account.values()) for account in accounts]
                lines += ["\nOr sign in with a password:", table(["Username", "Role", "Password"], rows)]
            self.emit({"url": f"{address}/", "link": link, "accounts": accounts}, "\n".join(lines))

        if options["no_serve"]:
            announce(settings.PUBLIC_URL or f"http://127.0.0.1:{options['port']}")
        else:
            serve(port=options["port"], on_ready=announce)
