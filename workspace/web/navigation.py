"""The sidebar of a project. A page belongs to the link whose path is the longest prefix of its own."""

from typing import NamedTuple

from workspace.access import Permission


class Link(NamedTuple):
    label: str
    route: str
    permission: Permission


SECTIONS: dict[str, list[Link]] = {
    "": [Link("Overview", "project-home", Permission.VIEW)],
    "Your work": [
        Link("Review", "review", Permission.REVIEW),
        Link("Adjudicate", "adjudicate", Permission.ADJUDICATE),
        Link("My history", "history", Permission.REVIEW),
        Link("Discussion", "discussion", Permission.REVIEW),
        Link("Rubric", "rubric", Permission.VIEW),
    ],
    "Data": [
        Link("Imports", "imports", Permission.MANAGE),
        Link("Items", "items", Permission.MANAGE),
        Link("Find cases", "find", Permission.MANAGE),
        Link("Rounds", "rounds", Permission.MANAGE),
        Link("Judges", "judges", Permission.MANAGE),
    ],
    "Results": [
        Link("Agreement", "agreement", Permission.SEE_FIGURES),
        Link("Reports", "reports", Permission.SEE_FIGURES),
        Link("Exports", "exports", Permission.MANAGE),
    ],
    "Project": [
        Link("People", "members", Permission.MANAGE),
        Link("Groups", "groups", Permission.MANAGE),
        Link("Calibration", "calibration", Permission.MANAGE),
        Link("Audit log", "audit-log", Permission.MANAGE),
        Link("Erase text", "erasure", Permission.MANAGE),
        Link("Settings", "project-settings", Permission.MANAGE),
    ],
}
