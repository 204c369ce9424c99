import time
from argparse import BooleanOptionalAction
from typing import Any

from django.core.management.base import CommandParser

from labeling.finding.serializers import LearnerSerializer
from labeling.finding.status import status_of
from labeling.rounds.picking import fed_rounds, feed
from labeling.similarity import actions
from workspace.terminal.commands import BaseDoublereadCommand

SECONDS_BETWEEN_NOTES = 10


class Command(BaseDoublereadCommand):
    help = "Compare a project's items by meaning: turn it on, embed what is new, and pick what open rounds are due."

    def add_options(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--question", metavar="KEY", help="what the learner learns; '' for allow or decline")
        parser.add_argument("--precedents", action=BooleanOptionalAction, help="show them to reviewers of new rounds")
        parser.add_argument("--off", action="store_true", help="turn it off, and delete the embeddings")

    def run(self, **options: Any) -> None:
        project = self.project(options["slug"])
        if options["off"]:
            actions.turn_off(self.actor, project)
            self.emit(LearnerSerializer(status_of(project)).data, "It is turned off, and the embeddings are deleted.")
            return
        actions.check_question(project, options["question"])
        self._noted_at = time.monotonic()
        actions.turn_on(self.actor, project, wait=True, watcher=self._note_progress)
        actions.change_learner(
            self.actor, project, question=options["question"], shows_precedents=options["precedents"]
        )
        for round in fed_rounds().filter(project=project):
            if any((done := feed(round)).values()):
                self.note(f"{round}: {done['picked']:,} more items, {done['second_readings']:,} second readings.")
        status = status_of(project)
        text = f"{status.embedded:,} items are embedded, by {status.model}.\n{status.learning_in_words}"
        self.emit(LearnerSerializer(status).data, text)

    def _note_progress(self, done: int, total: int | None, step: str) -> None:
        if total and time.monotonic() - self._noted_at > SECONDS_BETWEEN_NOTES:
            self._noted_at = time.monotonic()
            self.note(f"{step}: {done:,} of {total:,}")
