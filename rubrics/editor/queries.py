import hashlib
import json
from dataclasses import dataclass

from rubrics.editor.keys import set_apart
from rubrics.editor.merging import Clash, Data, merge
from rubrics.models import RubricDraft, RubricVersion
from rubrics.queries import current_version, published_versions
from rubrics.schema import Changes, Rubric, RubricError, rubric_from_data, rubric_to_data
from workspace.models import Project, User


@dataclass(frozen=True)
class WorkingCopy:
    """What an editor starts from: the draft, on top of the current version, or else that version."""

    rubric: Rubric
    current: RubricVersion
    draft: RubricDraft | None

    @property
    def fingerprint(self) -> str:
        """Names this exact text. A counter would not do, since a draft can be discarded and begun again."""
        return hashlib.sha256(json.dumps(rubric_to_data(self.rubric), sort_keys=True).encode()).hexdigest()[:24]

    @property
    def is_behind(self) -> bool:
        return self.draft is not None and self.draft.base_id != self.current.pk

    @property
    def editors(self) -> list[User]:
        return list(self.draft.editors.order_by("username")) or [self.draft.edited_by] if self.draft else []

    @property
    def unapproved(self) -> list[User]:
        """The editors whose work nobody else has approved yet."""
        approvers = set(self.draft.approvers.all()) if self.draft else set()
        return [editor for editor in self.editors if not approvers - {editor}]


def working_copy(project: Project) -> WorkingCopy:
    current = current_version(project)
    draft = RubricDraft.objects.filter(project=project).select_related("edited_by", "approved_by").first()
    if draft is None:
        return WorkingCopy(without_changes(current.rubric), current, None)
    if draft.base_id == current.pk:
        return WorkingCopy(draft.rubric, current, draft)
    begun_from, published = (without_changes(each.rubric) for each in (draft.base, current))
    try:
        return WorkingCopy(rubric_from_data(combine(project, begun_from, draft.rubric, published)[0]), current, draft)
    except RubricError:
        # The two do not fit together. The draft's page shows all that it would change.
        return WorkingCopy(draft.rubric, current, draft)


def combine(project: Project, base: Rubric, mine: Rubric, theirs: Rubric) -> tuple[Data, list[Clash]]:
    """Both sets of edits to `base`. Two new parts that happen to have one key stay two."""
    base_data, my_data, their_data = map(rubric_to_data, (base, mine, theirs))
    if base != theirs:
        my_data = rubric_to_data(rubric_from_data(set_apart(base_data, my_data, their_data, keys_ever_used(project))))
    return merge(base_data, my_data, their_data)


def without_changes(rubric: Rubric) -> Rubric:
    """A version's `changes` describe the step that led to it, and must not be applied to the next one."""
    return rubric.model_copy(update={"changes": Changes()})


def keys_ever_used(project: Project) -> set[str]:
    """As `question` and `question.option`. A new part must not inherit the ratings of one that was removed."""
    questions = [question for version in published_versions(project) for question in version.rubric.questions]
    return {q.key for q in questions} | {f"{q.key}.{key}" for q in questions for key in q.option_keys}


def draft_document(project: Project) -> dict[str, object]:
    working = working_copy(project)
    draft = working.draft
    return {
        "exists": draft is not None,
        "rubric": rubric_to_data(working.rubric),
        "fingerprint": working.fingerprint,
        "base_version": (draft.base if draft else working.current).number,
        "edited_by": draft and str(draft.edited_by),
        "edited_at": draft and draft.edited_at,
        "approved_by": draft and draft.approved_by and str(draft.approved_by),
        "editors": [str(editor) for editor in working.editors],
        "unapproved_editors": [str(editor) for editor in working.unapproved],
    }
