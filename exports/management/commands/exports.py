from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from exports.datasets.actions import compare_exports, release_export
from exports.datasets.api import ExportSerializer
from exports.datasets.destination import copy_out
from exports.datasets.queries import outdated_masking
from exports.models import Export
from workspace.errors import InputError
from workspace.terminal.commands import BaseDoublereadCommand, table
from workspace.web import times


class Command(BaseDoublereadCommand):
    help = "List, fetch and compare the exports that have been made."

    def add_options(self, parser: CommandParser) -> None:
        self.subcommand("list", "List a project's exports.").add_argument("slug")
        fetch = self.subcommand("fetch", "Copy a stored export into a folder.")
        fetch.add_argument("slug")
        fetch.add_argument("id", type=int)
        fetch.add_argument("--out", type=Path, metavar="DIR", required=True)
        compare = self.subcommand("compare", "Show the items added, removed and relabelled between two exports.")
        compare.add_argument("slug")
        compare.add_argument("earlier", type=int)
        compare.add_argument("later", type=int)
        compare.add_argument("--limit", type=int, default=100, help="how many changes of each kind to list")

    def run_list(self, slug: str, **options: Any) -> None:
        exports = self.project(slug).exports.select_related("job").order_by("pk")
        rows = [
            (
                each.pk,
                each.format,
                times.moment(each.created_at),
                each.state,
                each.finished_at and each.manifest["rows"],
            )
            for each in exports
        ]
        text = table(("Id", "Format", "Made (UTC)", "State", "Rows"), rows) if rows else "No exports yet."
        self.emit({"exports": ExportSerializer(exports, many=True).data}, text)

    def run_fetch(self, slug: str, id: int, out: Path, **options: Any) -> None:
        export = self._export(slug, id)
        release_export(self.actor, export)
        copy_out(export, out)
        if outdated := outdated_masking(export):
            self.note(f"Warning: {outdated}")
        self.emit(export.manifest, f"Export {export.pk}: {export.manifest['rows']:,} rows in {out}")

    def run_compare(self, slug: str, earlier: int, later: int, limit: int, **options: Any) -> None:
        found = compare_exports(self.actor, self._export(slug, earlier), self._export(slug, later), limit)
        text = ", ".join(f"{getattr(found, kind):,} {kind}" for kind in ("added", "removed", "relabelled", "unchanged"))
        rows = [(c["change"], c["id"], c["model"], c["before"], c["after"], c["reason"]) for c in found.changes]
        if rows:
            text += "\n" + table(("Change", "Item", "Model", "Before", "After", "Left out because"), rows)
        self.emit(asdict(found), text)

    def _export(self, slug: str, export_id: int) -> Export:
        export = self.project(slug).exports.filter(pk=export_id).first()
        if export is None:
            raise InputError(f"{slug} has no export {export_id}. See `doubleread exports list {slug}`.")
        return export
