from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from labeling.intake.actions import import_files
from labeling.intake.command_line import add_reading_options, progress_bar, report, write_rejects
from labeling.intake.files import mapping_from_argument, settings_of
from labeling.models import Side
from workspace.errors import InputError
from workspace.terminal.commands import BaseDoublereadCommand


class Command(BaseDoublereadCommand):
    help = "Import items, with any ratings, labels and scores. The format is recognised by content."

    def add_options(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
        add_reading_options(parser)
        parser.add_argument("--side", choices=Side.values, help="pin every item to this side")
        parser.add_argument("--rejects", type=Path, metavar="FILE", help="copy the records that were not taken here")
        parser.add_argument("--dry-run", action="store_true", help="read and count, and store nothing")

    def run(self, **options: Any) -> None:
        if options["dry_run"] and options["rejects"]:
            raise InputError("A dry run writes no file. Leave out --rejects or --dry-run.")
        project = self.project(options["slug"])
        settings = settings_of(options["set"]) | ({"side": options["side"]} if options["side"] else {})
        mapping = mapping_from_argument(project, options["mapping"], settings)
        with progress_bar() as watcher:
            imports = import_files(
                self.actor,
                project,
                options["files"],
                mapping,
                skip_bad=options["skip_bad"],
                dry_run=options["dry_run"],
                watcher=watcher,
            )
        document, text = report(imports, self.note)
        if rejects := write_rejects(imports, options["rejects"]):
            self.note(f"The records that were not taken are in {rejects}")
        dry = "\nThis was a dry run: nothing was stored." if options["dry_run"] else ""
        self.emit(document | {"rejects_file": rejects}, text + dry)
