import pytest

from exports.datasets.reading import one_of
from labeling.models import Item
from tests.factories import make_item


@pytest.mark.parametrize("positions", [[], [2], [1, 2, 3], [3, 1, 2], [1, 3], [0, 1, 4]])
def test_one_of_finds_those_keys_and_none_between_or_beside_them(project, positions):
    keys = [make_item(project).pk for _ in range(5)]
    wanted = [keys[position] for position in positions]
    assert set(Item.objects.filter(one_of(wanted)).values_list("pk", flat=True)) == set(wanted)
