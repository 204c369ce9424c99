from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from workspace.backup.actions import restore
from workspace.terminal.commands import BaseDoublereadCommand


class Command(BaseDoublereadCommand):
    help = "Check a backup and load it, into SQLite or PostgreSQL. Stop the server first."
    # The database may be damaged, or newer than this release. Both are reasons to restore.
    prepares_database = False

    def add_options(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--overwrite", action="store_true", help="replace the data that this install holds")
        parser.add_argument(
            "--remove-two-step",
            action="store_true",
            help="if the backup's secret key is lost: turn off two-step sign-in for the accounts that need it",
        )

    def run(self, **options: Any) -> None:
        choices = {name: options[name] for name in ("overwrite", "remove_two_step")}
        summary = restore(Path(options["file"]), **choices).summary()
        self.emit(summary, f"Restored {summary['rows']:,} rows and {summary['files']:,} files.")
