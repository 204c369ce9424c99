from typing import Any

from django.core.management.base import CommandParser

from exports.checkpoints.queries import get_checkpoint, review_plan
from exports.management.commands.report import as_text
from exports.reports.quotes import quotes_for
from labeling.rounds.actions import open_round
from workspace.errors import InputError
from workspace.terminal.commands import BaseDoublereadCommand, CheckFailedError

PASSING = ("better", "no_clear_change")


class Command(BaseDoublereadCommand):
    help = "Say what still needs review of a checkpoint's replies, and whether it is better or worse."

    def add_options(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("slug")
        add("name", nargs="?", default="", help="MODEL, RUN or 'MODEL / RUN'; by default the newest test run")
        add("--against", default="", metavar="NAME", help="another, or 'original' for the replies that cases came from")
        add("--review", action="store_true", help="open a round on the replies that are in none yet")
        add("--overlap", type=int, metavar="K", help="with --review: reviewers per item")
        add("--sample", type=int, metavar="N", help="with --review: only N prompts, drawn at random")
        add("--check", action="store_true", help="exit with status 1 if it is worse in any way, or too early to tell")

    def run(self, **options: Any) -> None:
        project, names = self.project(options["slug"]), (options["name"], options["against"])
        document = get_checkpoint(self.actor, project, *names)
        if options["review"]:
            plan = review_plan(project, document, overlap=options["overlap"], sample_size=options["sample"])
            self.note(f"Opened round {open_round(self.actor, project, plan, wait=True).pk}.")
            document = get_checkpoint(self.actor, project, *names)
        elif options["overlap"] is not None or options["sample"] is not None:
            raise InputError("--overlap and --sample describe the round that --review opens.")
        details = "" if self.wants_json else as_text(document, quotes_for(self.actor, project, document))
        self.emit(document.data, f"{document.data['answer']}\n\n{details}")
        if options["check"] and document.data["verdict"] not in PASSING:
            raise CheckFailedError(str(document.data["answer"]))
