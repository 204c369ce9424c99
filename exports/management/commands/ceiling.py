from typing import Any

from django.core.management.base import CommandParser

from exports.models import Ceiling
from exports.reports.actions import USUAL_MIN_ITEMS, remove_ceiling, set_ceiling
from workspace.errors import InputError
from workspace.models import Project
from workspace.terminal.commands import BaseDoublereadCommand, table


class Command(BaseDoublereadCommand):
    help = "Set the rates that a project's errors must stay under. `report --check` tests them."

    def add_options(self, parser: CommandParser) -> None:
        setting = self.subcommand("set", "Set or replace one ceiling.")
        removing = self.subcommand("remove", "Remove one ceiling.")
        self.subcommand("list", "List the ceilings.").add_argument("slug")
        for subcommand in (setting, removing):
            subcommand.add_argument("slug")
            subcommand.add_argument("measure", choices=Ceiling.Measure.values)
        setting.add_argument("rate", help="such as 5%% or 0.05")
        setting.add_argument(
            "--min-items",
            type=int,
            default=USUAL_MIN_ITEMS,
            metavar="N",
            help="the fewest settled items to judge it on (default: %(default)s)",
        )

    def run_set(self, slug: str, measure: str, rate: str, min_items: int, **options: Any) -> None:
        project = self.project(slug)
        try:
            share = round(float(rate.removesuffix("%")) / (100 if rate.endswith("%") else 1), 12)
        except ValueError as error:
            raise InputError(f"{rate!r} is not a rate. Write it like 5% or 0.05.") from error
        set_ceiling(self.actor, project, measure, share, min_items)
        self._show(project)

    def run_remove(self, slug: str, measure: str, **options: Any) -> None:
        project = self.project(slug)
        remove_ceiling(self.actor, project, measure)
        self._show(project)

    def run_list(self, slug: str, **options: Any) -> None:
        self._show(self.project(slug))

    def _show(self, project: Project) -> None:
        ceilings = list(project.ceilings.order_by("measure").values("measure", "rate", "min_items"))
        rows = [(each["measure"], f"{each['rate'] * 100:g}%", each["min_items"]) for each in ceilings]
        self.emit({"ceilings": ceilings}, table(["Measure", "Under", "On at least"], rows) if rows else "No ceilings.")
