"""What a version would do to the categories that are held back, without a single new rating."""

from collections.abc import Iterable, Iterator

from labeling.agreement.figures import cells_with_holds
from labeling.agreement.holds import Earlier
from labeling.agreement.scope import ProposedReader, Reader, Scope
from labeling.revision.meanings import narrowed_categories, next_meanings
from rubrics.models import RubricVersion
from rubrics.schema import Rubric, rubric_to_data
from rubrics.schema.changes import Change, merges

MOST_NAMED = 8


def gate_warnings(before: RubricVersion, rubric: Rubric, changes: list[Change]) -> Iterator[str]:
    now = Reader(before.project)
    if not (keys := _questions_at_stake(now, changes)):
        return
    decided = [change for change in changes if not change.undecided]
    proposed = RubricVersion(
        project=before.project,
        number=(before.number or 0) + 1,
        content=rubric_to_data(rubric),
        meanings=next_meanings(before, rubric, decided, []),
        narrowed=narrowed_categories(decided),
    )
    then = ProposedReader(before.project, proposed, decided)
    for key in keys:
        (held, _), (still_held, earlier) = _held(now, key), _held(then, key)
        on = f"on “{rubric.question(key).prompt}”"
        if cleared := held - still_held:
            yield (
                f"Merging clears {_named(cleared)} {on} for training sets, with no new rating: the distinction "
                "that divided reviewers is gone. Splitting the options again restores the hold."
            )
        reasons = {name: earlier[name].change for name in still_held if name in earlier and earlier[name].still_held}
        rescales = any(change.question == key and "scale" in change.edits for change in changes)
        if rescales and (kept := {name for name in held if reasons.get(name) == "scale"}):
            yield f"A change of scale does not clear {_named(kept)} {on}. That takes a fresh random sample."
        split = {name for name in still_held - held if reasons.get(name) == "split"}
        if split:
            yield f"This undoes the merge that cleared {_named(split)} {on}. That holds it back again."
        if worse := still_held - held - split:
            yield f"The same ratings now give the verdict “Revise” to {_named(worse)} {on}, which holds it back."


def _questions_at_stake(reader: Reader, changes: list[Change]) -> list[str]:
    """Those with a merge, a new scale, or a new option after an earlier merge."""

    def is_at_stake(change: Change) -> bool:
        if change.option and "added" in change.edits:
            return any(merges(each, change.question) for each in reader.changes.values())
        return change.kind == "merge" or "scale" in change.edits

    return list(dict.fromkeys(change.question for change in changes if is_at_stake(change)))


def _held(reader: Reader, question: str) -> tuple[set[str], dict[str, Earlier]]:
    judge = reader.judge(Scope(), question)
    assert judge is not None
    cells, earlier = cells_with_holds(reader, judge)
    return {name for name, cell in cells.items() if cell.verdict == "revise"}, earlier


def _named(categories: Iterable[str]) -> str:
    names = [f"“{name}”" for name in sorted(categories)]
    more = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
