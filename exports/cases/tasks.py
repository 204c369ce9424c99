from labeling.figures.slow_counts import recounts
from workspace.models import Project


@recounts("exports.cases.queries.COVERAGE")
def count_coverage(project: Project) -> None:
    from exports.cases.queries import COVERAGE

    COVERAGE.stored(project)
