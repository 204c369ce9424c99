"""The words in which an item or a rubric leaves."""

from collections.abc import Sequence
from functools import cached_property

from exports.datasets.reading import Candidate, Conversation
from labeling.conversation.identifiers import Identifiers
from labeling.conversation.marks import ProjectMarks, project_marks
from labeling.messages import Message, prompt_hash
from labeling.personal_data import Mark, mask, mask_messages, placeholder
from labeling.personal_data.detect import find_marked
from labeling.personal_data.masking import echoes
from labeling.personal_data.rewording import rewordings
from rubrics.schema import Rubric
from workspace.models import Project


class Masker:
    """Masks what is detected, marked or listed, by the same rules as pages and printable reports."""

    def __init__(self, project: Project, *, enabled: bool) -> None:
        self.enabled, self._project_id = enabled, project.pk
        self._marks = project_marks(project.pk) if enabled else ProjectMarks({}, {})

    def marks_for(self, candidate: Candidate) -> list[Mark]:
        """For other text that belongs to the item, such as a note."""
        if candidate.marks is None:
            covering = self._marks.covering(candidate.conversation_id, candidate.prompt_hash, candidate.stored)
            candidate.marks = [*covering, *echoes(candidate.stored, covering)]
        return candidate.marks

    def text(self, text: str, candidate: Candidate) -> str:
        return mask(text, self.marks_for(candidate)) if self.enabled else text

    def apply(self, candidate: Candidate) -> None:
        candidate.exported_hash = candidate.prompt_hash
        if not self.enabled:
            return
        # Turns that do not leave can still show that a value in those that do is personal.
        whole = list(candidate.stored or candidate.messages)
        if candidate.correction is not None:
            whole.append({"role": "assistant", "content": candidate.correction})
        masked = mask_messages(whole, self._marks.covering(candidate.conversation_id, candidate.prompt_hash, whole))
        messages = masked[: len(candidate.messages)]
        correction = None if candidate.correction is None else masked[-1]["content"]
        if (messages, correction) != (candidate.messages, candidate.correction):
            candidate.messages, candidate.correction, candidate.masked = messages, correction, True
            candidate.exported_hash = prompt_hash(messages, candidate.judged_turn)

    def forms(self, item: Conversation) -> list[list[Message]]:
        """The conversation up to its judged turn as stored, and then as masked if that differs."""
        stored = masked = item.messages[: item.judged_turn + 1]
        if self.enabled:
            marks = self._marks.covering(item.conversation_id, item.prompt_hash, item.messages)
            masked = mask_messages(item.messages, marks)[: len(stored)]
        return [stored] if masked == stored else [stored, masked]

    def rename(self, candidate: Candidate) -> bool:
        """Gives it the ids that it leaves under. Returns whether either is a stand-in."""
        stored = candidate.source_id, candidate.conversation_id
        shown = tuple(map(self._identifiers.of_id, stored)) if self.enabled else stored
        candidate.source_id, candidate.exported_conversation = shown
        return shown != stored

    @cached_property
    def _identifiers(self) -> Identifiers:
        return Identifiers(self._project_id)

    def rubric(self, rubric: Rubric) -> Rubric:
        """Any item may have been quoted in it, so every mark of the project applies."""
        if not self.enabled:
            return rubric
        data, marks = rubric.model_dump(), self._marks.everywhere()
        marks += rewordings({mark.text: mark.kind for mark in marks})
        options = [option for question in data["questions"] for option in question["options"]]
        for option in options:
            option["examples"] = [_masked_example(example, marks) for example in option["examples"]]
        for part in (data, *data["questions"], *options):
            for name in part.keys() & {"guidance", "tie_break", "definition"}:
                part[name] = _masked_prose(part[name], marks)
        return Rubric.model_validate(data)


def _masked_example(example: str, marks: Sequence[Mark]) -> str:
    return mask_messages([{"role": "user", "content": example}], marks)[0]["content"]


def _masked_prose(text: str, marks: Sequence[Mark]) -> str:
    """The lead's own sentences keep their lower-case words, such as "will", and the clinic's phone number."""
    for span in reversed(find_marked(text, marks) if text else []):
        words = text[span.start : span.end]
        if not (words.isalpha() and words.islower()):
            text = text[: span.start] + placeholder(span.kind) + text[span.end :]
    return text
