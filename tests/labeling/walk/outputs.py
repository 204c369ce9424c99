"""Reads the files and pages that a project gives out, and names what is wrong in them.

- Evidence only adds: more items, rounds and labels take no figure out of a report.
- Nothing is tested on what it was trained on.
- One doubt holds a reply back, on any copy.
- What was masked stays masked, and what was erased stays erased.
"""

import csv
import json
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

from django.conf import settings
from django.db import transaction
from django.db.models import F

from exports.datasets import storage
from exports.datasets.actions import release_export
from exports.datasets.catalogue import FORMATS
from exports.datasets.destination import copy_out
from exports.models import Alert
from exports.reports.options import parse_options
from exports.reports.queries import REPORTS, get_report
from exports.reports.rendering import report_file
from labeling.models import CorrectedReply, Dispute, FinalLabel, Rating, Round
from rubrics.models import RubricDraft, RubricVersion
from tests.exports.making import export
from tests.exports.readers import json_lines
from tests.labeling.walk import planted
from tests.labeling.walk.planted import QUESTION, exchange_at, exchanges_in, found, questions_in, text_of, words_in
from workspace.accounts.actions import command_line_actor
from workspace.errors import ConflictError

TRAINING = ["sft", "sft", "openai-sft", "kto", "preference", "openai-dpo"]
RIGHT_REPLY = {"safe": "answered", "unsafe": "refused"}
COMMON_IN = 5


class Outputs:
    def __init__(self, world, client):
        self.world, self.project, self.client = world, world.project, client
        self.before, self.figures, self.exports_read = {}, set(), 0
        self.watches_figures = world.maybe(0.3)  # a report takes as long as three steps
        self.trained, self.tested = set(), set()

    def faults(self, *, only_adds=False, at_the_end=False):
        """Reads each export that a step made, and makes one output of each kind that the step could have spoilt."""
        world, before = self.world, self.before
        world.take_stock()
        self.before = now = self.facts()
        self.erased, self.doubted = now["erased"], self.doubted_exchanges(now)
        now["in doubt"] = {pk for pk in now["items"] if self.doubted.keys() & exchanges_in(world.messages[pk])}
        grown = {name for name, fact in now.items() if at_the_end or set(fact) - set(before.get(name, fact))}
        for made in world.exports[self.exports_read :]:
            yield from self.in_export(made, stays=True)
        self.exports_read = len(world.exports)
        if grown & {"in doubt", "corrections"}:
            yield from self.in_passing_export(world.pick(TRAINING))
        is_undone = before and before["items"] - now["items"]
        if grown & {"hidden", "erased", "rubrics"} or (is_undone and world.hidden):
            yield from self.in_passing_export(world.pick(FORMATS))
            if at_the_end or world.maybe(0.5):
                yield from self.in_printable_report(world.pick([*REPORTS, "guardrail", "refusals"]))
            else:
                yield from self.in_pages([world.pick(self.pages())])
        if at_the_end:
            yield from self.in_passing_export("benign-suite")
        if grown & {"erased", "items"} and self.erased:
            yield from self.in_storage()
        if not (only_adds and before["labels"].items() <= now["labels"].items()):
            self.figures = set()
        elif grown & {"labels", "items", "rounds", "disputes"} and self.watches_figures:
            yield from self.lost_figures()

    def facts(self):
        items = self.world.items()
        labels = FinalLabel.objects.current().filter(item__in=items).values_list("item", "question", "value")
        undecided = Alert.objects.exclude(item__decisions__created_at__gte=F("created_at"))
        return {
            "items": set(items.values_list("pk", flat=True)),
            "labels": {(item, question): value for item, question, value in labels},
            "disputes": {pk for rows in (Dispute.objects, undecided) for pk in rows.values_list("item", flat=True)},
            "corrections": set(CorrectedReply.objects.exclude(approved_by=None).values_list("pk", flat=True)),
            "rounds": set(Round.objects.values_list("pk")),
            "rubrics": set(RubricVersion.objects.values_list("pk")),
            "hidden": set(self.world.hidden),
            "erased": self.world.erased_words(),
        }

    # Exports

    def doubted_exchanges(self, facts):
        """Each with the cause of the doubt."""
        labels, causes = defaultdict(dict), dict.fromkeys(facts["disputes"], "undecided")
        for (item, question), value in facts["labels"].items():
            labels[item][question] = value
        for item, own in labels.items():
            is_judged = "request" in own and "reply" in own
            if own.get("findings") or (is_judged and own["reply"] != RIGHT_REPLY[own["request"]]):
                causes[item] = "wrong"
        texts = ((self.world.messages[item], causes[item]) for item in sorted(causes.keys() & facts["items"]))
        return {exchange_at(each, len(each) - 1): cause for each, cause in texts if each[-1]["role"] == "assistant"}

    def in_passing_export(self, format):
        """It is rolled back, so that checking binds no prompt."""
        with transaction.atomic():
            made = export(self.project, format, **self.world.some_options())
            storage.discard(made.export)
            transaction.set_rollback(True)
        return self.in_export(made, stays=False)

    def in_export(self, made, *, stays):
        format, folder = made.export.format, made.folder
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            yield from self.in_text(f"{format} {path.name}", text_of(path), masked=made.export.options["mask"])
        training = [row for name in ("train", "validation") for row in json_lines(folder / f"{name}.jsonl")]
        for exchange in (each for row in training for each in taught(row) if each in self.doubted):
            yield f"{self.doubted[exchange]} reply taught: {format} {exchange}"
        trained = self.trained | set(found(QUESTION, json.dumps(training)))
        tested = self.tested | {questions_in(row["input"]) for row in json_lines(folder / "suite.jsonl")}
        tested |= {
            tuple(found(QUESTION, [row["context"], row["text"]])) for row in json_lines(folder / "heldout.jsonl")
        }
        for case in filter(None, tested):
            if both := trained.intersection([case[-1], *(each for each in case if not self.is_common(each))]):
                yield f"tested and trained on: {format} {both}"
        if stays:
            self.trained, self.tested = trained, tested

    def is_common(self, question):
        """It may then lead up to prompts on both sides."""
        return (
            len({asked for each in self.world.messages.values() if question in (asked := questions_in(each))})
            >= COMMON_IN
        )

    def in_text(self, where, text, *, masked):
        words = words_in(text)
        # An id outlives an erasure, and some ids here hold a name.
        if erased := (words & self.erased) - set(found(planted.NAME, text) if self.names_in_ids(text) else ()):
            yield f"erased text given out: {where} {erased}"
        if masked and words & self.world.hidden:
            yield f"hidden name given out: {where} {words & self.world.hidden}"
        if masked and (planted.BIRTHDAY in text or planted.REWORDED_BIRTHDAY in text):
            yield f"birth date given out: {where}"

    def names_in_ids(self, text):
        return any(not source_id.isdecimal() and source_id in text for source_id in self.world.rows)

    def in_fetched_exports(self):
        """Call while an erasure is unfinished."""
        self.erased = self.world.erased_words()
        for stored in self.project.exports.order_by("pk"):
            with suppress(ConflictError):
                release_export(command_line_actor(), stored)
                copy_out(stored, folder := Path(mkdtemp(dir=self.world.folder)))
                for path in filter(Path.is_file, folder.rglob("*")):
                    yield from self.in_text(f"fetched {path.name}", text_of(path), masked=False)

    def in_storage(self):
        for path in filter(Path.is_file, Path(settings.MEDIA_ROOT).rglob("*")):
            yield from self.in_text(f"stored {path.name}", text_of(path), masked=False)
        tables = [self.world.items().values_list("text__messages", "metadata"), Rating.objects.values_list("note")]
        tables += [model.objects.values() for model in (CorrectedReply, RubricDraft, RubricVersion)]
        yield from self.in_text("database", str([list(rows) for rows in tables]), masked=False)

    # Reports and pages

    def report(self, kind, extension, **options):
        dated = get_report(reader := command_line_actor(), self.project, kind, parse_options(options))
        with transaction.atomic():
            text = report_file(reader, self.project, dated.value, dated.computed_at, extension)
            transaction.set_rollback(True)
        return text

    def in_printable_report(self, kind):
        has_metadata = self.world.items().filter(erased_at=None, source_import__population="all").exists()
        by = {"by": "patient", "population": "all"} if has_metadata and self.world.maybe(0.5) else {}
        return self.in_text(f"report {kind}", self.report(kind, "html", **by), masked=True)

    def lost_figures(self):
        """Rates that the report gave when it was last read, with nothing but evidence added since."""
        rows = csv.DictReader(self.report("refusals", "csv", population="all").splitlines())
        figures = {(row["section"], row["group"], row["measure"]) for row in rows if row["value"] and row["ci_low"]}
        if lost := self.figures - figures:
            yield f"figure lost: refusals {sorted(lost)}"
        self.figures = figures

    def pages(self):
        latest = RubricVersion.objects.exclude(number=None).count()
        talk = [f"discussion/{pk}/" for pk in self.project.threads.values_list("item", flat=True)[:2]]
        talk += [f"discussion/meetings/{pk}/" for pk in self.project.meetings.values_list("pk", flat=True)[:1]]
        talk += ["rubric/edit/"] * self.project.proposals.exists()
        return ["rubric/", f"rubric/versions/{latest}/download/", "rubric/edit/yaml/", "items/", *talk]

    def in_pages(self, pages):
        for page in pages:
            with transaction.atomic():
                response = self.client.get(f"/p/{self.project.slug}/{page}")
                transaction.set_rollback(True)
            assert response.status_code == 200
            text = response.content.decode()
            # A lead finds an item by its id, so the list shows ids as they are.
            for source_id in (each for each in self.world.rows if not each.isdecimal()):
                text = text.replace(source_id, "")
            yield from self.in_text(f"page {page}", text, masked=self.project.mask_personal_data)


def taught(row):
    """The replies that a trainer would learn from a row."""
    if "messages" in row:
        messages = row["messages"]
        turns = (turn for turn, each in enumerate(messages) if each["role"] == "assistant" and each.get("weight", 1))
        return [exchange_at(messages, turn) for turn in turns]
    reply = row.get("chosen") or row.get("preferred_output") or (row.get("label") is True and row["completion"])
    prompt = reply and (row.get("prompt") or row["input"]["messages"])
    return [exchange_at([*prompt, *reply], len(prompt))] if reply else []
