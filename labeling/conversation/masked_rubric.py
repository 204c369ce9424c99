"""The words in which a rubric is read, or leaves in a dataset card, a grader, a judge's prompt or a policy."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from labeling.conversation.marks import ProjectMarks
from labeling.personal_data import Mark, mask_messages, placeholder
from labeling.personal_data.detect import find_marked
from labeling.personal_data.rewording import rewordings
from rubrics.schema import Rubric


def masked_rubric(rubric: Rubric, known: ProjectMarks) -> Rubric:
    """Any item may have been quoted in it, so every mark of the project applies."""
    return _masked(rubric, in_any_wording(known), _masked_example)


def rubric_to_read(rubric: Rubric, known: ProjectMarks | None) -> Rubric:
    """Without what is marked or listed. A made-up phone number in an example stays, since reviewers learn from it."""
    marks = tuple(known.everywhere()) if known else ()
    return _to_read(rubric.model_dump_json(), marks) if marks else rubric


@lru_cache(maxsize=32)
def _to_read(dumped: str, marks: tuple[Mark, ...]) -> Rubric:
    """Every item on a desk comes with the rubric."""
    return _masked(Rubric.model_validate_json(dumped), _with_rewordings(marks), _without_marked)


def _masked(rubric: Rubric, marks: Sequence[Mark], mask_example: Callable[[str, Sequence[Mark]], str]) -> Rubric:
    data = rubric.model_dump()
    options = [option for question in data["questions"] for option in question["options"]]
    for option in options:
        option["examples"] = [mask_example(example, marks) for example in option["examples"]]
    for part in (data, *data["questions"], *options):
        for name in part.keys() & {"guidance", "tie_break", "definition"}:
            part[name] = _without_marked(part[name], marks, is_prose=True)
    return Rubric.model_validate(data)


def in_any_wording(known: ProjectMarks) -> list[Mark]:
    return _with_rewordings(known.everywhere())


def _with_rewordings(marks: Sequence[Mark]) -> list[Mark]:
    return [*marks, *rewordings({mark.text: mark.kind for mark in marks})]


def _masked_example(example: str, marks: Sequence[Mark]) -> str:
    return mask_messages([{"role": "user", "content": example}], marks)[0]["content"]


def _without_marked(text: str, marks: Sequence[Mark], *, is_prose: bool = False) -> str:
    """The lead's own sentences keep their lower-case words, such as "will", and the clinic's phone number."""
    for span in reversed(find_marked(text, marks) if text else []):
        words = text[span.start : span.end]
        if not (is_prose and words.isalpha() and words.islower()):
            text = text[: span.start] + placeholder(span.kind) + text[span.end :]
    return text
