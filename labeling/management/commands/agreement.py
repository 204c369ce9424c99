from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandParser

from labeling.agreement import documents, queries, terminal
from labeling.agreement.scope import Scope
from labeling.groups.figures import group_figures
from labeling.groups.terminal import groups_text
from labeling.helpers.groups import who_decides
from workspace.errors import InputError
from workspace.terminal.commands import BaseDoublereadCommand, CheckFailedError
from workspace.text import storable


class Command(BaseDoublereadCommand):
    help = "Show how well reviewers agree, per question and category, worst first."

    def add_options(self, parser: CommandParser) -> None:
        parser.add_argument("slug", metavar="SLUG")
        parser.add_argument(
            "--by",
            metavar="FIELD",
            default="",
            help="category (the default), model, run, stage, side, round, version, a question's key or a metadata key",
        )
        parser.add_argument("--round", metavar="ID", type=int, help="only this round's ratings")
        parser.add_argument("--rubric-version", metavar="N", type=int, help="only ratings given under this version")
        parser.add_argument("--diagnose", metavar="QUESTION", help="show confused options and compare the reviewers")
        parser.add_argument("--group", metavar="VALUE", help="with --diagnose: only this value of --by")
        parser.add_argument("--groups", nargs=2, metavar=("FIRST", "SECOND"), help="within and between two groups")
        parser.add_argument("--check", action="store_true", help="exit 1 if any category is held back")

    def run(self, **options: Any) -> None:
        project = self.project(options["slug"])
        scope = Scope(storable(options["by"]), options["round"], options["rubric_version"])
        for sentence in who_decides(project).values():
            self.note(sentence)
        if options["groups"]:
            if scope != Scope() or options["diagnose"] or options["group"]:
                raise InputError("--groups covers every round, by category. It goes with --check alone.")
            compared = group_figures(project, *options["groups"])
            self.emit(asdict(compared), "" if self.wants_json else groups_text(compared))
        elif options["diagnose"]:
            diagnosis = queries.diagnose(project, scope, options["diagnose"], options["group"]).value
            document = documents.diagnosis_document(self.actor, project, diagnosis)
            self.emit(document, "" if self.wants_json else terminal.diagnosis_text(diagnosis.cell, document))
        elif options["group"]:
            raise InputError("--group goes with --diagnose QUESTION.")
        else:
            figures = queries.agreement_figures(project, scope).value
            document = documents.figures_document(self.actor, project, figures)
            self.emit(document, "" if self.wants_json else terminal.figures_text(figures))
        if options["check"] and (held_back := queries.verdicts_beside_figures(project).held_back):
            names = "; ".join(f"{key}: {', '.join(sorted(categories))}" for key, categories in held_back.items())
            raise CheckFailedError(f"Held back until the rubric is revised. {names}.")
