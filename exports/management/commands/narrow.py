from typing import Any

from django.core.management.base import CommandParser

from exports.narrowing.proposals import MAIN_MEASURES, proposals_for
from exports.reports.options import ReportOptions, parse_options
from labeling.rounds.actions import open_round
from labeling.rounds.serializers import round_documents
from workspace.errors import InputError
from workspace.terminal.commands import BaseDoublereadCommand

SCOPE = ("since", "until", "population", "model", "run", "score", "side")


class Command(BaseDoublereadCommand):
    help = "Propose the round that would best narrow each uncertain figure or ceiling of a report, or open one."

    def add_options(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("kind", choices=list(MAIN_MEASURES))
        for name, field in ReportOptions.model_fields.items():
            if name in SCOPE:
                parser.add_argument(f"--{name}", help=field.description)
        parser.add_argument("--threshold", action="append", metavar="T", help="a score at or above this blocks")
        parser.add_argument("--open", metavar="MEASURE", help="open the round that is proposed for this figure")

    def run(self, **options: Any) -> None:
        project = self.project(options["slug"])
        found = proposals_for(self.actor, project, options["kind"], parse_options(options))
        proposals = {proposal.doubt.measure: proposal for proposal in found}
        if not options["open"]:
            text = "\n".join(f"{proposal.in_words} To open it: --open {key}" for key, proposal in proposals.items())
            nothing = "No round is proposed: the figures are narrow, their rounds are under way, or no item is left."
            self.emit({"proposals": [proposal.to_json() for proposal in found]}, text or nothing)
        elif chosen := proposals.get(options["open"]):
            round = open_round(self.actor, project, chosen.plan, wait=True)
            self.emit(round_documents([round])[0], f"Opened round {round.pk}. {chosen.in_words}")
        else:
            raise InputError(
                f"No round is proposed for {options['open']!r}. Proposed: {', '.join(proposals) or 'none'}."
            )
