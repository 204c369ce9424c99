import json
from typing import Any

from django.core.management.base import CommandParser

from labeling.projects.removal import remove_project
from workspace.errors import InputError
from workspace.models import Project
from workspace.projects.actions import SETTINGS
from workspace.terminal.commands import BaseDoublereadCommand, table


class Command(BaseDoublereadCommand):
    help = "Create, list and remove projects, and change their settings."

    def add_options(self, parser: CommandParser) -> None:
        create = self.subcommand("create", "Create a project and publish its rubric as version 1.")
        create.add_argument("slug")
        create.add_argument("--rubric", required=True, metavar="FILE|BUILT-IN")
        create.add_argument("--name", default="", help="default: the rubric's name")
        create.add_argument(
            "--purpose",
            choices=Project.Purpose.values,
            default=Project.Purpose.BOTH,
            help="holds out 20%% of prompts (both, the default), all (evaluation) or none (training)",
        )
        self.subcommand("list", "List the projects.")
        self.subcommand("remove", "Remove a project that has no items.").add_argument("slug")
        settings = self.subcommand("settings", "Show a project's settings, after changing those that are given.")
        settings.add_argument("slug")
        settings.add_argument("changes", nargs="*", metavar="NAME=VALUE")

    def run_create(self, **options: Any) -> None:
        from labeling.projects.actions import create_project
        from rubrics.queries import rubric_from_argument

        rubric = rubric_from_argument(options["rubric"])
        self.warn_of_demo()
        project = create_project(self.actor, options["slug"], rubric, name=options["name"], purpose=options["purpose"])
        self.emit(
            {"slug": project.slug, "name": project.name, "purpose": project.purpose, "rubric_version": 1},
            f"Created {project.slug}, with version 1 of “{rubric.name}”.",
        )

    def run_list(self, **options: Any) -> None:
        projects = list(Project.objects.order_by("slug").values("slug", "name", "purpose"))
        self.emit(projects, table(["Slug", "Name", "Purpose"], [list(project.values()) for project in projects]))

    def run_remove(self, **options: Any) -> None:
        project = self.project(options["slug"])
        remove_project(self.actor, project)
        self.emit({"slug": project.slug}, f"Removed {project.slug}.")

    def run_settings(self, **options: Any) -> None:
        project = self.project(options["slug"])
        if options["changes"]:
            from labeling.projects.actions import update_settings

            update_settings(self.actor, project, dict(map(_parse_change, options["changes"])), wait=True)
        settings = {name: getattr(project, name) for name in SETTINGS}
        rows = [(name, json.dumps(value, ensure_ascii=False)) for name, value in settings.items()]
        self.emit(settings, table(["Setting", "Value"], rows))


def _parse_change(text: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"Write {text!r} as NAME=VALUE.")
    if name == "name":
        return name, value
    try:
        parsed = json.loads(value, parse_constant=str)
    except ValueError:
        parsed = None
    if not isinstance(parsed, bool | int | float | list):
        raise InputError(f'{name} takes true, false, a number or a list such as ["a"], not {value!r}.')
    return name, parsed
