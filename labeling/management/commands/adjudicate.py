from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandParser

from labeling.adjudication import actions, referrals
from labeling.adjudication.serializers import backlog_document, case_document
from labeling.helpers.values import chosen
from labeling.items.arguments import item_numbered
from labeling.models import Decision, Item
from rubrics.queries import current_version
from workspace.errors import InputError
from workspace.models import User
from workspace.terminal.commands import BaseDoublereadCommand, table


class Command(BaseDoublereadCommand):
    help = "List disputed items, decide them, send them back or reopen them."

    def add_options(self, parser: CommandParser) -> None:
        listing = self.subcommand("list", "List what waits for a decision, most urgent first.")
        listing.add_argument("slug")
        listing.add_argument("--limit", type=int, default=100, metavar="N")
        deciding = self._on_an_item("decide", "Decide a dispute, or overrule a final label.")
        deciding.add_argument("answers", nargs="+", metavar="QUESTION=OPTION", help="for several options, A,B")
        deciding.add_argument("--cause", choices=Decision.Cause.values, default="")
        deciding.add_argument("--corrected-reply", default="", metavar="TEXT")
        deciding.add_argument("--overrule", action="store_true", help="replace a final label; needs --reason")
        for name, summary in (("send-back", "Have an item rated afresh."), ("reopen", "Queue an item for a decision.")):
            self._on_an_item(name, summary).add_argument("--question", action="append", default=[], metavar="KEY")

    def run_list(self, **options: Any) -> None:
        document = backlog_document(self.actor, self.project(options["slug"]), min(max(options["limit"], 0), 10**9))
        rows = [
            [
                each["number"],
                each["id"],
                each["category"],
                ", ".join(f"{q}: {why}" for q, why in each["reasons"].items()),
            ]
            for each in document["disputes"]
        ]
        text = table(["Number", "Id", "Category", "Waits on"], rows, f"{document['waiting']:,} waiting")
        self.emit(document, text if document["waiting"] else "Nothing waits for a decision.")

    def run_decide(self, **options: Any) -> None:
        actor, item = self._case(options)
        multi = {
            question.key for question in current_version(item.project).rubric.questions if question.kind.takes_several
        }
        answers: dict[str, object] = {}
        for key, equals, value in (answer.partition("=") for answer in options["answers"]):
            if not equals:
                raise InputError(f"Write an answer as QUESTION=OPTION, not {key!r}.")
            answers[key] = chosen(value) if key in multi else value
        details = {name: options[name] for name in ("reason", "cause", "corrected_reply", "overrule")}
        actions.decide(actor, item, answers, **details)
        self._report(actor, item)

    def run_send_back(self, **options: Any) -> None:
        actor, item = self._case(options)
        referrals.send_back(actor, item, options["question"], reason=options["reason"])
        self._report(actor, item)

    def run_reopen(self, **options: Any) -> None:
        actor, item = self._case(options)
        referrals.reopen(actor, item, options["question"], reason=options["reason"])
        self._report(actor, item)

    def _on_an_item(self, name: str, summary: str) -> ArgumentParser:
        parser = self.subcommand(name, summary)
        parser.add_argument("slug")
        parser.add_argument("number", type=int, help="the item's number, from `adjudicate list` or `item find`")
        parser.add_argument("--reason", default="")
        parser.add_argument("--as", dest="user", metavar="NAME", help="record it under this member's name")
        return parser

    def _case(self, options: dict[str, Any]) -> tuple[User, Item]:
        project = self.project(options["slug"])
        actor = User.objects.filter(username=options["user"]).first() if options["user"] else self.actor
        if actor is None:
            raise InputError(f"There is no user {options['user']!r}.")
        return actor, item_numbered(project, options["number"])

    def _report(self, actor: User, item: Item) -> None:
        item.refresh_from_db()
        self.emit(case_document(actor, item), f"Item {item.pk}: {item.get_state_display().lower()}.")
