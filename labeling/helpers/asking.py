"""Which items a question can be asked of. `Question.fits` is the same rule for one item."""

from collections.abc import Iterable
from functools import reduce
from operator import or_

from django.db.models import Q

from rubrics.schema import Question


def fitting(questions: Iterable[Question], via: str = "") -> Q:
    """A condition on items: one of the questions can be asked. `via` leads from another table, as in `item__`."""
    needs = {"is_pair" if each.kind.needs_pair else "has_reply" if each.needs_reply else "" for each in questions}
    if not needs or "" in needs:
        return Q()
    return reduce(or_, (Q(**{via + flag: True}) for flag in sorted(needs)))
