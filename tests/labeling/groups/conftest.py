import pytest

from labeling.groups.actions import set_group
from tests import factories


@pytest.fixture
def panel(project, lead):
    """Two nurses and two pharmacists, by name."""
    people = {name: factories.make_member(project, "reviewer", name) for name in ("n1", "n2", "p1", "p2")}
    set_group(lead, project, "Nurses", [people["n1"], people["n2"]])
    set_group(lead, project, "Pharmacists", [people["p1"], people["p2"]])
    return people
