"""A checkpoint is a model, or one run of it. Two are compared on the prompts that both replied to."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from django.db.models import Max, Min, Q, QuerySet
from django.db.models.functions import Coalesce

from labeling.models import Import, Item, SuiteCase
from workspace.errors import InputError
from workspace.models import Project

# A reply to a case answers the case's prompt, in whatever words it came back.
PROMPT = Coalesce("case_result__case__item__prompt_hash", "prompt_hash")
IN_A_TEST = Q(source_import__population=Import.Population.TEST)
_MOST_LISTED = 30


class Checkpoint(NamedTuple):
    model: str
    run: str | None  # None for all of the model's runs

    @property
    def name(self) -> str:
        return " / ".join(part for part in self if part) or "(no model)"

    @property
    def key(self) -> str:
        """A name that can mean no other."""
        return f"{self.model} / {'*' if self.run is None else self.run}".strip()

    @property
    def condition(self) -> Q:
        return Q(model=self.model) if self.run is None else Q(model=self.model, run=self.run)

    def filters(self, among: Iterable["Checkpoint"]) -> Mapping[str, tuple[str, ...]]:
        """The item filters for it. `model` and `run` cannot ask for a blank."""
        given = {name: value for name, value in self._asdict().items() if value}
        listed = [point for point in among if given.items() <= point._asdict().items()]
        return {name: (value,) for name, value in given.items()} if listed == [self] else {"checkpoint": (self.key,)}

    def matches(self, facts: Mapping[str, Any]) -> bool:
        return facts["model"] == self.model and self.run in (None, facts["run"])


class _Originals(Checkpoint):
    """The replies that suite cases came from, whichever models wrote them."""

    @property
    def name(self) -> str:
        return "the original replies"

    @property
    def key(self) -> str:
        return "original"

    @property
    def condition(self) -> Q:
        return Q(pk__in=SuiteCase.objects.values("item"))


ORIGINALS = _Originals("\0", None)


def replies(project: Project) -> QuerySet[Item]:
    return Item.objects.of(project).filter(has_reply=True)


def checkpoints_of(items: QuerySet[Item]) -> list[Checkpoint]:
    """In the order in which they were imported."""
    found = items.values_list("model", "run").annotate(first=Min("pk")).order_by("first")
    return [Checkpoint(model, run) for model, run, _ in found]


def by_name(checkpoints: Sequence[Checkpoint], elsewhere: Sequence[Checkpoint] = ()) -> dict[str, Checkpoint]:
    """By `MODEL / RUN`, by model or by run. A model's name means all its runs, unless one of `checkpoints` has it."""
    every = list(dict.fromkeys([*elsewhere, *checkpoints]))
    whole = [Checkpoint(point.model, None) for point in every]
    known: dict[str, Checkpoint] = {ORIGINALS.key: ORIGINALS, ORIGINALS.name: ORIGINALS}
    for points in (every, checkpoints):
        runs = Counter(point.run for point in points)
        known |= {point.run: point for point in points if point.run and runs[point.run] == 1}
    known |= {point.name: point for point in every} | {point.model: point for point in whole if point.model}
    return known | {point.key: point for point in every + whole} | {point.name: point for point in checkpoints}


def named(names: Sequence[str], checkpoints: Sequence[Checkpoint], elsewhere: Sequence[Checkpoint]) -> list[Checkpoint]:
    """One, or two that share no items."""
    known = by_name(checkpoints, elsewhere)
    for name in names:
        if name not in known:
            every = list(dict.fromkeys(point.name for point in (*elsewhere, *checkpoints)))
            listed = ", ".join(every[-_MOST_LISTED:]) or "none"
            raise InputError(f"There is no model or run {name!r} among these items. They have: {listed}.")
    found = [known[name] for name in names]
    if len(found) == 2 and found[0].model == found[1].model:
        unnamed = Checkpoint(found[0].model, "")
        found = [unnamed if point.run is None and unnamed in elsewhere else point for point in found]
        if found[0].run == found[1].run or None in (found[0].run, found[1].run):
            raise InputError(f"{names[0]!r} and {names[1]!r} share items, so they cannot be compared.")
    return found


def named_in(project: Project, *names: str) -> list[Checkpoint]:
    return named(names, checkpoints_of(replies(project).filter(IN_A_TEST)), checkpoints_of(replies(project)))


def own_replies(items: QuerySet[Item], point: Checkpoint, other: Checkpoint) -> QuerySet[Item]:
    """A case may have come from the very checkpoint that its original reply is set against."""
    own = items.filter(point.condition)
    return own.exclude(other.condition) if point == ORIGINALS else own


def paired_with(items: QuerySet[Item], partners: QuerySet[Item]) -> QuerySet[Item]:
    """Those that answer a prompt which one of `partners` answers too."""
    return items.alias(prompt=PROMPT).filter(prompt__in=partners.values(prompt=PROMPT))


def newest_per_prompt(items: QuerySet[Item]) -> QuerySet[Item]:
    return Item.objects.filter(pk__in=items.values(prompt=PROMPT).annotate(newest=Max("pk")).values("newest"))
