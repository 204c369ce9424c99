from argparse import BooleanOptionalAction
from datetime import date
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

import exports.datasets.tasks  # noqa: F401  (so that no other feature's jobs need loading)
from exports.datasets.actions import checked_request, export_now, release_export
from exports.datasets.catalogue import FORMATS
from exports.datasets.destination import check_destination, copy_out
from exports.datasets.options import Options
from exports.datasets.preview import dry_run
from exports.formats.manifest import Manifest, explain_left_out
from labeling.intake.command_line import progress_bar
from workspace.errors import InputError
from workspace.terminal.commands import BaseDoublereadCommand, table


class Command(BaseDoublereadCommand):
    help = "Write a training set, a test suite or a record of the labels, with a manifest."

    def add_options(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("slug")
        add("--format", required=True, metavar="FORMAT", help=", ".join(FORMATS))
        add("--out", type=Path, metavar="DIR", help="the folder to write; an earlier export there is replaced")
        add("--dry-run", action="store_true", help="count only: keep nothing and bind no prompt to a side")
        add("--include-unreliable", action="store_true", help="include categories whose verdict is `revise`")
        add("--mask", action=BooleanOptionalAction, help="mask personal data (default: all but labels and ratings)")
        add("--reviewer-names", action="store_true", help="name reviewers in `ratings`, instead of pseudonyms")
        add("--judged-turn-only", action="store_true", help="write `sft` as prompt and completion")
        for flag, name in (("category", "categories"), ("model", "models"), ("run", "runs")):
            add(f"--{flag}", dest=name, action="append", metavar="NAME", help=f"only this {flag}; can be repeated")
        add("--since", type=date.fromisoformat, metavar="YYYY-MM-DD", help="only items from this day on")
        add("--until", type=date.fromisoformat, metavar="YYYY-MM-DD", help="only items up to this day")

    def run(self, **options: Any) -> None:
        chosen = Options(**{name: options[name] for name in Options.model_fields if options[name] is not None})
        request = (self.actor, self.project(options["slug"]), options["format"], chosen)
        checked_request(*request)
        if options["dry_run"]:
            manifest = dry_run(*request, lambda *_: None)
            headline = f"Would write {manifest['rows']:,} rows."
        elif options["out"] is None:
            raise InputError("Name a folder with --out, or ask for --dry-run.")
        else:
            check_destination(options["out"])
            with progress_bar() as watcher:
                export = export_now(*request, watcher)
            release_export(self.actor, export)
            copy_out(export, options["out"])
            manifest = export.manifest
            headline = f"Export {export.pk}: {manifest['rows']:,} rows in {options['out']}"
        for warning in manifest["warnings"]:
            self.note(f"Warning: {warning}")
        self.emit(manifest, "\n".join([headline, *_tables(manifest)]))


def _tables(manifest: Manifest) -> list[str]:
    files = table(("File", "Rows"), ((name, entry["rows"] or None) for name, entry in manifest["files"].items()))
    left_out = explain_left_out(manifest)
    return [files, table(("Left out", "Why", "Items"), left_out)] if left_out else [files]
