"""A question's history in one category, cut wherever a version changed what its agreement figures say."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from labeling.agreement.meanings import eras
from rubrics.models import RubricVersion
from rubrics.schema.changes import Change, merges, rescaled


@dataclass(frozen=True)
class Stage:
    """The versions from number `first` to `last`. The other fields say what the first of them changed."""

    first: int
    last: RubricVersion
    # Those whose answers are pooled with this stage's.
    meanings: frozenset[int]
    has_new_meaning: bool = False
    has_new_scale: bool = False
    merged: Mapping[str, str] = field(default_factory=dict)
    added: Sequence[Change] = ()

    def splits(self, options: Collection[str]) -> bool:
        """Whether it brings one of these options back, or adds one that draws from them."""
        return any(each.options is None or not {each.option, *each.options}.isdisjoint(options) for each in self.added)


def stages(
    versions: Sequence[RubricVersion], changes: Mapping[int, Sequence[Change]], question: str, category: str | None
) -> list[Stage]:
    """Oldest first, from the published `versions`, oldest first, and each one's `changes`."""
    history = eras(versions, question, category)
    found: list[Stage] = []
    for version in (each for each in versions if question in each.meanings):
        number = version.number or 0
        era = next(each for each in history if (each.last.number or 0) >= number)
        stage = Stage(number, version, era.meanings)
        if found:
            own = [change for change in changes.get(number, ()) if change.question == question]
            merged, earlier = merges(own, question), found[-1]
            stage = replace(
                stage,
                has_new_meaning=era.meanings != earlier.meanings,
                has_new_scale=rescaled(
                    earlier.last.rubric.question(question), version.rubric.question(question), merged
                ),
                merged=merged,
                added=[change for change in own if change.option and "added" in change.edits],
            )
            if not (stage.has_new_meaning or stage.has_new_scale or stage.merged or stage.added):
                stage = replace(found.pop(), last=version)
        found.append(stage)
    return found
