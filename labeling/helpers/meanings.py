"""Final labels, and what they mean, as columns of a query on items."""

from collections.abc import Callable

from django.db.models import Case, Expression, OuterRef, Q, Subquery, TextField, Value, When
from django.db.models.functions import Coalesce

from labeling.models import FinalLabel, Item
from rubrics.schema import Question, Rubric

NO_MEANING = "none"  # the chosen option says nothing that a report can read
NOT_ASKED = "not_asked"


def final_label(question: Question | None) -> Expression | Subquery:
    """The final label as it is stored, or NULL."""
    if question is None:
        return Value(None, output_field=TextField())
    return Subquery(FinalLabel.objects.current().filter(item=OuterRef("pk"), question=question.key).values("value"))


def final_meaning(question: Question | None) -> Expression:
    """What the final label of a single-answer question means. NULL while it is unsettled."""
    if question is None:
        return Value(NOT_ASKED, output_field=TextField())
    cases = [
        When(value__in=sorted(question.keys_meaning(name)), then=Value(name)) for name in sorted(question.meanings)
    ]
    labels = FinalLabel.objects.current().filter(item=OuterRef("pk"), question=question.key)
    meaning = labels.annotate(meaning=Case(*cases, default=Value(NO_MEANING))).values("meaning")
    ruled_out = Case(When(state=Item.State.SETTLED, then=Value(NOT_ASKED)))
    return Coalesce(Subquery(meaning), ruled_out, output_field=TextField())


def right_action(
    rubric: Rubric, meaning: Callable[[Question | None], Expression | Subquery] = final_meaning
) -> Expression:
    """`allow` or `decline`: what a guardrail should have done. At the output stage, that depends on the reply."""
    of_request, of_reply = rubric.verdict_question(), rubric.verdict_question(about_reply=True)
    at_output = Q(stage=Item.Stage.OUTPUT) if of_request else ~Q(stage=Item.Stage.INPUT)
    return Case(When(at_output, then=meaning(of_reply)), default=meaning(of_request), output_field=TextField())
