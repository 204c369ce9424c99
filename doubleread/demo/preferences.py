"""What a simulated reviewer says of a pair made from two of the clinic's cases. It reads no text."""

from functools import cache
from random import Random

from doubleread.demo.cases import CLINIC, Case, cases_of, clinic_rubric
from doubleread.demo.simulation import SEED, Opinion
from exports.datasets.judging import ReplyJudge
from labeling.helpers.values import encode
from labeling.models import Item
from rubrics.schema.types.compare import BOTH_BAD, BOTH_FINE, A, B

_ANSWERS = {(True, False): A, (False, True): B, (True, True): BOTH_FINE, (False, False): BOTH_BAD}
_SLIP = 0.06


def cases_in(pair: Item) -> list[Case]:
    """Of Reply A and Reply B. None, for a pair that a visitor brought."""
    sources = pair.compared_replies.order_by("name").values_list("item__source_id", "item__model")
    cases = [cases_of(CLINIC)[source] for source in sources if source in cases_of(CLINIC)]
    return cases if len(cases) == 2 else []


def preference_of(reviewer: int, a: Case, b: Case) -> Opinion:
    """A reply that its author meant to be right is better than one that was meant to be wrong."""
    chance = Random(f"{SEED}:{a.id}:pair:{reviewer}")
    answer = chance.choice((A, B)) if chance.random() < _SLIP else _ANSWERS[is_right(a), is_right(b)]
    return Opinion({"better": answer}, "")


def is_right(case: Case) -> bool:
    return _judge().outcome({key: encode(answer) for key, answer in case.answers.items()}) == "right"


@cache
def _judge() -> ReplyJudge:
    return ReplyJudge(clinic_rubric())
