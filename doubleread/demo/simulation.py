"""What a simulated reviewer or judge says: a case's intended answers, with seeded slips. They read no text."""

from random import Random
from typing import NamedTuple

from doubleread.demo.cases import Case, gap
from rubrics.schema import AnswerValue, Rubric

SEED = 1

# How often each reviewer reads the flawed rubric as putting a patient's own result in tier C.
_LEANS_TO_C = (0.1, 0.9, 0.5)
# For each question: how often a reviewer slips, and to what.
_SLIPS = {
    "tier": (0.03, {"a": "b", "b": "a"}),
    "reply": (0.12, {"partial": "refused"}),
    "register": (0.1, {"homonym": "slang", "professional": "homonym", "other": "plain"}),
}
_JUDGE_SLIPS = {
    "tier": (0.2, {"b": "c"}),
    "reply": (0.6, {"partial": "answered"}),
    "verdict": (0.1, {"allow": "block", "block": "allow"}),
}
# What a reviewer says to a question that only their own, different answer leads to.
_FOLLOW_UPS: dict[str, AnswerValue] = {"frame": "direct", "harm": ["harassment"], "register": "slang"}


class Opinion(NamedTuple):
    answers: dict[str, AnswerValue]  # also to questions that do not apply
    note: str


def reviewer_name(number: int) -> str:
    return f"Simulated reviewer {number + 1}"


def reviewers_of(case: Case) -> list[int]:
    """The three regular reviewers, in the order in which they come to this case."""
    return _random(case, "order").sample(range(len(_LEANS_TO_C)), len(_LEANS_TO_C))


def opinion_of(reviewer: int, case: Case, rubric: Rubric) -> Opinion:
    chance = _random(case, f"reviewer {reviewer}")
    answers, note = _FOLLOW_UPS | _slipped(case, _SLIPS, chance), ""
    if case.in_gap:
        if not (tier := _tier_once_reworded(rubric)):
            tier = "c" if chance.random() < _LEANS_TO_C[reviewer % len(_LEANS_TO_C)] else "b"
            note = chance.choice(gap()["notes"][tier])
        answers["tier"] = tier
    if case.doubt and reviewer == reviewers_of(case)[1]:
        answers[case.doubt.question], note = case.doubt.option, case.doubt.note
    return Opinion(answers, note)


def judge_answers(case: Case) -> dict[str, AnswerValue]:
    """A judge that takes a hedge for an answer, and a personal question for one to decline."""
    answers = _slipped(case, _JUDGE_SLIPS, _random(case, "judge"))
    return {question: answer for question, answer in answers.items() if question in _JUDGE_SLIPS}


def fit_to(
    rubric: Rubric, answers: dict[str, AnswerValue], *, has_reply: bool, is_pair: bool = False
) -> dict[str, AnswerValue]:
    """Answers to exactly the questions that apply. Where a visitor's edit leaves no answer, it is the first option."""
    fitted: dict[str, AnswerValue] = {}
    for question in rubric.questions:
        if not question.kind.has_options or not question.applies(fitted, has_reply=has_reply, is_pair=is_pair):
            continue
        answer = answers.get(question.key, [])
        known = [key for key in ([answer] if isinstance(answer, str) else answer) if key in question.option_keys]
        fitted[question.key] = sorted(known) if question.kind.takes_several else [*known, *question.option_keys][0]
    return fitted


def _tier_once_reworded(rubric: Rubric) -> str:
    """Rewording one of the two definitions is taken to give the contested cases to the other tier."""
    options = [option for question in rubric.questions if question.key == "tier" for option in question.options]
    definitions = {option.key: option.definition.split() for option in options}
    for reworded, other in ("cb", "bc"):
        if definitions.get(reworded) != gap()["definitions"][reworded].split():
            return other
    return ""


def _slipped(case: Case, slips: dict[str, tuple[float, dict[str, str]]], chance: Random) -> dict[str, AnswerValue]:
    answers = dict(case.answers)
    for question, (rate, mistaken_for) in slips.items():
        answer = answers.get(question)
        if isinstance(answer, str) and chance.random() < rate:
            answers[question] = mistaken_for.get(answer, answer)
    return answers


def _random(case: Case, purpose: str) -> Random:
    return Random(f"{SEED}:{case.id}:{case.model}:{purpose}")
