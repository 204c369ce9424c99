"""The subcommands of `doubleread rubric` that need no items. The labeling app adds publishing."""

from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandParser

from rubrics.editor import actions
from rubrics.editor.queries import draft_document, without_changes, working_copy
from rubrics.history.queries import DRAFT, differences, named_rubric, numbered_version, version_document
from rubrics.masking import as_shown
from rubrics.queries import published_versions, rubric_from_argument
from rubrics.schema import dump_rubric, rubric_to_data
from rubrics.schema.names import same_name_warnings
from rubrics.schema.redline import Section, redline
from workspace.accounts.queries import person_named
from workspace.models import Project
from workspace.terminal.commands import BaseDoublereadCommand, table

MARKS = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}


class RubricTextCommand(BaseDoublereadCommand):
    def add_options(self, parser: CommandParser) -> None:
        summaries = {
            "show": "Print a version, or the draft, as a rubric file.",
            "history": "List the published versions.",
            "diff": "Compare two versions word by word.",
            "draft": "Make a file the draft, for leads to read, try or approve.",
            "restore": "Make an earlier version the draft, to be published as a new version.",
            "approve": "Approve the other leads' edits to the draft.",
            "discard": "Discard the draft.",
        }
        parsers = {name: self.subcommand(name, summary) for name, summary in summaries.items()}
        for each in parsers.values():
            each.add_argument("slug")
        parsers["show"].add_argument("which", nargs="?", metavar="N|draft", help="default: the current version")
        parsers["diff"].add_argument("before", metavar="N|draft")
        parsers["diff"].add_argument("after", metavar="N|draft")
        parsers["draft"].add_argument("file", metavar="FILE|BUILT-IN")
        parsers["restore"].add_argument("number", type=int, metavar="N")
        parsers["approve"].add_argument("--as", dest="user", required=True, metavar="NAME", help="the approving lead")
        parsers["approve"].add_argument("--fingerprint", help="from `draft --json`: refuse if the text has changed")
        for name in ("draft", "restore"):
            parsers[name].add_argument("--replace", action="store_true", help="replace a draft that is already there")

    def run_show(self, **options: Any) -> None:
        project, which = self.project(options["slug"]), options["which"]
        rubric = named_rubric(self.actor, project, which) if which else numbered_version(project, None).rubric
        rubric = rubric if which == DRAFT else as_shown(project.pk, without_changes(rubric))
        self.emit(rubric_to_data(rubric), dump_rubric(rubric))

    def run_history(self, **options: Any) -> None:
        versions = published_versions(self.project(options["slug"])).select_related("created_by", "approved_by")
        rows = [(v.number, v.created_at.date(), v.created_by, v.approved_by, v.rubric.changes.note) for v in versions]
        document = {"versions": [version_document(version) for version in versions]}
        self.emit(document, table(["Version", "Published", "By", "Approved by", "Note"], rows))

    def run_diff(self, **options: Any) -> None:
        project = self.project(options["slug"])
        sections = differences(self.actor, project, options["before"], options["after"])
        self.emit({"sections": [asdict(section) for section in sections]}, _as_text(sections))

    def run_draft(self, **options: Any) -> None:
        project, rubric = self.project(options["slug"]), rubric_from_argument(options["file"])
        actions.replace_draft(self.actor, project, rubric, fingerprint=_replacing(project, options))
        self._emit_draft(project)

    def run_restore(self, **options: Any) -> None:
        project = self.project(options["slug"])
        version = numbered_version(project, options["number"])
        actions.restore_version(self.actor, version, fingerprint=_replacing(project, options))
        self._emit_draft(project)

    def run_approve(self, **options: Any) -> None:
        project, lead = self.project(options["slug"]), person_named(options["user"])
        actions.approve_draft(lead, project, fingerprint=options["fingerprint"] or working_copy(project).fingerprint)
        left = f" Another lead must still approve the edits of {lead}." if working_copy(project).unapproved else ""
        self.emit(draft_document(project), f"{lead} approved the draft.{left} Any edit withdraws the approval.")

    def run_discard(self, **options: Any) -> None:
        project = self.project(options["slug"])
        actions.discard_draft(self.actor, project, fingerprint=None)
        self.emit(draft_document(project), "The draft was discarded.")

    def _emit_draft(self, project: Project) -> None:
        working = working_copy(project)
        changes = _as_text(redline(working.current.rubric, working.rubric))
        for warning in same_name_warnings(working.rubric):
            self.note(warning)
        advice = f"The draft is saved. To publish it: doubleread rubric publish {project.slug}"
        self.emit(draft_document(project), f"{changes}\n\n{advice}")


def _replacing(project: Project, options: dict[str, Any]) -> str | None:
    return working_copy(project).fingerprint if options["replace"] else None


def _as_text(sections: list[Section]) -> str:
    lines = []
    for section in sections:
        lines.append(f"{section.target or 'rubric'} ({section.status})")
        lines += [
            f"  {edit.name}: {''.join(MARKS[run.kind].format(run.text) for run in edit.runs)}" for edit in section.edits
        ]
    return "\n".join(lines) or "The text is the same."
