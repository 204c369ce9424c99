from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from exports.reports.queries import frozen_copies
from exports.reports.serializers import FrozenReportDetailSerializer, FrozenReportSerializer
from workspace.errors import InputError
from workspace.terminal.commands import BaseDoublereadCommand, table
from workspace.web import times


class Command(BaseDoublereadCommand):
    help = "List and fetch the dated copies of reports that `report --freeze` keeps."

    def add_options(self, parser: CommandParser) -> None:
        self.subcommand("list", "List a project's frozen reports, newest first.").add_argument("slug")
        fetch = self.subcommand("fetch", "Write a frozen report's files as they were made. --json prints its figures.")
        fetch.add_argument("slug")
        fetch.add_argument("id", type=int)
        fetch.add_argument("--csv", type=Path, metavar="FILE", help="write the figures as a CSV")
        fetch.add_argument("--html", type=Path, metavar="FILE", help="write the printable HTML file")

    def run_list(self, slug: str, **options: Any) -> None:
        copies = frozen_copies(self.project(slug))
        rows = [(each.pk, each.kind, times.moment(each.created_at), each.scope) for each in copies]
        text = table(("Id", "Report", "Frozen (UTC)", "Covers"), rows) if rows else "No frozen reports yet."
        self.emit({"frozen_reports": FrozenReportSerializer(copies, many=True).data}, text)

    def run_fetch(self, slug: str, id: int, **options: Any) -> None:
        frozen = self.project(slug).frozen_reports.filter(pk=id).first()
        if frozen is None:
            raise InputError(f"{slug} has no frozen report {id}. See `doubleread frozen list {slug}`.")
        paths = {extension: options[extension] for extension in ("csv", "html") if options[extension]}
        if not paths and not self.wants_json:
            raise InputError("Say what to fetch: --html FILE, --csv FILE or --json.")
        for extension, path in paths.items():
            path.write_bytes(getattr(frozen, extension).encode())
            self.note(f"Wrote {path}.")
        self.emit(FrozenReportDetailSerializer(frozen).data, f"The SHA-256 of its HTML file is {frozen.sha256}.")
