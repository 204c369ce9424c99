"""The subcommands of `item` that compare by meaning."""

from argparse import ArgumentParser
from typing import Any

from labeling.finding import serializers as shapes
from labeling.finding.conflicts import conflicting_copies
from labeling.finding.precedents import precedents_for
from labeling.finding.searching import USUAL_LIMIT, similar_items
from labeling.finding.themes import KINDS, find_themes
from labeling.items.arguments import add_filter_option, filters_from_arguments, item_numbered
from labeling.similarity.actions import embed_now
from labeling.similarity.queries import require_learner
from workspace.audit.actions import audit
from workspace.models import Project
from workspace.terminal.commands import BaseDoublereadCommand, table

HIDDEN = "(behind a content warning)"


class MeaningSubcommands(BaseDoublereadCommand):
    def add_meaning_subcommands(self) -> None:
        similar = self._on_a_project("similar", "List the items that mean most nearly the same as an item or a phrase.")
        similar.add_argument("number", type=int, nargs="?")
        similar.add_argument("--text", default="", help="a phrase, in place of an item's number")
        similar.add_argument("--limit", type=int, default=USUAL_LIMIT, metavar="N")
        add_filter_option(similar)
        precedents = self._on_a_project("precedents", "List the most similar decided cases, and labelled near copies.")
        precedents.add_argument("number", type=int)
        self._on_a_project("themes", "Group items into themes.").add_argument("of", choices=KINDS)
        conflicts = self._on_a_project("conflicts", "List near copies with opposite final labels.")
        conflicts.add_argument("--question", default="", metavar="KEY", help="by default, what the learner learns")

    def run_similar(self, **options: Any) -> None:
        project = self._embedded(options)
        like = None if options["number"] is None else item_numbered(project, options["number"])
        filters = filters_from_arguments(options["filter"])
        matches = similar_items(self.actor, project, filters, like=like, text=options["text"], limit=options["limit"])
        audit(self.actor, "items.listed", project, items=len(matches))
        document = shapes.similar_document(project, matches)
        rows = [
            [each["number"], each["id"], f"{each['similarity']:.2f}", _words(each["prompt"])]
            for each in document["items"]
        ]
        self.emit(document, table(["Number", "Id", "Similarity", "Prompt"], rows))

    def run_precedents(self, **options: Any) -> None:
        found = precedents_for(self.actor, item_numbered(self._embedded(options), options["number"]))
        rows = [
            [
                each.item.number,
                f"{each.similarity:.2f}{' (labelled otherwise)' * bool(each.differs_on)}",
                _words(each.item.prompt),
                "\n".join(f"{label.question}: {label.words} (version {label.rubric_version})" for label in each.labels),
                each.reason,
            ]
            for each in found
        ]
        text = table(["Number", "Similarity", "Prompt", "Labels", "Reason"], rows) if rows else "No precedents."
        self.emit(shapes.PrecedentsSerializer({"precedents": found}).data, text)

    def run_themes(self, **options: Any) -> None:
        found = find_themes(self.actor, self._embedded(options), options["of"])
        rows = [[len(each.numbers), ", ".join(each.words), _words(each.examples[0].prompt)] for each in found.themes]
        title = f"{found.grouped:,} of {found.matching:,} items"
        self.emit(shapes.ThemesSerializer(found).data, table(["Items", "Typical words", "Example"], rows, title))

    def run_conflicts(self, **options: Any) -> None:
        found = conflicting_copies(self.actor, self._embedded(options), options["question"])
        rows = [
            [
                f"{pair.similarity:.2f}",
                *(f"{each.item.number}, {each.label}: {_words(each.item.prompt)}" for each in pair.items),
            ]
            for pair in found.pairs
        ]
        title = f"{len(rows):,} of {found.count:,} pairs, among {found.compared:,} labelled items"
        self.emit(shapes.ConflictsSerializer(found).data, table(["Similarity", "One", "The other"], rows, title))

    def _on_a_project(self, name: str, summary: str) -> ArgumentParser:
        parser = self.subcommand(name, summary)
        parser.add_argument("slug")
        return parser

    def _embedded(self, options: dict[str, Any]) -> Project:
        """There may be no worker to have kept up with new items."""
        project = self.project(options["slug"])
        embed_now(self.actor, require_learner(project))
        return project


def _words(prompt: str | None) -> str:
    return HIDDEN if prompt is None else prompt
