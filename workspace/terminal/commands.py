"""What every command shares: a ready database, `--json`, and errors without a traceback."""

import argparse
import json
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

from django.core.exceptions import PermissionDenied
from django.core.management.base import BaseCommand, CommandError, CommandParser, OutputWrapper
from django.core.serializers.json import DjangoJSONEncoder

from workspace.accounts.actions import command_line_actor
from workspace.db.install import prepare_database
from workspace.errors import InputError, describe_outage
from workspace.jobs.actions import finish_owed
from workspace.jobs.owed import owed_in_words, owed_jobs
from workspace.models import Project, User
from workspace.projects.queries import demo_warning
from workspace.terminal.streams import flush_or_abandon, stop_as_on_ctrl_c, until_closed, without_control_codes


class CheckFailedError(CommandError):
    """A check that the user asked for did not pass: exit status 1."""


class _TextOnly(OutputWrapper):
    def write(self, msg: str = "", style_func: Callable[[str], str] | None = None, ending: str | None = None) -> None:  # type: ignore[override]
        super().write(without_control_codes(msg), style_func, ending)


class BaseDoublereadCommand(BaseCommand):
    """Subclasses define `add_options` and `run`. With subcommands, `run` defaults to calling `run_NAME`."""

    requires_system_checks = []
    suppressed_base_arguments = {
        "--force-color",
        "--no-color",
        "--pythonpath",
        "--settings",
        "--traceback",
        "--verbosity",
        "--version",
    }
    prepares_database = True
    finishes_owed_work = True
    wants_json = False
    _owns_the_process = False  # not so under `call_command`
    _project: Project | None = None

    def add_options(self, parser: CommandParser) -> None:
        raise NotImplementedError

    def run(self, **options: Any) -> None:
        getattr(self, f"run_{options['subcommand'].replace('-', '_')}")(**options)

    def add_arguments(self, parser: CommandParser) -> None:
        self._parser = parser
        _add_json_flag(parser)
        self.add_options(parser)

    def subcommand(self, name: str, summary: str) -> argparse.ArgumentParser:
        subcommands = vars(self._parser).get("subcommands")
        if subcommands is None:
            subcommands = self._parser.add_subparsers(dest="subcommand", required=True)
            vars(self._parser)["subcommands"] = subcommands
        parser: argparse.ArgumentParser = subcommands.add_parser(name, help=summary, description=summary)
        _add_json_flag(parser)
        return parser

    def run_from_argv(self, argv: list[str]) -> None:
        self._owns_the_process = True
        stop_as_on_ctrl_c()
        super().run_from_argv(argv)

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except CommandError as error:
            if not self._owns_the_process:
                raise
            flush_or_abandon(sys.stdout)
            # Django would start the line with the exception's class name.
            with until_closed(sys.stderr):
                self.stderr.write(f"{'Check failed' if error.returncode == 1 else 'Error'}: {error}")
            sys.exit(error.returncode)

    def handle(self, *args: Any, **options: Any) -> None:
        self.wants_json = options.get("json", False)
        self.stdout = _TextOnly(options.get("stdout") or sys.stdout)
        self.stderr = _TextOnly(options.get("stderr") or sys.stderr)
        try:
            if self.prepares_database:
                prepare_database()
            with until_closed(sys.stdout):
                self.run(**options)
        except KeyboardInterrupt as error:
            raise CommandError(self._after_interrupt(), returncode=130) from error
        except (InputError, PermissionDenied) as error:
            raise CommandError(str(error), returncode=2) from error
        except Exception as error:
            if outage := describe_outage(error):
                raise CommandError(outage, returncode=2) from error
            if isinstance(error, UnicodeEncodeError) and error.encoding == "utf-8":
                raise CommandError(f"{error.object[:100]!a} is not UTF-8 text.", returncode=2) from error
            if isinstance(error, OSError) and error.filename:
                raise CommandError(f"{error.filename}: {error.strerror}.", returncode=2) from error
            raise

    @cached_property
    def actor(self) -> User:
        return command_line_actor()

    def project(self, slug: str) -> Project:
        project = Project.objects.filter(slug=slug).first()
        if project is None:
            known = ", ".join(Project.objects.order_by("slug").values_list("slug", flat=True)) or "none yet"
            raise InputError(f"There is no project {slug!r}. Projects: {known}.")
        self._project = project
        if self.finishes_owed_work:
            try:
                finish_owed(project, lambda job: self.note(f"Finishing an earlier change: {job.title}…"))
            except InputError as error:  # what depends on it will refuse, and the rest can go on
                self.note(str(error))
        return project

    def warn_of_demo(self) -> None:
        if warning := demo_warning():
            self.note(f"Warning: {warning} `doubleread demo --remove` removes the demo.")

    def _after_interrupt(self) -> str:
        job = self._project and owed_jobs(self._project).first()
        return owed_in_words(job) if job else "Interrupted."

    def emit(self, document: object, text: str = "") -> None:
        """The result: the JSON document with `--json`, else the text. A check can follow, read or not."""
        if self.wants_json:
            text = json.dumps(document, cls=DjangoJSONEncoder, indent=2, allow_nan=False)
        if text:
            with until_closed(sys.stdout):
                self.stdout.write(text)

    def note(self, message: str) -> None:
        """Progress and warnings go to standard error."""
        with until_closed(sys.stderr):
            self.stderr.write(message, style_func=str)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(title=Text(title) if title else None, title_justify="left", box=box.SIMPLE_HEAD)
    for header in headers:
        grid.add_column(Text(without_control_codes(header)))
    for row in rows:
        grid.add_row(*(Text("–" if cell is None else without_control_codes(str(cell))) for cell in row))
    console = Console(color_system=None, width=None if sys.stdout.isatty() else 200)
    with console.capture() as capture:
        console.print(grid)
    return "\n".join(line.rstrip() for line in capture.get().splitlines())


def _add_json_flag(parser: argparse.ArgumentParser) -> None:
    # SUPPRESS keeps a subcommand's default from overwriting a flag given before the subcommand.
    parser.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print one JSON document")
