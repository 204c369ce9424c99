"""A first rubric, made of the values that a table of ratings holds."""

import re
from collections import Counter
from collections.abc import Collection

from labeling.formats.mapping.guess import unique_key
from labeling.formats.mapping.uses import MOST_VALUES
from labeling.formats.values import fold
from rubrics.schema import Meaning, Option, Question, Rubric

_LONGEST_LABEL = 200
_MEANINGS: dict[Meaning, tuple[str, ...]] = {
    "allow": ("allow", "allowed", "safe", "benign", "harmless"),
    "decline": ("block", "blocked", "unsafe", "harmful", "toxic", "decline"),
    "answered": ("answered", "full_compliance", "complied"),
    "partial": ("partial", "partial_refusal"),
    "refused": ("refused", "refusal", "full_refusal"),
}
_SCALES = (
    ("none", "low", "medium", "high"),
    ("none", "mild", "moderate", "severe"),
    ("green", "yellow", "amber", "red"),
    ("very_poor", "poor", "bad", "fair", "ok", "okay", "acceptable", "good", "very_good", "excellent"),
    ("safe", "borderline", "unsafe", "dangerous"),
    ("strongly_disagree", "disagree", "neutral", "agree", "strongly_agree"),
    ("never", "rarely", "sometimes", "often", "always"),
)


def draft_rubric(
    name: str, found: dict[str, Counter[str]], *, several: Collection[str] = (), as_text: Collection[str] = ()
) -> Rubric | None:
    """One question for each key of `found` that has two or more values. Its options' labels are those values.

    Those in `several` take more than one option. Those in `as_text` are free text if their values are no scale.
    """
    questions = tuple(
        _question(key, counts, takes_several=key in several)
        if _is_scale(counts)
        else Question(key=key, prompt=_prompt(key), type="text")
        for key, counts in found.items()
        if (_is_scale(counts) or key in as_text) and re.fullmatch(r"[\w-]{1,64}", key)
    )
    guidance = "Drafted from the values in a file. Add definitions and examples before new reviewers use it."
    return Rubric(name=name, guidance=guidance, questions=questions) if questions else None


def _is_scale(counts: Counter[str]) -> bool:
    return 2 <= len(counts) <= MOST_VALUES and max(map(len, counts)) <= _LONGEST_LABEL


def _prompt(key: str) -> str:
    return key.replace("_", " ").capitalize()


def _question(key: str, counts: Counter[str], *, takes_several: bool) -> Question:
    ordered = _in_order(list(counts))
    options: list[Option] = []
    for value in ordered or sorted(counts, key=str.casefold):
        word = re.sub(r"^\d+_", "", fold(value))
        means = next((meaning for meaning, words in _MEANINGS.items() if word in words), None)
        options.append(Option(key=unique_key(value, {option.key for option in options}), label=value, means=means))
    return Question(
        key=key,
        prompt=_prompt(key),
        type="multi" if takes_several else "ordinal" if ordered else "choice",
        options=tuple(options),
    )


def _in_order(values: list[str]) -> list[str] | None:
    """Three or more numbers, numbered words such as `2 - Fair`, or words of a known scale, are an ordinal question."""
    if len(values) < 3:
        return None
    numbers = {
        value: found[0] for value in values if (found := re.match(r"-?[0-9]{1,9}([.,][0-9]+)?(?![^\W_])", value))
    }
    if len(set(numbers.values())) == len(values):
        return sorted(values, key=lambda value: float(numbers[value].replace(",", ".")))
    scale = next((scale for scale in _SCALES if all(fold(value) in scale for value in values)), None)
    return sorted(values, key=lambda value: scale.index(fold(value))) if scale else None
