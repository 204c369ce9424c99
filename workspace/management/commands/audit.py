import json
from typing import Any

from django.core.management.base import CommandParser

from workspace.audit.download import as_csv, download_log
from workspace.terminal.commands import BaseDoublereadCommand

FILTERS = {
    "actor": "a username or a name",
    "action": "such as item.rated",
    "target": "such as item:12",
    "since": "a date, as YYYY-MM-DD",
    "until": "a date, inclusive",
}


class Command(BaseDoublereadCommand):
    help = "Print an audit log as CSV, newest first."

    def add_options(self, parser: CommandParser) -> None:
        parser.add_argument("slug", nargs="?", help="a project; without one, the log of accounts and sign-ins")
        for name, meaning in FILTERS.items():
            parser.add_argument(f"--{name}", default="", help=meaning)

    def run(self, **options: Any) -> None:
        project = self.project(options["slug"]) if options["slug"] else None
        entries = download_log(self.actor, project, {name: options[name] for name in FILTERS})
        if not self.wants_json:
            for text in as_csv(entries):
                self.stdout.write(text, ending="")
            return
        # One document, written as it is read: a log can hold millions of entries.
        self.stdout.write("[", ending="")
        for number, entry in enumerate(entries):
            self.stdout.write(f"{',' if number else ''}\n  {json.dumps(entry)}", ending="")
        self.stdout.write("\n]")
