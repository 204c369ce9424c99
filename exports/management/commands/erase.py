from dataclasses import asdict
from datetime import date
from typing import Any

from django.core.management.base import CommandParser

from exports.erasure.actions import erase_now, preview_erasure
from exports.erasure.queries import BEYOND_REACH, LEFT_SCRAPS, UNDECIDED, carriers
from exports.erasure.targets import Target
from workspace.errors import InputError
from workspace.terminal.commands import BaseDoublereadCommand, table


class Command(BaseDoublereadCommand):
    help = "Remove the text of an item, a conversation or everything before a day, for good. Counts and labels stay."

    def add_options(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        what = parser.add_mutually_exclusive_group(required=True)
        what.add_argument("--id", help="an item's id, as imported")
        what.add_argument("--conversation", metavar="ID", help="every item of this conversation")
        what.add_argument("--before", type=date.fromisoformat, metavar="YYYY-MM-DD", help="everything older, in UTC")
        parser.add_argument("--model", help="with --id: only this model's item")
        parser.add_argument("--run", help="with --id: only this run's item")
        parser.add_argument("--dry-run", action="store_true", help="count only")
        parser.add_argument("--yes", action="store_true", help="confirm, since it cannot be undone")

    def run(self, **options: Any) -> None:
        from exports.erasure.api import ErasureSerializer

        project = self.project(options["slug"])
        target = Target(**{name: options[name] for name in ("id", "model", "run", "conversation", "before")})
        _, reach = preview_erasure(self.actor, project, target)
        if reach.open_never_events:
            self.note(f"Warning: possible never-events among them: {reach.open_never_events:,}. {UNDECIDED}")
        if not (options["yes"] or options["dry_run"]):
            raise InputError(f"Items whose text this would erase for good: {reach.items:,}. Add --yes to go ahead.")
        if reach.others_in_conversation or reach.others_with_prompt:
            self.note(
                f"Warning: other items stay, and may repeat the text: {reach.others_in_conversation:,} in the same "
                f"conversations, and {reach.others_with_prompt:,} with the same prompts."
            )
        if options["dry_run"]:
            self.emit(asdict(reach), f"Items whose text would be erased: {reach.items:,}.")
            return
        erasure = erase_now(self.actor, project, target)
        rows = [(each["id"], each["format"], ", ".join(each["downloaded_by"]) or None) for each in carriers(erasure)]
        listed = table(("Export that carried it", "Format", "Downloaded by"), rows) if rows else "No export carried it."
        self.emit(ErasureSerializer(erasure).data, f"Items erased: {erasure.items:,}.\n{listed}")
        if erasure.left_scraps:
            self.note(f"Warning: {LEFT_SCRAPS}")
        self.note(BEYOND_REACH)
