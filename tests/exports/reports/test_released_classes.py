"""What a program written for release 0.1 reads from the reports' classes, or passes to them."""

import inspect

import numpy as np
import pytest

from exports.reports.guardrail.scores import Scored
from exports.reports.sampling import find_parts
from labeling.intake.preview import Preview
from labeling.models import Item
from labeling.revision.impact import Impact
from labeling.stats.stratified import Unit
from tests.exports.reports.rows import flags
from tests.exports.reports.test_second_week import review  # noqa: F401


def test_a_sample_says_what_it_holds_and_whether_it_overlaps_another(project, load, review):  # noqa: F811
    load(project, [row for _ in range(9) for kind in ("safe", "unsafe") for row in flags(1, None, category=kind)])
    for filters, size in (({"category": "safe"}, 3), ({"category": "unsafe"}, 4), ({}, 11)):
        review(filters=filters, sample_size=size)
    safe, unsafe, both = find_parts(project, Item.objects.of(project))
    assert (safe.labelled, safe.facets, unsafe.labelled, both.facets) == (3, {"category": {"safe"}}, 4, {})
    assert (safe.is_apart_from(unsafe), safe.is_apart_from(both)) == (True, False)


def test_a_score_can_be_made_without_item_numbers():
    values, truths, zeros = np.array([0.1, 0.9]), np.array([0, 1]), np.zeros(2, np.int64)
    assert Scored("v1", values, truths, truths, zeros, [Unit()]).only(values > 0.5).is_given.tolist() == [True]


@pytest.mark.parametrize(("kind", "place", "name"), [(Preview, 3, "rows"), (Impact, 10, "hours")])
def test_released_fields_keep_their_places(kind, place, name):
    assert list(inspect.signature(kind).parameters)[place] == name
