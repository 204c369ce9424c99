"""The JSON that the command and the API share."""

from dataclasses import asdict
from typing import Any

from labeling.agreement.diagnosis import Diagnosis
from labeling.agreement.figures import Figures
from labeling.agreement.people import figures_for, reviewer_names
from labeling.helpers.groups import who_decides
from workspace.models import Project, User


def figures_document(viewer: User, project: Project, figures: Figures) -> dict[str, Any]:
    return asdict(figures_for(viewer, project, figures)) | {"decided_by": who_decides(project)}


def diagnosis_document(viewer: User, project: Project, diagnosis: Diagnosis) -> dict[str, Any]:
    """It names no item, so reading it costs nobody the right to rate one."""
    names = reviewer_names(viewer, project, (each.reviewer_id for each in diagnosis.reviewers))
    return {
        "cell": asdict(diagnosis.cell),
        "earlier": diagnosis.earlier and asdict(diagnosis.earlier),
        "options": {key: asdict(cell) for key, cell in diagnosis.options.items()},
        "confusions": [
            {"options": list(each.options), "items": each.items, "rubric_gaps": each.rubric_gaps}
            for each in diagnosis.confusions
        ],
        "reviewers": [
            {"reviewer": names[each.reviewer_id]} | {k: v for k, v in asdict(each).items() if k != "reviewer_id"}
            for each in diagnosis.reviewers
        ],
        "pairs": [asdict(pair) | {"reviewers": [names[pk] for pk in pair.reviewers]} for pair in diagnosis.pairs],
    }
