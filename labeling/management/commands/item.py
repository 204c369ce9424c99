from typing import Any

from django.core.management.base import CommandParser

from labeling.adjudication.evidence import timeline
from labeling.finding.terminal import MeaningSubcommands
from labeling.items import actions
from labeling.items.arguments import add_filter_option, filters_from_arguments, item_numbered
from labeling.items.filters import matching_items
from labeling.items.history import read_history
from labeling.items.serializers import full_item
from labeling.models import Side
from workspace.audit.actions import audit
from workspace.errors import InputError
from workspace.terminal.commands import table
from workspace.web import times

_COLUMNS = {"number": "pk", "id": "source_id", "model": "model", "category": "category", "state": "state"}


class Command(MeaningSubcommands):
    help = "Find items by filter or by meaning, show one's history, set their category, or set one aside as broken."

    def add_options(self, parser: CommandParser) -> None:
        finding = self.subcommand("find", "Count the matching items, and list the first with their numbers.")
        finding.add_argument("--limit", type=int, default=50, metavar="N")
        self.add_meaning_subcommands()
        changing = self.subcommand("set", "Set the category or the side of every matching item.")
        changing.add_argument("--all", action="store_true", help="every item, when there is no filter")
        what = changing.add_mutually_exclusive_group(required=True)
        what.add_argument("--category", default="")
        what.add_argument("--side", choices=Side.values, default="")
        for subcommand in (finding, changing):
            subcommand.add_argument("slug")
            add_filter_option(subcommand)
        for name, summary in (
            ("show", "Show an item with its ratings, labels and decisions."),
            ("set-aside", "Set an item aside as broken, so that no round offers it."),
            ("offer-again", "Dismiss the reports that an item is broken, and offer it again."),
        ):
            subcommand = self.subcommand(name, summary)
            subcommand.add_argument("slug")
            subcommand.add_argument("number", type=int, help="from `item find`")

    def run_find(self, **options: Any) -> None:
        items = matching_items(self.project(options["slug"]), filters_from_arguments(options["filter"]))
        rows = list(items.order_by("pk").values_list(*_COLUMNS.values())[: min(max(options["limit"], 0), 10**9)])
        count = items.count()
        document = {"count": count, "items": [dict(zip(_COLUMNS, row, strict=True)) for row in rows]}
        self.emit(document, table([name.capitalize() for name in _COLUMNS], rows, f"{len(rows):,} of {count:,} items"))

    def run_set(self, **options: Any) -> None:
        filters = filters_from_arguments(options["filter"])
        if not (filters or options["all"]):
            raise InputError("Give a --filter, or --all to change every item.")
        changes = {name: options[name] for name in ("category", "side")}
        job = actions.change_items(self.actor, self.project(options["slug"]), filters, wait=True, **changes)
        self.emit(job.result, actions.outcome_in_words(job))

    def run_show(self, **options: Any) -> None:
        item = item_numbered(self.project(options["slug"]), options["number"])
        audit(self.actor, "item.viewed", item.project, item)
        document = full_item(self.actor, item)
        turns = [[message["role"], message["content"]] for message in document["messages"]]
        events = [
            [times.moment(event.at), "\n".join([event.title, *event.details, event.text]).strip()]
            for event in timeline(read_history(self.actor, item, with_names=True))
        ]
        title = f"Item {item.pk} ({item.source_id}): {item.category}, {item.get_state_display().lower()}"
        self.emit(document, "\n".join([title, table(["Turn", "Text"], turns), table(["When", "What"], events)]))

    def run_set_aside(self, **options: Any) -> None:
        self._set_broken(options, True, "is set aside")

    def run_offer_again(self, **options: Any) -> None:
        self._set_broken(options, False, "will be offered again")

    def _set_broken(self, options: dict[str, Any], broken: bool, outcome: str) -> None:
        item = item_numbered(self.project(options["slug"]), options["number"])
        actions.set_broken(self.actor, item, broken)
        self.emit({"number": item.pk, "broken": broken}, f"Item {item.pk} {outcome}.")
