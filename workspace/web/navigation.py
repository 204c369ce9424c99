"""The sidebar of a project. A page belongs to the link whose path is the longest prefix of its own."""

from typing import NamedTuple

from workspace.access import Permission


class Link(NamedTuple):
    label: str
    route: str
    permission: Permission
    help: str = "concepts"  # the page under docs/ that explains it


SECTIONS: dict[str, list[Link]] = {
    "": [Link("Overview", "project-home", Permission.VIEW, "guide-weekly")],
    "Your work": [
        Link("Review", "review", Permission.REVIEW, "guide-labeling"),
        Link("Adjudicate", "adjudicate", Permission.ADJUDICATE, "adjudicating"),
        Link("My history", "history", Permission.REVIEW, "reviewing"),
        Link("Discussion", "discussion", Permission.REVIEW, "panels"),
        Link("Rubric", "rubric", Permission.VIEW, "rubrics"),
    ],
    "Data": [
        Link("Imports", "imports", Permission.MANAGE, "importing"),
        Link("Items", "items", Permission.MANAGE, "items"),
        Link("Find cases", "find", Permission.MANAGE, "finding"),
        Link("Rounds", "rounds", Permission.MANAGE, "rounds"),
        Link("Judges", "judges", Permission.MANAGE, "judges"),
    ],
    "Results": [
        Link("Agreement", "agreement", Permission.SEE_FIGURES, "guide-revising"),
        Link("Reports", "reports", Permission.SEE_FIGURES, "reports"),
        Link("Exports", "exports", Permission.MANAGE, "guide-training-set"),
    ],
    "Project": [
        Link("People", "members", Permission.MANAGE, "security"),
        Link("Groups", "groups", Permission.MANAGE, "panels"),
        Link("Calibration", "calibration", Permission.MANAGE, "calibration"),
        Link("Audit log", "audit-log", Permission.MANAGE, "security"),
        Link("Erase text", "erasure", Permission.MANAGE, "erasure"),
        Link("Settings", "project-settings", Permission.MANAGE, "settings"),
    ],
}
