from argparse import ArgumentParser, BooleanOptionalAction
from typing import Any

from django.core.management.base import CommandParser

from labeling.intake.command_line import progress_bar
from labeling.items.arguments import add_filter_option, filters_from_arguments
from labeling.judges.actions import SETTINGS, add_judge, change_judge, remove_judge
from labeling.judges.drafts import HINT, draft_changes
from labeling.judges.endpoints import endpoint_named
from labeling.judges.misses import list_misses
from labeling.judges.prompts import instructions_of, policy_of
from labeling.judges.queries import judge_named, judges_of, run_document, run_in_words, runs_of
from labeling.judges.runs import USUAL_DRAFT_SIZE, Plan, plan_draft, plan_run, start_run
from labeling.judges.serializers import judge_document
from labeling.models import Judge, JudgeRun
from rubrics.queries import current_version
from workspace.errors import InputError
from workspace.jobs.actions import finish_job, reserve_job
from workspace.terminal.commands import BaseDoublereadCommand, table


class Command(BaseDoublereadCommand):
    help = "Have a model answer the rubric's questions. `doubleread report SLUG judges` holds it to the reviewers."

    def add_options(self, parser: CommandParser) -> None:
        add = self._about_one("add", "Add a judge. Nothing is sent until it is run, or told to keep up.")
        add.add_argument("--endpoint", required=True, metavar="NAME")
        add.add_argument("--model", required=True, help="as the endpoint knows it")
        add.add_argument("--question", action="append", default=[], metavar="KEY", help="default: all with options")
        _add_settings(add)
        _add_settings(self._about_one("set", "Change a judge's settings."))
        run = self._about_one("run", "Send the items that it has not replied to, or whose answers are stale.")
        add_filter_option(run)
        run.add_argument("--limit", type=int, metavar="N", help="at most this many items, at random")
        run.add_argument("--retry", action="store_true", help="ask again where it gave no usable answer")
        trial = self._about_one("try-draft", "Show which answers on settled items the draft rubric would change.")
        trial.add_argument("--size", type=int, default=USUAL_DRAFT_SIZE, metavar="N")
        trial.add_argument("--category", default="", help="default: all")
        for sending in (run, trial):
            sending.add_argument("--max-tokens", type=int, metavar="N", help="stop at this many")
            sending.add_argument("--dry-run", action="store_true", help="only count the items and estimate the tokens")
        self._about_one("runs", "Show its latest runs.")
        self._about_one("prompt", "Print its system prompt.")
        misses = self._about_one("misses", "List where it differs from the final label, and why. Imported ones too.")
        misses.add_argument("--question", default="", metavar="KEY")
        misses.add_argument("--limit", type=int, default=50, metavar="N")
        remove = self._about_one("remove", "Remove a judge.")
        remove.add_argument("--with-labels", action="store_true", help="delete its labels too")
        self.subcommand("list", "Show the judges that are run here.").add_argument("slug")
        self.subcommand("policy", "Print the rubric as a policy for an assistant or a guardrail.").add_argument("slug")

    def run_add(self, slug: str, name: str, endpoint: str, model: str, question: list[str], **options: Any) -> None:
        project, settings = self.project(slug), _settings(options)
        judge = add_judge(self.actor, project, name, endpoint_named(endpoint), model, question, settings)
        self.emit(judge_document(judge), f"Added {judge}, which answers: {', '.join(judge.questions)}.")

    def run_set(self, **options: Any) -> None:
        change_judge(self.actor, judge := self._judge(options), _settings(options))
        document = judge_document(judge)
        self.emit(document, table(["Setting", "Value"], [(name, document[name]) for name in SETTINGS]))

    def run_list(self, slug: str, **options: Any) -> None:
        documents = [*map(judge_document, judges_of(self.project(slug)))]
        columns = ("name", "endpoint", "model", "answered", "stale", "no_answer")
        rows = [[document[name] for name in columns] for document in documents]
        headers = [name.replace("_", " ").capitalize() for name in columns]
        self.emit(documents, table(headers, rows) if rows else "No judges yet.")

    def run_run(self, limit: int | None, retry: bool, **options: Any) -> None:
        filters = filters_from_arguments(options["filter"])
        plan = plan_run(self.actor, self._judge(options), filters, limit=limit, retry=retry)
        if run := self._carry_out(plan, options):
            self.emit(plan.to_json() | (document := run_document(run)), run_in_words(document))

    def run_try_draft(self, size: int, category: str, **options: Any) -> None:
        plan = plan_draft(self.actor, self._judge(options), size=size, category=category)
        if run := self._carry_out(plan, options):
            result, columns = draft_changes(self.actor, run), ("number", "question", "before", "after", "final")
            rows = [[change[name] for name in (*columns, "rationale")] for change in result["changes"]]
            headers = ["Item", "Question", "Published", "Draft", "Final label", "Its reason under the draft"]
            text = "\n".join([result["summary"], *([table(headers, rows)] if rows else []), HINT])
            self.emit(run_document(run) | {"draft": result}, text)

    def run_runs(self, **options: Any) -> None:
        documents = [*map(run_document, runs_of(self._judge(options))[:50])]
        rows = [(run["id"], run["kind"], run["state"], f"{run_in_words(run)} {run['error']}") for run in documents]
        self.emit(documents, table(["Run", "Kind", "State", "Result"], rows) if rows else "No runs yet.")

    def run_prompt(self, **options: Any) -> None:
        version = current_version((judge := self._judge(options)).project)
        text = instructions_of(judge, version.rubric)
        self.emit({"rubric_version": version.number, "text": text}, text)

    def run_policy(self, slug: str, **options: Any) -> None:
        version = current_version(project := self.project(slug))
        text = policy_of(project, version.rubric)
        self.emit({"rubric_version": version.number, "text": text}, text)

    def run_misses(self, slug: str, name: str, question: str, limit: int, **options: Any) -> None:
        misses = list_misses(self.actor, self.project(slug), name, question, max(limit, 0))
        rows = [[miss[key] for key in ("id", "question", "judge", "rationale", "final", "reason")] for miss in misses]
        headers = ["Item", "Question", "The judge", "Its rationale", "Final label", "The adjudicator's reason"]
        self.emit(misses, table(headers, rows) if rows else "It differs from no final label.")

    def run_remove(self, with_labels: bool, **options: Any) -> None:
        remove_judge(self.actor, self._judge(options), with_labels=with_labels)
        self.emit({"removed": options["name"]}, f"Removed {options['name']}.")

    def _carry_out(self, plan: Plan, options: dict[str, Any]) -> JudgeRun | None:
        if options["dry_run"]:
            self.emit(plan.to_json(), plan.in_words())
            return None
        self.note(plan.in_words())
        run = start_run(self.actor, plan, options["max_tokens"], reserve_job)
        assert run.job
        try:
            with progress_bar() as watcher:
                finish_job(run.job, watcher)
        except InputError as error:
            raise InputError(f"{error} So far: {run_in_words(run_document(run))}") from error
        return run

    def _about_one(self, name: str, summary: str) -> ArgumentParser:
        parser = self.subcommand(name, summary)
        parser.add_argument("slug")
        parser.add_argument("name", help="the judge's")
        return parser

    def _judge(self, options: dict[str, Any]) -> Judge:
        return judge_named(self.project(options["slug"]), options["name"])


def _add_settings(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--mask", dest="masks", action=BooleanOptionalAction, help="mask personal data before sending (default)")
    add("--keep-up", dest="keeps_up", action=BooleanOptionalAction, help="have the worker judge items as they arrive")
    add("--daily-tokens", type=int, metavar="N", help="the most that keeping up spends in 24 hours; 0 for no cap")
    add("--precedents", type=int, metavar="N", help="decisions on similar training items, sent with each item")
    add("--concurrency", type=int, metavar="N", help="requests at a time (default: 8)")
    add("--answer-tokens", type=int, metavar="N", help="a longer answer is cut off (default: 2000)")


def _settings(options: dict[str, Any]) -> dict[str, Any]:
    given = {name: options[name] for name in SETTINGS if options[name] is not None}
    return given | ({"daily_tokens": None} if given.get("daily_tokens") == 0 else {})
