from labeling.rounds.filling import add_at_once, add_to_round
from tests import factories


def test_the_seed_alone_decides_the_order_however_items_are_added(project):
    ids = [factories.make_item(project).pk for _ in range(12)]

    def order(add, seed):
        round = factories.make_round(project, [], seed=seed)
        add(round)
        return list(round.round_items.order_by("position").values_list("item", flat=True))

    at_once = [order(lambda round: add_at_once(round, ids, ["request"]), seed) for seed in (1, 2)]
    in_batches = [order(lambda round: add_to_round(round, ids), seed) for seed in (1, 2)]

    assert at_once == in_batches
    assert at_once[0] != at_once[1]
