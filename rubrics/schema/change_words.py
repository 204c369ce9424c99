"""A classed change in plain words."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from rubrics.schema.changes import Change
from rubrics.schema.model import Option, Rubric
from rubrics.schema.names import MEANING_NAMES

KIND_NAMES = {
    "wording": "Wording",
    "merge": "Merge",
    "meaning": "Change of meaning",
    "condition": "When it is asked",
    "new_question": "New question",
    "removed_question": "Removed question",
}
_FIELD_NAMES = {
    "name": "name",
    "label": "name",
    "prompt": "question text",
    "tie_break": "tie-break rule",
    "means": "what it counts as",
    "type": "kind of answer",
    "answer_shape": "kind of answer",
    "scale": "how far apart its options are",
    "role": "use in reports",
    "breakdown": "how figures are split",
    "when": "which answers lead to it",
    "about": "whether it needs a reply",
    "rubric_guidance": "the rubric's guidance",
}


def kind_name(change: Change) -> str:
    return "Change of scale" if _is_of_scale(change) else KIND_NAMES[change.kind]


def title(change: Change, before: Rubric, after: Rubric) -> str:
    if not change.target:
        return "The rubric"
    question = (before if "removed" in change.edits else after).question(change.question)
    return f"{question.prompt} → {question.option(change.option).label}" if change.option else question.prompt


def what_differs(change: Change) -> str:
    if change.edits[0] in {"added", "removed", "merged"}:
        return f"{change.edits[0].capitalize()}."
    return f"Edited: {', '.join(_FIELD_NAMES.get(field, field) for field in change.edits)}."


def effect(change: Change, before: Rubric) -> str:
    """What happens to the labels."""
    if change.undecided:
        return "Needs a scope."
    if _is_of_scale(change):
        return "Every label is carried. Alpha is worked out on the new scale, which clears no category."
    labels = " or ".join(f"“{before.question(change.question).option(key).label}”" for key in change.options or ())
    if change.kind == "meaning":
        which = "every item that has an answer" if change.options is None else f"items rated or labelled {labels}"
        return f"Reopens the question on {which}{', in ' if change.categories else ''}{', '.join(change.categories)}."
    return {
        "wording": "Every label is carried.",
        "merge": f"Takes over every label of {labels}.",
        "condition": "Asked where it now applies, and dropped where it no longer does.",
        "new_question": "Asked of every item, with nothing else asked again.",
        "removed_question": "Its labels leave exports and reports. Its ratings are kept.",
    }[change.kind]


def cautions(changes: Iterable[Change], before: Rubric, after: Rubric) -> Iterator[tuple[Change, str]]:
    """Where labels are carried, unread, into an option that reports and exports take for something else."""
    for change in changes:
        if change.kind == "merge":
            sources = change.options or ()
        else:
            sources = (change.option,) if change.kind == "wording" and "means" in change.edits else ()
        for key in sources:
            old, new = (
                before.question(change.question).option(key),
                after.question(change.question).option(change.option),
            )
            if old.means != new.means and (old.means or change.kind == "merge"):
                how = f"is merged into “{new.label}”" if change.kind == "merge" else "changes what it counts as"
                yield (
                    replace(change, options=(key,)),
                    f"“{old.label}” {how}. Its labels counted as {_meaning(old)}, and count as {_meaning(new)} in "
                    "every report and export, though nobody reads the items again.",
                )


def _meaning(option: Option) -> str:
    return f"“{MEANING_NAMES[option.means]}”" if option.means else "nothing in particular"


def _is_of_scale(change: Change) -> bool:
    return change.kind == "wording" and "scale" in change.edits
