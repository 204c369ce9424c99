from labeling.stats.verdicts import Thresholds
from workspace.models import Project


def thresholds_of(project: Project) -> Thresholds:
    return Thresholds(
        min_items=project.verdict_min_items,
        reliable=project.reliable_alpha,
        tentative=project.tentative_alpha,
        skewed_raw=project.skewed_raw,
        skewed_raw_rare=project.skewed_raw_when_rare,
    )
