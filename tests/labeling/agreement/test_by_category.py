from dataclasses import replace

from labeling.agreement.by_category import work_out_category_figures
from labeling.agreement.queries import category_verdicts, verdicts_beside_figures
from tests.labeling.agreement.building import AGREEING, DIVIDED, add_ratings, add_version


def test_stored_verdicts_are_those_of_the_full_figures(project, django_capture_on_commit_callbacks):
    for category, patterns in {"clear": AGREEING, "murky": DIVIDED, "vague": DIVIDED, "once": AGREEING}.items():
        add_ratings(project, patterns, category)
    add_version(project, request=2)
    add_ratings(project, AGREEING, "clear")
    with django_capture_on_commit_callbacks(execute=True):
        category_verdicts(project)

    stored, full = category_verdicts(project), verdicts_beside_figures(project)
    assert stored == replace(full, computed_at=stored.computed_at)
    assert list(stored.cells["request"]) == ["murky", "vague", "once", "clear"]
    assert stored.uncleared == {("request", "murky"), ("request", "vague")}
    assert ("request", "once") in stored.untested


def test_categories_with_equal_figures_share_one_stored_cell(project):
    for category, patterns in {"clear": AGREEING, "murky": DIVIDED, "vague": DIVIDED}.items():
        add_ratings(project, patterns, category)
    assert work_out_category_figures(project).positions["request"] == {"murky": 0, "vague": 0, "clear": 1}
