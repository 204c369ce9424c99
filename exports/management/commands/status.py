from typing import Any

from django.core.management.base import CommandParser

from exports.home.documents import status_document
from exports.home.queries import project_status
from labeling.models import Item
from workspace.terminal.commands import BaseDoublereadCommand, table


class Command(BaseDoublereadCommand):
    help = "Show where a project's work stands, and what to do next."
    finishes_owed_work = False

    def add_options(self, parser: CommandParser) -> None:
        parser.add_argument("slug")

    def run(self, **options: Any) -> None:
        project = self.project(options["slug"])
        document = status_document(project, project_status(project))
        rows = [[row["name"], *row["states"].values(), row["verdict"]] for row in document["categories"]]
        counts = table(["Category", *Item.State.labels, "Verdict"], [*rows, ["All", *document["states"].values(), ""]])
        owed = [change["message"] for change in document["owed"]]
        self.emit(document, "\n".join([counts, *owed, *(f"Next: {step['title']}" for step in document["next"])]))
