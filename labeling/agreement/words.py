"""Verdicts and groups in plain words."""

from typing import NamedTuple

from labeling.agreement.groups import METADATA
from labeling.helpers.values import display
from labeling.stats.verdicts import Verdict
from rubrics.schema import Rubric
from workspace.models import Project


class VerdictWords(NamedTuple):
    name: str
    tone: str
    meaning: str
    advice: str


VERDICTS: dict[Verdict, VerdictWords] = {
    "revise": VerdictWords(
        "Revise",
        "bad",
        "Reviewers do not agree well enough for these labels to mean one thing.",
        "Read the items behind the most confused options, make the rubric clearer, and try it on a fresh sample.",
    ),
    "tentative": VerdictWords(
        "Tentative",
        "warn",
        "Agreement is fair. The labels can be used, with a note.",
        "See which options get confused; one more example often helps.",
    ),
    "skewed": VerdictWords(
        "Skewed",
        "info",
        "Reviewers nearly always agree, but almost every item has the same label, which drags alpha down.",
        "Look over the few disputed items. The rubric needs no change.",
    ),
    "too_few": VerdictWords(
        "Too few",
        "",
        "There are too few ratings, or too few of the rarer labels, to judge.",
        "Have more items rated by two or more people.",
    ),
    "reliable": VerdictWords("Reliable", "good", "Reviewers agree well.", "Nothing to do."),
    "unanimous": VerdictWords("Unanimous", "good", "Every rating is the same label.", "Nothing to do."),
}


def field_name(rubric: Rubric, field: str) -> str:
    if field in rubric.question_keys:
        return f"Final answer to “{rubric.question(field).prompt}”"
    return field.removeprefix(METADATA) if field.startswith(METADATA) else field.capitalize()


def group_names(project: Project, rubric: Rubric, field: str, groups: list[str]) -> dict[str, str]:
    """What to call each group, where its key is an id, a number or an option's key."""
    if field == "round":
        names = {str(pk): name for pk, name in project.rounds.values_list("pk", "name")}
        return {group: names.get(group, group) for group in groups}
    if field == "version":
        return {group: f"Version {group}" for group in groups}
    if field in rubric.question_keys:
        return {group: display(rubric.question(field), group) for group in groups}
    return {group: group for group in groups}
