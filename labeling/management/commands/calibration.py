from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandParser

from labeling.calibration.actions import mix_in_gold, open_practice
from labeling.calibration.queries import Accuracy, calibration, gold_supplies
from labeling.rounds.plan import reviewers_named
from workspace.errors import InputError
from workspace.terminal.commands import BaseDoublereadCommand, table
from workspace.text.numbers import percent


class Command(BaseDoublereadCommand):
    help = "Show reviewers' accuracy and pace, open a practice round, or mix gold items into a round."

    def add_options(self, parser: CommandParser) -> None:
        show = self.subcommand("show", "Each reviewer's accuracy on gold and practice items, and time per item.")
        practice = self.subcommand("practice", "Open a practice round of settled items.")
        gold = self.subcommand("gold", "Mix settled items into a round, unseen.")
        for each in (show, practice, gold):
            each.add_argument("slug")
        practice.add_argument("--size", type=int, default=10, help="how many items (default: 10)")
        practice.add_argument("--reviewer", action="append", default=[], help="repeatable (default: everyone)")
        practice.add_argument("--name", default="")
        gold.add_argument("round", type=int, help="the round's id")
        gold.add_argument("--size", type=int, default=20, help="how many items to add (default: 20)")
        gold.add_argument("--share", type=float, help="of what a reviewer is given (default: as it is, at first 0.1)")
        gold.add_argument("--id", action="append", default=[], help="draw only from these items; repeatable")
        for each in (practice, gold):
            each.add_argument("--category", action="append", default=[], help="repeatable (default: any)")

    def run_show(self, **options: Any) -> None:
        project = self.project(options["slug"])
        found, gold = calibration(self.actor, project), gold_supplies(project)
        rows = [
            (row.reviewer, _in_words(row.gold.items), _in_words(row.practice.items), _rounded(row.median_seconds))
            for row in found
        ]
        headers = ("Reviewer", "Gold items right", "Practice items right", "Median seconds")
        text = "\n".join([table(headers, rows), *(each.warning for each in gold if each.warning)])
        self.emit({"reviewers": list(map(asdict, found)), "gold_rounds": list(map(asdict, gold))}, text)

    def run_practice(self, **options: Any) -> None:
        project = self.project(options["slug"])
        reviewers = reviewers_named(project, options["reviewer"])
        round = open_practice(
            self.actor,
            project,
            options["size"],
            reviewers=reviewers,
            categories=options["category"],
            name=options["name"],
        )
        size = round.round_items.count()
        self.emit({"round": round.pk, "items": size}, f"Opened {round}. Items: {size}.")

    def run_gold(self, **options: Any) -> None:
        round = self.project(options["slug"]).rounds.filter(pk=options["round"]).first()
        if round is None:
            raise InputError(f"There is no round {options['round']} in {options['slug']}.")
        narrowed = {"categories": options["category"], "source_ids": options["id"]}
        added = mix_in_gold(self.actor, round, options["size"], share=options["share"], **narrowed)
        self.emit({"round": round.pk, "items": added}, f"Gold items added to {round}: {added}.")


def _in_words(accuracy: Accuracy) -> str | None:
    if accuracy.rate is None or accuracy.ci is None:
        return None
    rate, low, high = (percent(share, 0) for share in (accuracy.rate, *accuracy.ci))
    return f"{accuracy.count} of {accuracy.n}, {rate} ({low} to {high})"


def _rounded(seconds: float | None) -> str | None:
    return None if seconds is None else f"{seconds:.1f}"
