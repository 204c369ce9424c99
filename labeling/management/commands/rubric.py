from typing import Any

from django.core.management.base import CommandParser

from labeling.models import Item
from labeling.revision import checks, publishing, terminal
from labeling.revision.documents import impact_document
from labeling.revision.examples import make_example
from labeling.revision.queries import publications_of
from labeling.revision.serializers import WorkedExampleSerializer
from rubrics.commands import RubricTextCommand
from rubrics.queries import rubric_from_argument
from workspace.errors import InputError
from workspace.jobs.actions import finish_owed


class Command(RubricTextCommand):
    help = "Show, compare, draft and publish versions of a project's rubric."

    def add_options(self, parser: CommandParser) -> None:
        super().add_options(parser)
        publish = self.subcommand("publish", "Publish a new version: carry, map or reopen the labels.")
        publish.add_argument("slug")
        publish.add_argument("file", nargs="?", metavar="FILE|BUILT-IN", help="default: the project's draft")
        publish.add_argument("--dry-run", action="store_true", help="show what it would do, and change nothing")
        publish.add_argument("--overlap", type=int, metavar="K", help="reviewers per reopened item")
        check = self.subcommand("check", "Start or show a random check of what the current version carried.")
        check.add_argument("slug")
        check.add_argument("--size", type=int, default=checks.USUAL_SIZE, help="items to draw (default: %(default)s)")
        check.add_argument("--seed", type=int)
        example = self.subcommand("example", "Quote an adjudicated item in the draft, as a worked example.")
        example.add_argument("slug")
        example.add_argument("item", type=int, metavar="NUMBER", help="the item's number, as its page shows it")
        example.add_argument("target", nargs="?", default="", metavar="QUESTION[.OPTION]", help="default: the first")

    def run_publish(self, **options: Any) -> None:
        project, overlap = self.project(options["slug"]), options["overlap"]
        rubric = rubric_from_argument(options["file"]) if options["file"] else None
        if options["dry_run"]:
            document = impact_document(publishing.dry_run(self.actor, project, rubric, overlap=overlap))
        else:
            document = impact_document(*publishing.publish(self.actor, project, rubric, overlap=overlap))
            finish_owed(project)
        for warning in document["warnings"]:
            self.note(f"Warning: {warning}")
        self.emit(document, terminal.impact_text(document))

    def run_example(self, **options: Any) -> None:
        item = Item.objects.of(self.project(options["slug"])).filter(pk=options["item"]).first()
        if item is None:
            raise InputError(f"{options['slug']} has no item number {options['item']}.")
        example = make_example(self.actor, item, options["target"])
        text = f"The draft now has this example of {example.question}.{example.option}: {example.text}"
        self.emit(WorkedExampleSerializer(example).data, text)

    def run_check(self, **options: Any) -> None:
        publication = publications_of(self.project(options["slug"])).first()
        if publication is None:
            raise InputError("This project is on its first version, which carried nothing.")
        if publication.check_round_id is None:
            checks.start_check(self.actor, publication, size=options["size"], seed=options["seed"])
        if check := checks.check_of(publication):
            self.emit(check.as_json(), terminal.check_text(check.as_json()))
