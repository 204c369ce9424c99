from labeling.helpers.blindness import disclose
from labeling.models import Disclosure, Item
from tests.factories import make_item, make_round, rate


def test_only_items_with_someone_elses_answers_are_given_up(project, lead, reviewer_a):
    theirs, own, unrated = items = [make_item(project) for _ in range(3)]
    round = make_round(project, items)
    rate(round, theirs, reviewer_a, {"request": "safe", "reply": "answered"})
    rate(round, own, lead, {"request": "safe", "reply": "answered"})
    for _ in range(2):
        disclose(lead, project, Item.objects.of(project))
    assert list(Disclosure.objects.values_list("user", "item")) == [(lead.pk, theirs.pk)]
    assert not unrated.disclosures.exists()
