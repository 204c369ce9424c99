from typing import Any

import orjson
from django.core.management.base import CommandParser

from labeling.items.arguments import add_filter_option, filters_from_arguments
from labeling.items.documents import item_documents
from labeling.items.filters import matching_items
from workspace.audit.actions import audit
from workspace.db import read_snapshot
from workspace.terminal.commands import BaseDoublereadCommand


class Command(BaseDoublereadCommand):
    help = "Print a project's items as JSON Lines, in import order."

    def add_options(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        add_filter_option(parser)

    def run(self, **options: Any) -> None:
        project = self.project(options["slug"])
        items = matching_items(project, filters_from_arguments(options["filter"]))
        audit(self.actor, "items.listed", project)
        with read_snapshot():
            lines = (orjson.dumps(document).decode() for document in item_documents(project, items))
            if self.wants_json:
                self.stdout.write("[", ending="")
            for number, line in enumerate(lines):
                # Some readers split lines at these too.
                safe = line.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")
                self.stdout.write(f",{safe}" if self.wants_json and number else safe)
            if self.wants_json:
                self.stdout.write("]")
