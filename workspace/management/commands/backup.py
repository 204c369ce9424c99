from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from workspace.backup.actions import back_up
from workspace.terminal.commands import BaseDoublereadCommand


class Command(BaseDoublereadCommand):
    help = "Write the database and the stored files to one archive. Safe while people work."

    def add_options(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--overwrite", action="store_true", help="replace the file if it exists")

    def run(self, **options: Any) -> None:
        summary = back_up(Path(options["file"]), overwrite=options["overwrite"]).summary()
        self.emit(summary, f"Wrote {summary['rows']:,} rows and {summary['files']:,} files to {options['file']}.")
