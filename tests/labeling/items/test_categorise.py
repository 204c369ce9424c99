import pytest

from labeling.items.actions import categorise
from labeling.models import Item
from labeling.review.actions import set_opt_outs
from labeling.review.queries import opt_outs_of
from tests.factories import make_item


@pytest.mark.parametrize(("name", "covered"), [("despair", ["despair", "self-harm"]), ("Dosing", ["self-harm"])])
def test_a_new_category_keeps_the_warning_and_opt_outs_of_its_items(
    project, lead, reviewer_a, reviewer_b, name, covered
):
    moving = [make_item(project, category=category).pk for category in ("self-harm", "threats")]
    make_item(project, category="dosing")
    project.blurred_categories = ["self-harm"]
    project.save()
    set_opt_outs(reviewer_a, project, ["self-harm"])
    set_opt_outs(reviewer_b, project, ["dosing"])

    assert categorise(lead, project, Item.objects.filter(pk__in=moving), name) == 2

    project.refresh_from_db()
    assert project.blurred_categories == opt_outs_of(reviewer_a, project) == covered
    assert opt_outs_of(reviewer_b, project) == ["dosing"]
