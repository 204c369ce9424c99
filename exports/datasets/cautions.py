"""What someone should know before using an export."""

from collections import defaultdict
from collections.abc import Iterator

from exports.datasets.catalogue import Format
from exports.formats.manifest import Manifest, explain_left_out
from labeling.helpers.groups import who_decides
from rubrics.queries import current_version
from workspace.models import Project

_NOTED = {
    "too_few": "rests on too few cases to judge",
    "tentative": "is only tentative",
    "skewed": "is high, but nearly every item has the same label",
}


def cautions(project: Project, format: Format, manifest: Manifest) -> Iterator[str]:
    if not manifest["rows"]:
        yield _why_empty(manifest)
    if project.is_demo or any("simulated" in group["role"] for group in manifest["labellers"]):
        yield "This project's labels rest on simulated ratings, which come from a program and not from people."
    if manifest["left_out"].get("unreliable"):
        yield f"Held back until reviewers agree: {_listed(manifest['held_back'])}."
    if included := manifest["included_unreliable"]:
        yield f"Included on a lead's override, although reviewers do not agree: {_listed(included)}."
    if format.family == "training":
        yield from _agreement_notes(project, manifest)
        yield from who_decides(project).values()
    if format.family != "record" and not manifest["options"]["mask"]:
        yield "Personal data is not masked."


def _agreement_notes(project: Project, manifest: Manifest) -> Iterator[str]:
    prompts = {question.key: question.prompt for question in current_version(project).rubric.questions}
    noted = defaultdict(list)
    for cell in manifest["agreement"]:
        if cell["verdict"] in _NOTED and cell["category"] in manifest["categories"]:
            noted[cell["question"], cell["verdict"]].append(cell["category"])
    for (question, verdict), categories in noted.items():
        yield f"Agreement on “{prompts.get(question, question)}” {_NOTED[verdict]}, in: {_listed(categories)}."
    if unmeasured := sorted(manifest["categories"].keys() - {cell["category"] for cell in manifest["agreement"]}):
        yield f"No item was rated twice, so agreement is unknown, in: {_listed(unmeasured)}."


def _why_empty(manifest: Manifest) -> str:
    reasons = "; ".join(f"{words} ({count:,})" for _, words, count in explain_left_out(manifest))
    return f"There are no rows, because every item was left out: {reasons}." if reasons else "There are no items."


def _listed(names: list[str], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
