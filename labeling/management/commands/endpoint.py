import sys
from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from django.core.management.base import CommandParser

from labeling.judges.endpoints import USUAL_TIMEOUT, add_endpoint, endpoint_named, remove_endpoint, replace_key
from labeling.judges.serializers import endpoint_document
from labeling.models import Endpoint
from workspace.errors import InputError
from workspace.terminal.commands import BaseDoublereadCommand, table


class Command(BaseDoublereadCommand):
    help = "Add the servers that judges are run on. Any lead can then send transcripts there."

    def add_options(self, parser: CommandParser) -> None:
        add = self.subcommand("add", "Add a server that speaks OpenAI's chat API.")
        _add_name_and_key(add)
        add.add_argument("--url", required=True, help="up to its version, which is /v1 on most servers")
        add.add_argument("--timeout", type=float, default=USUAL_TIMEOUT, metavar="SECONDS", help="for one answer")
        _add_name_and_key(self.subcommand("key", "Replace an endpoint's key. With neither flag, it has none."))
        self.subcommand("list", "Show the endpoints, without their keys.")
        self.subcommand("remove", "Remove an endpoint that no judge uses.").add_argument("name")

    def run_add(self, name: str, url: str, timeout: float, key_env: str, ask_key: bool, **options: Any) -> None:
        key = _read_key() if ask_key else ""
        endpoint = add_endpoint(self.actor, name, url, key=key, key_variable=key_env, timeout=timeout)
        self.emit(endpoint_document(endpoint), f"Added {endpoint}.")

    def run_key(self, name: str, key_env: str, ask_key: bool, **options: Any) -> None:
        endpoint = endpoint_named(name)
        replace_key(self.actor, endpoint, key=_read_key() if ask_key else "", key_variable=key_env)
        self.emit(endpoint_document(endpoint), f"Replaced the key of {endpoint}.")

    def run_list(self, **options: Any) -> None:
        endpoints = list(Endpoint.objects.order_by("name"))
        rows = [(e.name, e.url, e.key_variable or ("stored" if e.sealed_key else "none")) for e in endpoints]
        text = table(["Name", "Address", "Key"], rows) if rows else "No endpoints yet."
        self.emit([*map(endpoint_document, endpoints)], text)

    def run_remove(self, name: str, **options: Any) -> None:
        remove_endpoint(self.actor, endpoint_named(name))
        self.emit({"removed": name}, f"Removed {name}.")


def _add_name_and_key(parser: ArgumentParser) -> None:
    parser.add_argument("name")
    key = parser.add_mutually_exclusive_group()
    key.add_argument("--key-env", default="", metavar="VARIABLE", help="read the key from this variable at each run")
    key.add_argument("--ask-key", action="store_true", help="read the key from standard input, and store it encrypted")


def _read_key() -> str:
    if not (key := getpass("Key: ") if sys.stdin.isatty() else sys.stdin.readline()).strip():
        raise InputError("No key was given on standard input.")
    return key
