"""The words in which a rubric leaves the install: in a dataset card, a grader, a judge's prompt or a policy."""

from collections.abc import Sequence

from labeling.conversation.marks import ProjectMarks
from labeling.personal_data import Mark, mask_messages, placeholder
from labeling.personal_data.detect import find_marked
from labeling.personal_data.rewording import rewordings
from rubrics.schema import Rubric


def masked_rubric(rubric: Rubric, known: ProjectMarks) -> Rubric:
    """Any item may have been quoted in it, so every mark of the project applies."""
    data, marks = rubric.model_dump(), in_any_wording(known)
    options = [option for question in data["questions"] for option in question["options"]]
    for option in options:
        option["examples"] = [_masked_example(example, marks) for example in option["examples"]]
    for part in (data, *data["questions"], *options):
        for name in part.keys() & {"guidance", "tie_break", "definition"}:
            part[name] = _masked_prose(part[name], marks)
    return Rubric.model_validate(data)


def in_any_wording(known: ProjectMarks) -> list[Mark]:
    marks = known.everywhere()
    return [*marks, *rewordings({mark.text: mark.kind for mark in marks})]


def _masked_example(example: str, marks: Sequence[Mark]) -> str:
    return mask_messages([{"role": "user", "content": example}], marks)[0]["content"]


def _masked_prose(text: str, marks: Sequence[Mark]) -> str:
    """The lead's own sentences keep their lower-case words, such as "will", and the clinic's phone number."""
    for span in reversed(find_marked(text, marks) if text else []):
        words = text[span.start : span.end]
        if not (words.isalpha() and words.islower()):
            text = text[: span.start] + placeholder(span.kind) + text[span.end :]
    return text
