import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from exports.names.actions import ListChange, add_names, clear_names, count_names, remove_names
from workspace.errors import InputError
from workspace.terminal.commands import BaseDoublereadCommand
from workspace.text.encodings import encoding_of
from workspace.text.garbled import looks_garbled


class Command(BaseDoublereadCommand):
    help = "Keep a list of names and identifiers to mask in every item. It is stored so that it cannot be read back."

    def add_options(self, parser: CommandParser) -> None:
        for name, summary in (("add", "Add a file's entries."), ("remove", "Take a file's entries off the list.")):
            change = self.subcommand(name, summary)
            change.add_argument("slug")
            change.add_argument("file", help="text or CSV with an entry on each line or in each cell; - reads stdin")
        self.subcommand("count", "Say how many entries the list has.").add_argument("slug")
        clear = self.subcommand("clear", "Empty the list.")
        clear.add_argument("slug")
        clear.add_argument("--yes", action="store_true", help="confirm, since the names then leave unmasked")

    def run_add(self, slug: str, file: str, **options: Any) -> None:
        self._report(add_names(self.actor, self.project(slug), _text_of(file)))

    def run_remove(self, slug: str, file: str, **options: Any) -> None:
        self._report(remove_names(self.actor, self.project(slug), _text_of(file)))

    def run_count(self, slug: str, **options: Any) -> None:
        listed = count_names(self.actor, self.project(slug))
        self.emit(asdict(ListChange(listed)), f"On the list: {listed:,}.")

    def run_clear(self, slug: str, yes: bool, **options: Any) -> None:
        if not yes:
            raise InputError("The listed names would leave unmasked from then on. Add --yes to go ahead.")
        self._report(clear_names(self.actor, self.project(slug)))

    def _report(self, change: ListChange) -> None:
        for note in change.notes:
            self.note(note)
        self.emit(asdict(change), change.in_words())


def _text_of(file: str) -> str:
    data = sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
    text = data.decode(encoding_of(data), errors="replace")
    if "\0" in text or "\ufffd" in text or looks_garbled(text):
        raise InputError(f"{file} is not plain text. From a spreadsheet, save the list as CSV UTF-8.")
    return text
