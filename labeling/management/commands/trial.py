from typing import Any

from django.core.management.base import CommandParser

from labeling.models import Trial
from labeling.revision.queries import trials_of
from labeling.revision.terminal import trial_text
from labeling.revision.trial_results import results_of
from labeling.revision.trials import USUAL_SIZE, start_trial, stop_trial
from rubrics.queries import rubric_from_argument
from workspace.errors import InputError
from workspace.terminal.commands import BaseDoublereadCommand


class Command(BaseDoublereadCommand):
    help = "Try a rubric on fresh random items before publishing it."

    def add_options(self, parser: CommandParser) -> None:
        start = self.subcommand("start", "Draw one sample for the published version and one for the new.")
        start.add_argument("slug")
        start.add_argument("file", nargs="?", metavar="FILE|BUILT-IN", help="default: the project's draft")
        start.add_argument("--category", default="", help="default: all")
        start.add_argument("--size", type=int, help=f"items in each sample (default: {USUAL_SIZE})")
        start.add_argument("--overlap", type=int, metavar="K", help="reviewers per item")
        start.add_argument("--after-only", action="store_true", help="no sample under the published version")
        start.add_argument("--seed", type=int)
        self.subcommand("list", "Show every trial, newest first.").add_argument("slug")
        for name, summary in (("show", "Show a trial's progress and result."), ("stop", "End a trial early.")):
            one = self.subcommand(name, summary)
            one.add_argument("slug")
            one.add_argument("trial", type=int, nargs="?", metavar="ID", help="default: the latest")

    def run_start(self, **options: Any) -> None:
        project = self.project(options["slug"])
        rubric = rubric_from_argument(options["file"]) if options["file"] else None
        given = {name: options[name] for name in ("category", "size", "overlap", "seed")}
        self._show(start_trial(self.actor, project, rubric, with_before=not options["after_only"], **given))

    def run_list(self, **options: Any) -> None:
        documents = [results_of(trial).as_json() for trial in trials_of(self.project(options["slug"]))]
        self.emit(documents, "\n\n".join(map(trial_text, documents)) or "No trials yet.")

    def run_show(self, **options: Any) -> None:
        self._show(self._trial(options["slug"], options["trial"]))

    def run_stop(self, **options: Any) -> None:
        trial = self._trial(options["slug"], options["trial"])
        stop_trial(self.actor, trial)
        self._show(trial)

    def _trial(self, slug: str, trial_id: int | None) -> Trial:
        trials = trials_of(self.project(slug))
        trial = (trials if trial_id is None else trials.filter(pk=trial_id)).first()
        if trial is None:
            raise InputError(f"{slug} has no {'trials yet' if trial_id is None else f'trial {trial_id}'}.")
        return trial

    def _show(self, trial: Trial) -> None:
        document = results_of(trial).as_json()
        self.emit(document, trial_text(document))
