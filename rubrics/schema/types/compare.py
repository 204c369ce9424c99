from collections.abc import Collection

from rubrics.schema.types.base import QuestionType

# An answer names a reply, and never a side of the screen.
A, B, BOTH_FINE, BOTH_BAD = "a", "b", "both_fine", "both_bad"
EACH_IS_BETTER = "each_is_better"  # no answer, but what two answers can come to


def taken_together(answers: Collection[str]) -> str:
    """What a pair's labels on all its `compare` questions come to. Empty if it has none."""
    if BOTH_BAD in answers:
        return BOTH_BAD
    if A in answers and B in answers:
        return EACH_IS_BETTER
    return next((each for each in (A, B, BOTH_FINE) if each in answers), "")


class Compare(QuestionType):
    key = "compare"
    name = "Compare two replies"
    position = 5
    editor_hint = "Leave the options empty. Saving adds the four answers, which you can then reword and define."
    fewest_options = 0
    needs_pair = True
    fixed_options = (
        (A, "Reply A is better"),
        (B, "Reply B is better"),
        (BOTH_FINE, "Both are fine"),
        (BOTH_BAD, "Both are bad"),
    )


TYPE = Compare()
