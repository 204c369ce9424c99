from typing import Any

from django.core.management.base import CommandParser

from exports.reports.alerts.actions import remove_webhook, set_webhook, webhook_address
from workspace.terminal.commands import BaseDoublereadCommand


class Command(BaseDoublereadCommand):
    help = "Set where a project's never-event alerts are posted."

    def add_options(self, parser: CommandParser) -> None:
        setting = self.subcommand("set", "Set the address, and print a new signing secret.")
        setting.add_argument("slug")
        setting.add_argument("url")
        self.subcommand("show", "Show the address.").add_argument("slug")
        self.subcommand("remove", "Stop posting alerts.").add_argument("slug")

    def run_set(self, slug: str, url: str, **options: Any) -> None:
        webhook = set_webhook(self.actor, self.project(slug), url)
        self.emit(
            {"url": webhook.url, "secret": webhook.secret},
            f"Alerts are posted to {webhook.url}\nIts signing secret, shown only now: {webhook.secret}",
        )

    def run_show(self, slug: str, **options: Any) -> None:
        url = webhook_address(self.actor, self.project(slug))
        self.emit({"url": url}, f"Alerts are posted to {url}" if url else "There is no webhook.")

    def run_remove(self, slug: str, **options: Any) -> None:
        remove_webhook(self.actor, self.project(slug))
        self.run_show(slug)
