import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from rich.console import Console

from exports.reports.actions import freeze_report
from exports.reports.document.model import Document
from exports.reports.document.terminal import print_document
from exports.reports.options import ReportOptions, parse_options
from exports.reports.queries import REPORTS, get_report
from exports.reports.quotes import quotes_for
from exports.reports.rendering import report_file
from workspace.errors import InputError
from workspace.terminal.commands import BaseDoublereadCommand, CheckFailedError
from workspace.terminal.streams import Styled

SHAPES: dict[str, dict[str, Any]] = {
    "by": {"metavar": "FIELD"},
    "since": {"metavar": "DAY"},
    "until": {"metavar": "DAY"},
    "population": {"choices": ["all", "flagged", "test"]},
    "side": {"choices": ["train", "heldout", "all"]},
    "compare": {"nargs": 2, "metavar": ("FIRST", "SECOND")},
    "judge": {"metavar": "NAME"},
    "epsilon": {"metavar": "E"},
    "threshold": {"action": "append", "metavar": "T"},
}


class Command(BaseDoublereadCommand):
    help = "Show a safety report, write it as a CSV or a printable file, or check it against the project's ceilings."

    def add_options(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("kind", choices=list(REPORTS))
        for name, field in ReportOptions.model_fields.items():
            parser.add_argument(f"--{name.replace('_', '-')}", help=field.description, **SHAPES.get(name, {}))
        parser.add_argument("--csv", type=Path, metavar="FILE", help="also write the figures as a CSV")
        parser.add_argument("--html", type=Path, metavar="FILE", help="also write one printable HTML file")
        parser.add_argument("--freeze", action="store_true", help="keep a dated copy, without transcript text")
        parser.add_argument("--check", action="store_true", help="exit with status 1 unless every ceiling is met")
        parser.add_argument("--strict", action="store_true", help="as --check, but the whole interval must be under it")

    def run(self, **options: Any) -> None:
        project, kind, asked = self.project(options["slug"]), options["kind"], parse_options(options)
        files: dict[str, Path] = {extension: options[extension] for extension in ("csv", "html") if options[extension]}
        for path in files.values():
            # Before a copy is frozen, which cannot be undone.
            if path.is_dir() or not path.parent.is_dir():
                raise InputError(f"{path} cannot be written. Name a file in a folder that exists.")
        dated = get_report(self.actor, project, kind, asked)
        document, checking = dated.value, options["check"] or options["strict"]
        frozen = freeze_report(self.actor, project, kind, asked) if options["freeze"] else None
        if frozen:
            self.note(f"Frozen as copy {frozen.pk}. The SHA-256 of its HTML file is {frozen.sha256}.")
        for extension, path in files.items():
            text = (
                getattr(frozen, extension)
                if frozen
                else report_file(self.actor, project, document, dated.computed_at, extension)
            )
            path.write_bytes(text.encode())
            self.note(f"Wrote {path}.")
        self.emit(
            document.data, "" if self.wants_json else as_text(document, quotes_for(self.actor, project, document))
        )
        if checking:
            _check(document, strict=options["strict"])


def as_text(document: Document, quotes: dict[int, str]) -> str:
    is_terminal = sys.stdout.isatty()
    console = Console(color_system="auto" if is_terminal else None, width=None if is_terminal else 160)
    with console.capture() as capture:
        print_document(document, quotes, console)
    return Styled("\n".join(line.rstrip() for line in capture.get().splitlines()))


def _check(document: Document, *, strict: bool) -> None:
    if not document.checks:
        raise CheckFailedError("No ceiling is set on this report, so none is met. See `doubleread ceiling set --help`.")
    failures = [
        f"{name}: {verdict.status.replace('_', ' ')}{', but uncertain' * verdict.uncertain}. {verdict.reason}"
        for name, verdict in document.checks.items()
        if not verdict.passes(strict=strict)
    ]
    if failures:
        raise CheckFailedError("\n".join(failures))
