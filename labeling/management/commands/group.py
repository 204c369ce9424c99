from typing import Any

from django.core.management.base import CommandParser

from labeling.groups import actions
from labeling.groups.queries import group_document, groups_of, members_named
from labeling.helpers.groups import group_named
from workspace.jobs.actions import finish_owed
from workspace.models import Project
from workspace.terminal.commands import BaseDoublereadCommand, table


class Command(BaseDoublereadCommand):
    help = "Put reviewers into groups, and say whose answer decides."

    def add_options(self, parser: CommandParser) -> None:
        self.subcommand("list", "List the groups.").add_argument("slug")
        setting = self.subcommand("set", "Create a group, or replace its members.")
        removing = self.subcommand("remove", "Remove a group. Its members and their ratings stay.")
        for each in (setting, removing):
            each.add_argument("slug")
            each.add_argument("group")
        setting.add_argument("reviewers", nargs="+", metavar="REVIEWER", help="a username, or a name from a file")
        deciding = self.subcommand("decide", "Let one group's answers settle a question.")
        deciding.add_argument("slug")
        deciding.add_argument("question")
        deciding.add_argument("group", nargs="?", help="with none, everyone's answers count alike")

    def run_list(self, slug: str, **options: Any) -> None:
        self._show(self.project(slug))

    def run_set(self, slug: str, group: str, reviewers: list[str], **options: Any) -> None:
        project = self.project(slug)
        actions.set_group(self.actor, project, group, members_named(project, reviewers))
        self._show(project)

    def run_remove(self, slug: str, group: str, **options: Any) -> None:
        project = self.project(slug)
        actions.remove_group(self.actor, group_named(project, group))
        self._show(project)

    def run_decide(self, slug: str, question: str, group: str | None, **options: Any) -> None:
        project = self.project(slug)
        actions.set_deciding_group(self.actor, project, question, group_named(project, group) if group else None)
        self._show(project)

    def _show(self, project: Project) -> None:
        finish_owed(project)
        groups = [group_document(group) for group in groups_of(project)]
        rows = [[group["name"], ", ".join(group["members"]), ", ".join(group["decides"])] for group in groups]
        self.emit({"groups": groups}, table(["Group", "Members", "Decides"], rows) if rows else "No groups yet.")
