"""The JSON that commands and REST routes share."""

from typing import Any

from labeling.models import Publication
from labeling.revision.checks import check_of
from labeling.revision.impact import Impact
from rubrics.models import RubricVersion


def impact_document(impact: Impact, version: RubricVersion | None = None) -> dict[str, Any]:
    """`version` is the one in force after publishing, and None for a dry run."""
    if version and version != impact.before:
        return publication_document(version.publication)
    return impact.summary() | {"published": False, "version": impact.before.number, "rounds": [], "check": None}


def publication_document(publication: Publication) -> dict[str, Any]:
    check = check_of(publication)
    return {
        "lost_labels": 0,  # an earlier release did not count them
        **publication.summary,
        "published": True,
        "version": publication.version.number,
        "rounds": [each for each in (publication.relabel_round_id, publication.new_question_round_id) if each],
        "check": check and check.as_json(),
    }
