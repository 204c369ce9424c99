import sys
from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction
from django.forms import model_to_dict
from django.template.defaultfilters import yesno

from workspace.accounts.actions import change_profile, create_account, create_sign_in_link, create_token
from workspace.accounts.administration import CHANGES, change_account, feed_warnings
from workspace.accounts.forms import ProfileForm
from workspace.accounts.lockout import locked_usernames
from workspace.accounts.queries import find_person, people_in_detail, person_named
from workspace.accounts.tokens import feed_warning
from workspace.errors import InputError
from workspace.members.actions import invite, remove_member, revoke_invitation, set_member
from workspace.models import ApiToken, Invitation, Role, User
from workspace.terminal.commands import BaseDoublereadCommand, table
from workspace.text import storable
from workspace.web.links import absolute_url


class Command(BaseDoublereadCommand):
    help = "Add, invite, list and remove the people of a project, and look after their accounts."

    def add_options(self, parser: CommandParser) -> None:
        add = self.subcommand("add", "Give an account a role in a project, and create the account if it is new.")
        add.add_argument("name")
        add.add_argument("--token", action="store_true", help="also print an API token for this project")
        add.add_argument("--scope", choices=ApiToken.Scope.values, default="full", help="what the token may do")
        invitation = self.subcommand("invite", "Print a one-time link with which someone joins a project.")
        remove = self.subcommand("remove", "Take someone out of a project. Their ratings stay.")
        remove.add_argument("name")
        listing = self.subcommand("list", "List a project's members.")
        invitations = self.subcommand("invitations", "List a project's open invitations.")
        uninvite = self.subcommand("uninvite", "Stop an invitation's link from working.")
        uninvite.add_argument("id", type=int)
        invitation.add_argument("--note", default="", help="who it is for")
        for each in (add, invitation, remove, listing, invitations, uninvite):
            each.add_argument("--project", required=True, metavar="SLUG")
        for each in (add, invitation):
            each.add_argument("--role", required=True, choices=Role.values)

        self.subcommand("accounts", "List every account, and how it signs in.")
        profile = self.subcommand("set", "Change the name that an account shows, or its address for alerts.")
        profile.add_argument("name")
        profile.add_argument("--display-name")
        profile.add_argument("--email", help='"" removes it')
        for name, summary in {
            "admin": "Make an account an administrator, and create it if it is new.",
            "reset": "Print a one-time link with which someone chooses a new password.",
            **{name: change.summary for name, change in CHANGES.items() if name != "admin"},
        }.items():
            (change := self.subcommand(name, summary)).add_argument("name")
            if name == "deactivate":
                for each in (add, remove, change):
                    each.add_argument("--yes", action="store_true", help="do not ask before ending a live feed")

    def run(self, **options: Any) -> None:
        if options["subcommand"] in CHANGES.keys() - {"admin"}:
            user = person_named(options["name"])
            if options["subcommand"] == "deactivate":
                self._warn_first(" ".join(feed_warnings(user)), options)
            self.emit({"username": user.username}, change_account(self.actor, user, options["subcommand"]))
        else:
            super().run(**options)

    def _warn_first(self, warning: str, options: dict[str, Any]) -> None:
        """A script is not asked, so it gets the warning in its log and goes on."""
        if warning:
            self.note(f"Warning: {warning}")
        if warning and sys.stdin.isatty() and not options.get("yes"):
            self.note("Go on? [y/N]")
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                raise InputError("Nothing was changed.")

    def run_admin(self, **options: Any) -> None:
        with transaction.atomic():
            user = find_person(options["name"]) or create_account(self.actor, options["name"])
            text = change_account(self.actor, user, "admin")
            link = self._reset_link(user) if user.is_active and not user.has_usable_password() else None
        text += f"\nOne-time link to choose a password: {link}" if link else ""
        self.emit({"username": user.username, "sign_in_url": link}, text)

    def run_reset(self, **options: Any) -> None:
        user = person_named(options["name"])
        link = self._reset_link(user)
        self.emit({"username": user.username, "sign_in_url": link}, link)

    def _reset_link(self, user: User) -> str:
        return absolute_url("sign-in-link", create_sign_in_link(self.actor, user, resets_password=True))

    def run_accounts(self, **options: Any) -> None:
        locked = locked_usernames()
        accounts = [
            {
                "username": user.username,
                "name": user.display_name,
                "email": user.email,
                "administrator": user.is_superuser,
                "active": user.is_active,
                "two_step": vars(user)["has_two_step"],
                "locked_out": user.username.lower() in locked,
                "projects": vars(user)["project_count"],
            }
            for user in people_in_detail()
        ]
        headers = ["Username", "Name", "Email", "Administrator", "Active", "Two-step", "Locked out", "Projects"]
        rows = [[yesno(cell) if isinstance(cell, bool) else cell for cell in each.values()] for each in accounts]
        self.emit(accounts, table(headers, rows))

    def run_set(self, **options: Any) -> None:
        user = person_named(options["name"])
        given = {name: options[name] for name in ProfileForm.base_fields if options[name] is not None}
        if not given:
            raise InputError("Give --display-name, --email or both.")
        form = ProfileForm(model_to_dict(user, ProfileForm.base_fields) | given)
        if not form.is_valid():
            raise InputError(" ".join(f"--{name.replace('_', '-')}: {each[0]}" for name, each in form.errors.items()))
        change_profile(self.actor, user, **form.cleaned_data)
        self.emit({"username": user.username, "name": user.display_name, "email": user.email}, "Saved.")

    def run_add(self, **options: Any) -> None:
        project, role = self.project(options["project"]), options["role"]
        link = token = None
        known = find_person(options["name"])
        self._warn_first(warning := feed_warning(project, known, role) if known else "", options)
        with transaction.atomic():
            user = known or create_account(self.actor, options["name"])
            set_member(self.actor, project, user, role)
            if user.is_active and not user.has_usable_password():
                link = absolute_url("sign-in-link", create_sign_in_link(self.actor, user))
            if options["token"]:
                token = create_token(self.actor, user, project, "Made by command", options["scope"])[1]
        lines = [f"{user.username} is in {project.slug} as {role}."]
        lines += [warning] if warning else []
        lines += [f"One-time sign-in link: {link}"] if link else []
        lines += [f"API token, not shown again: {token}"] if token else []
        document = {"username": user.username, "role": role, "token": token, "sign_in_url": link}
        self.emit(document, "\n".join(lines))

    def run_invite(self, **options: Any) -> None:
        note = storable(options["note"])[:150]
        invitation, secret = invite(self.actor, self.project(options["project"]), options["role"], note)
        url = absolute_url("join", secret)
        self.emit(_describe_invitation(invitation) | {"url": url}, url)

    def run_invitations(self, **options: Any) -> None:
        found = list(self.project(options["project"]).invitations.usable().order_by("pk"))
        rows = [(each.pk, each.role, each.label, each.expires_at.date()) for each in found]
        self.emit(list(map(_describe_invitation, found)), table(["Id", "Role", "For", "Expires"], rows))

    def run_uninvite(self, **options: Any) -> None:
        invitation = self.project(options["project"]).invitations.usable().filter(pk=options["id"]).first()
        if invitation is None:
            raise InputError(f"There is no open invitation {options['id']}. `doubleread user invitations` lists them.")
        revoke_invitation(self.actor, invitation)
        self.emit({"id": invitation.pk}, f"Invitation {invitation.pk} no longer works.")

    def run_remove(self, **options: Any) -> None:
        project, user = self.project(options["project"]), find_person(options["name"])
        if user is None or not project.memberships.filter(user=user).exists():
            raise InputError(f"{options['name']!r} is not in {project.slug}.")
        self._warn_first(warning := feed_warning(project, user), options)
        remove_member(self.actor, project, user)
        text = f"{user.username} is no longer in {project.slug}. {warning}".strip()
        self.emit({"username": user.username, "warning": warning or None}, text)

    def run_list(self, **options: Any) -> None:
        memberships = self.project(options["project"]).memberships.order_by("user__username")
        rows = list(memberships.values_list("user__username", "role"))
        self.emit([{"username": name, "role": role} for name, role in rows], table(["Username", "Role"], rows))


def _describe_invitation(invitation: Invitation) -> dict[str, object]:
    return {"id": invitation.pk, "role": invitation.role, "note": invitation.label, "expires_at": invitation.expires_at}
