"""Makes an empty install into a demo, once."""

import json
import secrets
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.db import transaction

from doubleread.demo.loading import load_projects
from workspace.accounts.actions import create_account
from workspace.errors import InputError
from workspace.members.actions import set_member
from workspace.models import Project, Role, User

LEAD = "demo-lead"
ACCOUNTS = {
    LEAD: Role.LEAD,
    "demo-reviewer-1": Role.REVIEWER,
    "demo-reviewer-2": Role.REVIEWER,
    "demo-adjudicator": Role.ADJUDICATOR,
    "demo-observer": Role.OBSERVER,
}


def is_loaded() -> bool:
    return Project.objects.filter(is_demo=True).exists()


def set_up_demo(actor: User) -> dict[str, str]:
    """Returns the generated passwords by username: none, if the file that kept them is gone."""
    if not is_loaded():
        if Project.objects.exists() or User.objects.filter(kind=User.Kind.PERSON).exists():
            raise InputError(
                "This install holds real projects or accounts, and the demo stays apart from those. "
                "Set DOUBLEREAD_HOME to a new folder, with no DATABASE_URL, and run it again."
            )
        _load(actor)
    return json.loads(_password_file().read_text()) if _password_file().exists() else {}


@transaction.atomic
def _load(actor: User) -> None:
    passwords = {username: secrets.token_hex(8) for username in ACCOUNTS}
    # Hashing is slow on purpose, and can run beside the import.
    with ThreadPoolExecutor(1) as pool:
        hashes = pool.map(make_password, passwords.values())
        projects = load_projects(actor)
    for (username, role), hashed in zip(ACCOUNTS.items(), hashes, strict=True):
        user = create_account(actor, username)
        user.password, user.display_name = hashed, username.replace("-", " ").capitalize()
        user.save()
        for project in projects:
            set_member(actor, project, user, role)
    _password_file().touch(mode=0o600)
    _password_file().write_text(json.dumps(passwords, indent=2))


def forget_passwords() -> None:
    _password_file().unlink(missing_ok=True)


def _password_file() -> Path:
    return Path(settings.DOUBLEREAD_HOME, "demo-passwords.json")
