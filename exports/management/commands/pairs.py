from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandParser

from exports.management.commands.report import as_text
from exports.pairs.actions import pair_checkpoints
from exports.pairs.queries import get_pairs, review_plan
from labeling.rounds.actions import open_round
from workspace.errors import InputError
from workspace.terminal.commands import BaseDoublereadCommand


class Command(BaseDoublereadCommand):
    help = "Say how the pairs of replies came out, or make pairs from two checkpoints."

    def add_options(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("slug")
        add("--make", nargs=2, metavar=("NAME", "AGAINST"), help="pair these two checkpoints' replies")
        add("--most", type=int, metavar="N", help="with --make: only N pairs, drawn by lot")
        add("--review", action="store_true", help="open a round on the pairs that are in none yet")
        add("--overlap", type=int, metavar="K", help="with --review: reviewers per item")

    def run(self, **options: Any) -> None:
        project = self.project(options["slug"])
        for option, needs in (("most", "make"), ("overlap", "review")):
            if options[option] is not None and not options[needs]:
                raise InputError(f"--{option} goes with --{needs}.")
        done: dict[str, object] = {}
        if options["make"]:
            name, against = options["make"]
            paired = pair_checkpoints(self.actor, project, name, against, options["most"])
            done["made"] = asdict(paired)
            self.note(paired.in_words)
        if options["review"]:
            plan = review_plan(project, get_pairs(self.actor, project), overlap=options["overlap"])
            done["round"] = open_round(self.actor, project, plan, wait=True).pk
            self.note(f"Opened round {done['round']}.")
        document = get_pairs(self.actor, project)
        self.emit({**document.data, **done}, "" if self.wants_json else as_text(document, {}))
