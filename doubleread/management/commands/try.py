from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urljoin

from django.conf import settings
from django.core.management.base import CommandParser
from django.urls import reverse

from doubleread.server import DEFAULT_PORT, check_settings, serve
from labeling.intake.command_line import add_reading_options, progress_bar, report
from labeling.intake.files import mapping_from_argument, settings_of
from labeling.intake.solo import guess_mapping, set_up_solo_project
from rubrics.queries import rubric_from_argument
from workspace.accounts.actions import create_sign_in_link
from workspace.terminal.commands import BaseDoublereadCommand


class Command(BaseDoublereadCommand):
    help = "Label a file by yourself: makes a project and a round, starts the server, and prints a sign-in link."

    def add_options(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        add_reading_options(parser)
        parser.add_argument("--rubric", metavar="FILE|BUILT-IN", help="by default, the built-in rubric that fits")
        parser.add_argument("--port", type=int, default=DEFAULT_PORT)
        parser.add_argument("--no-serve", action="store_true", help="set up only; start later with `doubleread serve`")

    def run(self, **options: Any) -> None:
        if not options["no_serve"]:
            check_settings(options["port"])
        self.warn_of_demo()
        mapping = mapping_from_argument(None, options["mapping"], settings_of(options["set"]))
        if not options["mapping"]:
            mapping, guesses = guess_mapping(options["file"], mapping)
            for guess in guesses:
                self.note(guess)
        rubric = rubric_from_argument(options["rubric"]) if options["rubric"] else None
        with progress_bar() as watcher:
            solo = set_up_solo_project(
                self.actor, options["file"], mapping, rubric, skip_bad=options["skip_bad"], watcher=watcher
            )
        counts, summary = report([solo.source_import], self.note)
        slug = solo.source_import.project.slug

        def announce(address: str) -> None:
            path = reverse("sign-in-link", args=[create_sign_in_link(self.actor, solo.user)])
            link = urljoin(address, f"{path}?{urlencode({'next': reverse('review', args=[slug])}, safe='/')}")
            start = "Run `doubleread serve`, then open" if options["no_serve"] else "Open"
            lines = [
                summary,
                f"The project is {slug}, with the rubric “{solo.rubric_name}”.",
                f"{start} this link to start labeling. It works once:",
                f"\n  {link}\n",
            ]
            self.emit({"project": slug, "rubric": solo.rubric_name, "link": link, "import": counts}, "\n".join(lines))

        if options["no_serve"]:
            announce(settings.PUBLIC_URL or f"http://127.0.0.1:{options['port']}")
        else:
            serve(port=options["port"], on_ready=announce)
