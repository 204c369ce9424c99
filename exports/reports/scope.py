"""The items that one report is about: one population and period, with all the evidence on it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from typing import Any

from django.db.models import Count, Exists, Expression, F, OuterRef, Q, QuerySet, Subquery, Sum, Value

from exports.reports.counting import UNCOVERED_STRATUM, Counted, Facts, Group
from exports.reports.document.cells import ItemFilters, plural
from exports.reports.document.model import Choices, Note, Section
from exports.reports.left_out import evidence_notes
from exports.reports.options import ReportOptions
from exports.reports.sampling import Part, name_parts
from labeling.helpers.samples import (
    ANY_SCORE,
    COMPLETE,
    EVERYTHING,
    ON,
    numbered,
)
from labeling.items.evidence import Evidence
from labeling.items.filters import start_of
from labeling.models import FinalLabel, Import, Item
from labeling.stats.stratified import Unit
from rubrics.queries import current_version
from rubrics.schema import Question
from workspace.db import stream
from workspace.errors import InputError
from workspace.models import Project

POPULATIONS = {"all": "Traffic", "flagged": "Flagged traffic", "test": "Test runs"}

ITEM_OPTIONS = ("model", "run", "side")
MOST_LINKED = 300

Column = Expression | F | Subquery


class MissingMeaningError(InputError):
    def __init__(self, report: str, meanings: str) -> None:
        super().__init__(
            f"The {report} report needs an option that means {meanings}, and this rubric has none. "
            "A lead can say what an option means in the rubric's editor."
        )


class Scope:
    def __init__(
        self,
        project: Project,
        options: ReportOptions,
        *,
        needs: Q | None = None,
        prefers: Q | None = None,
        reads: Sequence[Question] = (),
    ) -> None:
        """A report can say something only of items that meet `needs`. `prefers` guides the default population.

        An item has been reviewed once one of the questions in `reads` has a label; by default, the reply's.
        """
        self.project, self.options = project, options
        self.version = current_version(project)
        self.rubric = self.version.rubric
        self._needs = needs or Q()
        self._imports: dict[str, list[int]] = {}
        committed = project.imports.filter(state=Import.State.COMMITTED)
        for population, import_id in committed.values_list("population", "pk"):
            self._imports.setdefault(population, []).append(import_id)
        self.population = options.population or self._default_population(prefers or Q())
        self.available = name_parts(project, self._of(self.population))
        self.parts = self._chosen_parts()
        self.keys = [part.key for part in self.parts]
        self.sample = [*self.keys, *(f"{ON}{question.key}" for question in reads or self._usual_questions())]
        self.evidence = Evidence(project, self.sample)
        self.in_sample = self.evidence.members
        self._narrowing: ItemFilters = {}
        self.universe = self.among(self.population)
        self.items = self.universe.filter(self.in_sample)

    @property
    def related_populations(self) -> tuple[str, ...]:
        """For counts that estimate nothing, all traffic goes together. Tests still stay apart."""
        return ("test",) if self.population == "test" else ("all", "flagged")

    def among(self, *populations: str, dated: bool = True) -> QuerySet[Item]:
        """The items of these populations that the options select, in the sample or not."""
        options, items = self.options, self._of(*populations).filter(self._needs)
        items = items.filter(**{name: value for name in ITEM_OPTIONS if (value := self._option(name))})
        if dated and options.since:
            items = items.filter(occurred_at__gte=start_of(options.since))
        if dated and options.until:
            items = items.filter(occurred_at__lt=start_of(options.until + timedelta(days=1)))
        return items

    def count(
        self, is_settled: Callable[[Facts], bool], items: QuerySet[Item] | None = None, /, **columns: Column
    ) -> Counted:
        """Groups the sample by these columns, in one query."""
        chosen = self.items if items is None else items
        named = {f"fact_{name}": column for name, column in columns.items()}
        rows = chosen.annotate(**self.unit_columns, **named).values_list(*self.unit_columns, *named).order_by()
        alike: Counter[tuple[Any, ...]] = Counter()
        rows = rows.annotate(items=Count("pk") if self.evidence.is_uniform else Value(1))
        for item, occurrences, *facts, items_in_row in stream(rows):
            alike[self.evidence.unit_of(item), occurrences, *facts] += items_in_row
        groups = [
            Group(
                dict(zip(columns, facts, strict=True), one_sided=unit.one_sided),
                unit._replace(occurrences=times),
                count,
            )
            for (unit, times, *facts), count in alike.items()
        ]
        counted = Counted.weigh(groups, is_settled)
        return replace(counted, fault=UNCOVERED_STRATUM) if self.evidence.waiting and not counted.sizes else counted

    @cached_property
    def unit_columns(self) -> dict[str, Column]:
        """What `unit` takes. Where all items count alike, the database can group them."""
        return {"unit_item": Value(0) if self.evidence.is_uniform else F("pk"), "unit_occurrences": F("occurrences")}

    def unit(self, item: int, occurrences: int) -> Unit:
        unit = self.evidence.unit_of(item)
        return unit if occurrences == 1 else unit._replace(occurrences=occurrences)

    def narrowed(self, condition: Q, filters: ItemFilters) -> "Scope":
        """The same evidence on fewer items. `filters` tells the item browser what `condition` says."""
        scope = copy(self)
        vars(scope).pop("totals", None)
        vars(scope).pop("notes", None)
        scope.universe, scope.items = self.universe.filter(condition), self.items.filter(condition)
        scope._narrowing = {**self._narrowing, **filters}
        return scope

    @property
    def any_score(self) -> ItemFilters:
        """Narrows a link to the items that can enter an error rate."""
        is_needed = any(unit.one_sided for unit in self.evidence.units)
        return {"sample": (",".join([*self.sample, ANY_SCORE]),)} if is_needed else {}

    def link(self, *more: ItemFilters | None, sampled: bool = True) -> ItemFilters | None:
        """The item browser's filters for these items, narrowed by `more`. None if it cannot list one of those."""
        options = self.options
        given = {name: self._option(name) for name in ITEM_OPTIONS} | {"since": options.since, "until": options.until}
        given |= {"population": self.population, "sample": ",".join(self.sample)} if sampled else {}
        filters: dict[str, tuple[str, ...]] = {name: (str(value),) for name, value in given.items() if value}
        for narrowing in (self._narrowing, *more):
            if narrowing is None:
                return None
            for name, values in narrowing.items():
                filters[name] = _narrowed(name, filters.get(name, ()), tuple(values))
        return filters

    @property
    def description(self) -> str:
        options = self.options
        period = " ".join(f"{word} {day}" for word, day in (("from", options.since), ("to", options.until)) if day)
        sample = (
            " and ".join(part.label for part in self.parts) if len(self.parts) < 4 else f"{len(self.parts)} samples"
        )
        chosen = [f"{name} {value}" for name in ITEM_OPTIONS if (value := self._option(name))]
        words = [
            POPULATIONS[self.population],
            *chosen,
            period or "all dates",
            sample,
            f"rubric version {self.version.number}",
        ]
        return " · ".join(words)

    @cached_property
    def totals(self) -> dict[str, int]:
        """Messages in the population and period: all, those that count, and those that no draw could reach."""
        found = self.universe.aggregate(
            total=Sum("occurrences"),
            sampled=Sum("occurrences", filter=self.in_sample),
            unreached=Sum("occurrences", filter=self.evidence.unreached),
        )
        return {name: count or 0 for name, count in found.items()}

    def to_json(self) -> dict[str, object]:
        return {
            "population": self.population,
            "sample": self.keys,
            "since": self.options.since and self.options.since.isoformat(),
            "until": self.options.until and self.options.until.isoformat(),
            "items": self.totals["total"],
            "in_sample": self.totals["sampled"],
            "unreached": self.totals["unreached"],
            "side": self.options.side,
            "rubric_version": self.version.number,
            "notes": [note.text for note in self.notes],
        }

    @cached_property
    def notes(self) -> list[Note]:
        """What a reader must know about which items are in, and which are not."""
        notes = []
        if self.project.is_demo:
            notes.append(Note("This is a demo. Its ratings are simulated, and its figures describe no real system."))
        if self.population == "flagged":
            notes.append(
                Note("These are flagged messages only, so no figure here describes traffic as a whole.", "warn")
            )
        notes += evidence_notes(self)
        if self.options.since or self.options.until:
            undated = self.among(self.population, dated=False).filter(occurred_at=None).count()
            notes += [Note(f"Left out of the period for having no time: {plural(undated, 'item')}.", "warn")] * bool(
                undated
            )
        if others := [
            name.lower() for key, name in POPULATIONS.items() if key in self._imports.keys() - {self.population}
        ]:
            notes.append(Note(f"Not included, and reported apart: {' and '.join(others)}."))
        return notes

    def nothing_yet(self, needed: str) -> Section:
        """Stands for the whole report while no item in it is settled. `needed` names the labels that it reads."""
        if not self._imports:
            return Section("No items yet", [], "Import some, and have them reviewed or bring their labels.", "items")
        if not self.totals["total"]:
            about = " This report is about replies, so it leaves out messages with none." if self._needs else ""
            advice = f"Widen the period and the filters, or import more.{about}"
            return Section("No items match", self.notes, advice, "items")
        waiting = f"This report covers {plural(self.totals['sampled'], 'item')}, and none has {needed} yet."
        advice = "Figures appear once reviewers agree or an adjudicator decides."
        intro = f"{waiting} {advice}" if self.totals["sampled"] else "No item here is in a sample that gives a rate."
        return Section("No final labels yet", self.notes, intro, "labels")

    def choices(self, **more: Mapping[str, str]) -> Choices:
        """What the page's filters offer."""
        pairs = self._of(self.population).values_list("model", "run").distinct().order_by("model", "run")[:200]
        return {
            "population": {key: name for key, name in POPULATIONS.items() if key in {*self._imports, self.population}},
            "sample": {part.key: part.label[0].upper() + part.label[1:] for part in self.available},
            "side": {"heldout": "Held out", "train": "Training", "all": "Both"},
            "model": {model: model for model, _ in pairs if model},
            "run": {run: run for _, run in pairs if run},
            **more,
        }

    def _of(self, *populations: str) -> QuerySet[Item]:
        imports = [import_id for population in populations for import_id in self._imports.get(population, [])]
        return Item.objects.filter(project=self.project, source_import__in=imports)

    def _default_population(self, prefers: Q) -> str:
        present = [population for population in POPULATIONS if population in self._imports] or ["all"]
        if len(present) > 1:
            has_label = Exists(FinalLabel.objects.current().filter(item=OuterRef("pk")))
            for population in present:
                if self.among(population).filter(has_label, prefers).exists():
                    return population
        return present[0]

    def _option(self, name: str) -> object:
        value = getattr(self.options, name)
        return None if (name, value) == ("side", "all") else value

    def _usual_questions(self) -> list[Question]:
        reply = self.rubric.reply_question()
        labels = FinalLabel.objects.current().filter(project=self.project)
        is_asked = reply and (self._needs or labels.filter(question=reply.key).exists())
        return [reply] if reply and is_asked else []

    def _chosen_parts(self) -> list[Part]:
        if not self.options.sample:
            return self.available
        wanted = list(dict.fromkeys(self.options.sample.split(",")))
        in_full = [key for key in wanted if key in {EVERYTHING, COMPLETE} or numbered([key], COMPLETE)]
        by_key = {
            key: Part(key, "every item" if key == EVERYTHING else "the items reviewed in full") for key in in_full
        }
        by_key |= {part.key: part for part in self.available}
        if unknown := set(wanted) - by_key.keys():
            known = ", ".join(part.key for part in self.available)
            raise InputError(f"This population has no sample {min(unknown)!r}. It has: {known}.")
        return [by_key[key] for key in wanted]


def labelled(question: Question, *meanings: str) -> ItemFilters:
    return {"label": (f"{question.key}:{','.join(sorted(question.keys_meaning(*meanings)))}",)}


def link_to_numbers(items: Sequence[int]) -> ItemFilters | None:
    """None where they would not fit in an address: a link never lists only some of what its figure counts."""
    return {"number": tuple(map(str, items))} if 0 < len(items) <= MOST_LINKED else None


def _narrowed(name: str, before: tuple[str, ...], added: tuple[str, ...]) -> tuple[str, ...]:
    if name in {"since", "until"}:
        return ((max if name == "since" else min)(before + added),)
    return before + added if name == "label" else added
