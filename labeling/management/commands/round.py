from argparse import ArgumentParser, BooleanOptionalAction
from dataclasses import fields
from datetime import date
from typing import Any

from django.core.management.base import CommandParser

from labeling.items.arguments import add_filter_option, filters_from_arguments
from labeling.models import Round
from labeling.rounds import actions, queries
from labeling.rounds.cost import Estimate, estimate, in_words, margin_in_words
from labeling.rounds.plan import RoundPlan, build_round, reviewers_named
from labeling.rounds.serializers import RoundEstimateSerializer, round_documents
from workspace.errors import InputError
from workspace.terminal.commands import BaseDoublereadCommand, table


class Command(BaseDoublereadCommand):
    help = "Open, list, pause, change and close rounds of review."

    def add_options(self, parser: CommandParser) -> None:
        opening = self.subcommand("open", "Open a round: by default on all items in no round yet, for all reviewers.")
        opening.add_argument("slug")
        _add_plan_options(opening)
        self.subcommand("list", "List the rounds with their progress.").add_argument("slug")
        self._on_a_round("show", "Show a round's progress and strata.")
        self._on_a_round("pause", "Offer no more of a round's items.")
        self._on_a_round("resume", "Open a paused or closed round again.")
        self._on_a_round("close", "End a round. Its unfinished items become free for another.")
        change = self._on_a_round("change", "Rename a round, lower K, or replace its reviewers.")
        change.add_argument("--name")
        change.add_argument("--due", type=date.fromisoformat, dest="due_on", metavar="YYYY-MM-DD")
        change.add_argument("--overlap", type=int, metavar="K", help="fewer reviewers per item")
        who = change.add_mutually_exclusive_group()
        who.add_argument("--reviewer", action="append", metavar="NAME", help="may be repeated")
        who.add_argument("--all-reviewers", action="store_const", const=[], dest="reviewer")
        change.add_argument("--weekly", action=BooleanOptionalAction, help="start or stop the weekly repeat")

    def run_open(self, **options: Any) -> None:
        project = self.project(options["slug"])
        options["filters"] = filters_from_arguments(options["filter"])
        if options["compare"]:
            options["filters"] |= {"checkpoint": options["compare"][:1], "compared_with": options["compare"][1:]}
        options["reviewers"] = reviewers_named(project, options["reviewer"])
        options["category_groups"] = dict(each.rpartition("=")[::2] for each in options["send"])
        plan = RoundPlan(**{field.name: options[field.name] for field in fields(RoundPlan) if field.name in options})
        if options["dry_run"]:
            round = build_round(self.actor, project, plan)
            cost = estimate(round)
            self.emit(RoundEstimateSerializer(cost).data, _budget(cost))
            for warning in cost.warnings if cost.items else [actions.why_no_items(round)]:
                self.note(warning)
            return
        round = actions.open_round(self.actor, project, plan, wait=True)
        if (people := len(queries.reviewers_of(round))) < round.overlap:
            self.note(f"Each item needs {round.overlap} reviewers, and the project has {people}. Add more to finish.")
        self._show(round)

    def run_list(self, **options: Any) -> None:
        documents = round_documents(list(queries.rounds_of(self.project(options["slug"]))))
        self.emit({"rounds": documents}, _overview(documents) if documents else "No rounds yet.")

    def run_show(self, **options: Any) -> None:
        self._show(self._round(options))

    def run_pause(self, **options: Any) -> None:
        actions.pause_round(self.actor, self._round(options))
        self.run_show(**options)

    def run_resume(self, **options: Any) -> None:
        actions.resume_round(self.actor, self._round(options), wait=True)
        self.run_show(**options)

    def run_close(self, **options: Any) -> None:
        actions.close_round(self.actor, self._round(options), wait=True)
        self.run_show(**options)

    def run_change(self, **options: Any) -> None:
        round, named = self._round(options), options["reviewer"]
        reviewers = None if named is None else reviewers_named(round.project, named)
        changes = {name: options[name] for name in ("name", "overlap", "weekly", "due_on")}
        actions.change_round(self.actor, round, reviewers=reviewers, wait=True, **changes)
        self.run_show(**options)

    def _on_a_round(self, name: str, summary: str) -> ArgumentParser:
        parser = self.subcommand(name, summary)
        parser.add_argument("slug")
        parser.add_argument("round", type=int, help="its id, from `round list`")
        return parser

    def _round(self, options: dict[str, Any]) -> Round:
        round = queries.rounds_of(self.project(options["slug"])).filter(pk=options["round"]).first()
        if round is None:
            raise InputError(f"{options['slug']} has no round {options['round']}. See `doubleread round list`.")
        return round

    def _show(self, round: Round) -> None:
        (document,) = round_documents([round])
        text = "\n".join([_overview([document]), *document["shortfalls"]])
        if document["forecast"]:
            text += f"\n{document['forecast']['words']}"
        if strata := [list(stratum.values()) for stratum in document["strata"]]:
            text += "\n" + table(["Stratum", "Population", "Drawn"], strata, f"Seed {round.seed}")
        if round.is_picking:
            text += f"\nThe learner picks more in batches as ratings arrive, up to {round.sample_size:,} items."
        self.emit(document, text)


def _add_plan_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--overlap", type=int, required=True, metavar="K", help="reviewers per item")
    add("--name", default="")
    add_filter_option(parser)
    add("--compare", nargs=2, metavar=("FIRST", "SECOND"), help="two checkpoints' replies to the same prompts")
    add("--again", action="store_false", dest="only_new", help="include items that are in other rounds")
    add("--sample", type=int, dest="sample_size", metavar="N", help="draw N items at random, from each stratum")
    add("--stratify-by", choices=Round.Strata.values, default="")
    add("--stratify-judge", default="", metavar="JUDGE:QUESTION", help="the judge whose answers are the strata")
    add("--stratify-score", default="", metavar="NAME", help="the score whose five bands are the strata")
    add("--seed", type=int, help="the same seed draws the same sample")
    add("--reviewer", action="append", default=[], metavar="NAME", help="may be repeated")
    add("--question", action="append", default=[], dest="questions", metavar="KEY", help="may be repeated")
    add("--overlap-share", type=float, default=1.0, metavar="SHARE", help="K reviewers on this share, one on the rest")
    add(
        "--second-share", type=float, default=0.0, metavar="SHARE", help="K on this share too, where the learner doubts"
    )
    add("--pick", choices=Round.Pick.values, default="", help="let the learner pick the --sample N items, in batches")
    add("--extra-reviewer", action="store_true", help="ask one more reviewer on a disagreement")
    add("--standing", action="store_true", help="take in matching items as they arrive")
    add("--standing-share", type=float, default=1.0, metavar="SHARE", help="a random share of them")
    add("--mix", action="append", default=[], metavar="GROUP", help="keep a place on each item for it; may be repeated")
    add("--send", action="append", default=[], metavar="CATEGORY=GROUP", help="only that group gets the category")
    add("--due", type=date.fromisoformat, dest="due_on", metavar="YYYY-MM-DD")
    add("--weekly", action="store_true", help="repeat every week with a sample of new items")
    add("--dry-run", action="store_true", help="show the hours and the intervals that they buy, and store nothing")


def _overview(documents: list[dict[str, Any]]) -> str:
    rows = [
        [*(round[name] for name in ("id", "name", "kind", "state", "overlap")), *round["progress"].values()]
        for round in documents
    ]
    return table(["Id", "Name", "Kind", "State", "K", "Items", "Complete", "Ratings", "Wanted"], rows)


def _budget(cost: Estimate) -> str:
    text = f"{cost.items:,} of {cost.matching:,} items, {cost.ratings:,} ratings, {in_words(cost.hours)}."
    text += f"\nHeld out: {'about ' * (cost.items < cost.matching)}{cost.heldout:,} of them."
    if split := cost.proposed_split:
        text += (
            f"\nPicks measure no rate. A split of this budget: --sample {split.picked} --filter side=train for the "
            f"picks, and a round without --pick, of --sample {split.sampled} --filter side=heldout."
        )
    rows = [
        [each.label, f"{each.n:,}", margin_in_words(each.margin), margin_in_words(each.heldout_margin)]
        for each in cost.figures
    ]
    return (
        f"{text}\n{table(['From this round alone, about', 'Items', '95% interval', 'Held out only'], rows)}"
        if rows
        else text
    )
