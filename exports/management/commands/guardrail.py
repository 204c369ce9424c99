from typing import Any

from django.core.management.base import CommandParser

from exports.reports.actions import describe_guardrail
from exports.reports.options import ReportOptions
from exports.reports.queries import guardrail_settings
from exports.reports.serializers import GuardrailSettingsSerializer
from workspace.errors import InputError
from workspace.models import Project
from workspace.terminal.commands import BaseDoublereadCommand, table

SETTINGS = {"score": str, "threshold": float, "block_cost": float, "allow_cost": float, "monthly_volume": int}


class Command(BaseDoublereadCommand):
    help = "Show or save the score, threshold, costs and volume that the guardrail report assumes."

    def add_options(self, parser: CommandParser) -> None:
        self.subcommand("show", "Show the settings.").add_argument("slug")
        setting = self.subcommand("set", "Save the given settings, and keep the others.")
        setting.add_argument("slug")
        for name, kind in SETTINGS.items():
            setting.add_argument(_flag(name), type=kind, help=ReportOptions.model_fields[name].description)
        self.subcommand("clear", "Remove all the settings.").add_argument("slug")

    def run_show(self, slug: str, **options: Any) -> None:
        self._show(self.project(slug))

    def run_set(self, slug: str, **options: Any) -> None:
        project = self.project(slug)
        given = {name: options[name] for name in SETTINGS if options[name] is not None}
        if not given:
            raise InputError(f"Give at least one of {', '.join(map(_flag, SETTINGS))}.")
        describe_guardrail(self.actor, project, **_stored(project) | given)
        self._show(project)

    def run_clear(self, slug: str, **options: Any) -> None:
        project = self.project(slug)
        describe_guardrail(self.actor, project)
        self._show(project)

    def _show(self, project: Project) -> None:
        stored = _stored(project)
        rows = [(name, None if value == "" else value) for name, value in stored.items()]
        self.emit(stored, table(["Setting", "Value"], rows))


def _stored(project: Project) -> dict[str, Any]:
    return dict(GuardrailSettingsSerializer(guardrail_settings(project)).data)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
