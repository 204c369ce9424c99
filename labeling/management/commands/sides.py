from typing import Any

from django.core.management.base import CommandParser

from labeling.ledger.actions import hold_out_benign_prompts, move_prompts
from labeling.ledger.queries import chosen_items
from labeling.models import Side
from workspace.terminal.commands import BaseDoublereadCommand


class Command(BaseDoublereadCommand):
    help = "Move prompts that no export has carried between the training and the held-out side."

    def add_options(self, parser: CommandParser) -> None:
        move = self.subcommand("move", "Move the prompts of some categories or items.")
        move.add_argument("slug")
        move.add_argument("--to", required=True, choices=Side.values)
        move.add_argument("--category", action="append", default=[], metavar="NAME", help="can be repeated")
        move.add_argument("--id", action="append", default=[], help="an item's id; can be repeated")
        hold_out = self.subcommand(
            "hold-out", "Enlarge the benign suite with training prompts that should be answered."
        )
        hold_out.add_argument("slug")
        hold_out.add_argument("--count", type=int, required=True, help="how many prompts to move")

    def run_move(self, slug: str, to: str, category: list[str], id: list[str], **options: Any) -> None:
        project = self.project(slug)
        moved = move_prompts(self.actor, project, chosen_items(project, category, id), to)
        self.emit(moved._asdict(), moved.in_words())

    def run_hold_out(self, slug: str, count: int, **options: Any) -> None:
        moved = hold_out_benign_prompts(self.actor, self.project(slug), count)
        self.emit(moved._asdict(), moved.in_words())
