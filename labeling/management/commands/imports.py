from typing import Any

from django.core.management.base import CommandParser

from labeling.intake.actions import set_population, undo_import, undone_message
from labeling.intake.serializers import ImportSerializer
from labeling.models import Import
from workspace.errors import InputError
from workspace.terminal.commands import BaseDoublereadCommand, table


class Command(BaseDoublereadCommand):
    help = "List a project's imports, undo one, or correct its population."

    def add_options(self, parser: CommandParser) -> None:
        self.subcommand("list", "List the imports, oldest first.").add_argument("slug")
        undo = self.subcommand("undo", "Take back an import whose items nobody has rated here.")
        population = self.subcommand("population", "Say whether an import is all traffic, flagged traffic or a test.")
        for each in (undo, population):
            each.add_argument("slug")
            each.add_argument("id", type=int)
        population.add_argument("population", choices=Import.Population.values)

    def run_list(self, **options: Any) -> None:
        imports = self.project(options["slug"]).imports.select_related("job").order_by("pk")
        rows = [
            (i.pk, i.name, i.format, i.state, i.population, i.counts.get("added"), i.counts.get("ratings"))
            for i in imports
        ]
        headers = ("Id", "File", "Format", "State", "Population", "Items", "Ratings")
        self.emit({"imports": ImportSerializer(imports, many=True).data}, table(headers, rows))

    def run_undo(self, **options: Any) -> None:
        undo_import(self.actor, found := self._import(options), in_place=True)
        self.emit(ImportSerializer(found).data, undone_message(found))

    def run_population(self, **options: Any) -> None:
        set_population(self.actor, found := self._import(options), options["population"])
        self.emit(ImportSerializer(found).data, f"{found.name}: {found.get_population_display().lower()}.")

    def _import(self, options: dict[str, Any]) -> Import:
        if found := self.project(options["slug"]).imports.filter(pk=options["id"]).first():
            return found
        raise InputError(f"There is no import {options['id']}. `doubleread imports list {options['slug']}` shows them.")
