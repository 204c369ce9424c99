from labeling.models import Import
from tests import factories


def test_a_stored_mapping_keeps_the_order_of_its_patterns(project):
    patterns = {"contrast_*": "unsafe", "*": "safe"}
    stored = factories.make_import(project)
    Import.objects.filter(pk=stored.pk).update(mapping={"values": patterns})
    stored.refresh_from_db()
    assert list(stored.mapping["values"].items()) == list(patterns.items())
