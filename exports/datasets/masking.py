"""The words in which an item or a rubric leaves."""

from functools import cached_property

from exports.datasets.reading import Candidate, Conversation
from labeling.conversation.identifiers import Identifiers
from labeling.conversation.marks import ProjectMarks, project_marks
from labeling.conversation.masked_rubric import masked_rubric
from labeling.messages import Message, prompt_hash
from labeling.personal_data import Mark, mask, mask_messages
from labeling.personal_data.masking import with_echoes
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
            candidate.marks = with_echoes(candidate.stored, covering)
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
        if not self.enabled:
            candidate.exported_conversation = candidate.conversation_id
            return False
        stored = candidate.source_id, candidate.conversation_id
        shown = candidate.source_id, candidate.exported_conversation = tuple(map(self._identifiers.of_id, stored))
        return shown != stored

    @cached_property
    def _identifiers(self) -> Identifiers:
        return Identifiers(self._project_id)

    def rubric(self, rubric: Rubric) -> Rubric:
        return masked_rubric(rubric, self._marks) if self.enabled else rubric
