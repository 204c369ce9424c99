from typing import Any

from django.core.management.base import CommandParser

from workspace.accounts.actions import create_token, revoke_token
from workspace.accounts.queries import person_named
from workspace.accounts.tokens import tokens_reaching
from workspace.errors import InputError
from workspace.models import ApiToken
from workspace.terminal.commands import BaseDoublereadCommand, table


class Command(BaseDoublereadCommand):
    help = "Create, list and revoke API tokens."

    def add_options(self, parser: CommandParser) -> None:
        create = self.subcommand("create", "Print a new token for an account. It is not shown again.")
        create.add_argument("username")
        create.add_argument("--project", metavar="SLUG", help="by default, all of the account's projects")
        create.add_argument("--scope", choices=ApiToken.Scope.values, default="full", help="what the token may do")
        create.add_argument("--name", default="Made by command", help="what it is for")
        create.add_argument("--days", type=int, help="until it expires; by default it does not")
        listing = self.subcommand("list", "List the tokens that work.")
        listing.add_argument("--project", metavar="SLUG", help="only those that reach this project")
        revoke = self.subcommand("revoke", "Stop a token from working.")
        revoke.add_argument("id", type=int)
        revoke.add_argument("--project", metavar="SLUG", help="only in this project")

    def run_create(self, **options: Any) -> None:
        owner = person_named(options["username"])
        project = self.project(options["project"]) if options["project"] else None
        token, secret = create_token(self.actor, owner, project, options["name"], options["scope"], options["days"])
        self.emit(_describe(token) | {"token": secret}, secret)

    def run_list(self, **options: Any) -> None:
        if options["project"]:
            tokens = tokens_reaching(self.project(options["project"]))
        else:
            usable = ApiToken.objects.usable().select_related("user", "project").order_by("pk")
            tokens = [token for token in usable if token.project_id not in token.closed_projects]
        rows = [
            (t.pk, t.user.username, t.name, t.project and t.project.slug, t.scope, t.expires_at and t.expires_at.date())
            for t in tokens
        ]
        self.emit(list(map(_describe, tokens)), table(["Id", "Owner", "Name", "Project", "Scope", "Expires"], rows))

    def run_revoke(self, **options: Any) -> None:
        token = ApiToken.objects.filter(pk=options["id"]).first()
        if token is None:
            raise InputError(f"There is no token {options['id']}. `doubleread token list` shows their ids.")
        project = self.project(options["project"]) if options["project"] else None
        if project and token not in tokens_reaching(project):
            raise InputError(f"Token {token.pk} does not reach {project.slug}.")
        revoke_token(self.actor, token, project)
        self.emit(_describe(token), f"The token “{token}” no longer works{f' in {project.slug}' if project else ''}.")


def _describe(token: ApiToken) -> dict[str, object]:
    return {
        "id": token.pk,
        "username": token.user.username,
        "name": token.name,
        "project": token.project.slug if token.project else None,
        "scope": token.scope,
        "active_at": token.active_at,
        "expires_at": token.expires_at,
    }
