"""The items that one report is about: one population, one sample of it, and one period."""

from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from functools import cached_property

from django.db.models import Count, Exists, Expression, F, Min, OuterRef, Q, QuerySet, Subquery, Sum, Value

from exports.reports.counting import Counted, Facts, Group, stratum_name
from exports.reports.document.cells import ItemFilters, plural
from exports.reports.document.model import Choices, Note, Section
from exports.reports.options import ReportOptions
from exports.reports.sampling import Part, combinable, find_parts
from labeling.helpers.samples import COMPLETE, EVERYTHING, drawn_seats, in_sample, numbered, rounds_chosen
from labeling.items.filters import start_of
from labeling.models import FinalLabel, Import, Item, Round, RoundItem, Stratum
from labeling.stats.stratified import Unit
from rubrics.queries import current_version
from rubrics.schema import Question
from workspace.errors import InputError
from workspace.models import Project

POPULATIONS = {"all": "Traffic", "flagged": "Flagged traffic", "test": "Test runs"}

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
        self, project: Project, options: ReportOptions, *, needs: Q | None = None, prefers: Q | None = None
    ) -> None:
        """A report can say something only of items that meet `needs`. `prefers` guides the default population."""
        self.project, self.options = project, options
        self.version = current_version(project)
        self.rubric = self.version.rubric
        self._needs = needs or Q()
        self._imports: dict[str, list[int]] = {}
        committed = project.imports.filter(state=Import.State.COMMITTED)
        for population, import_id in committed.values_list("population", "pk"):
            self._imports.setdefault(population, []).append(import_id)
        self.population = options.population or self._default_population(prefers or Q())
        self.available = find_parts(project, self._of(self.population))
        self.parts = self._chosen_parts()
        self.keys = [part.key for part in self.parts]
        self.in_sample = in_sample(project, self.keys)
        self.universe = self.among(self.population)
        self.items = self.universe.filter(self.in_sample)

    @property
    def related_populations(self) -> tuple[str, ...]:
        """For counts that estimate nothing, all traffic goes together. Tests still stay apart."""
        return ("test",) if self.population == "test" else ("all", "flagged")

    def among(self, *populations: str, dated: bool = True) -> QuerySet[Item]:
        """The items of these populations that the options select, in the sample or not."""
        options, items = self.options, self._of(*populations).filter(self._needs)
        items = items.filter(**{name: value for name in ("model", "run") if (value := getattr(options, name))})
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
        groups = []
        for row in chosen.values(**self.unit_columns, **named).annotate(items=Count("pk")).order_by():
            unit = self.unit(*(row[name] for name in self.unit_columns))
            groups.append(Group({name: row[f"fact_{name}"] for name in columns}, unit, row["items"]))
        return Counted.weigh(groups, is_settled)

    @cached_property
    def unit_columns(self) -> dict[str, Column]:
        """What `unit` takes."""
        rounds, imports = numbered(self.keys, "round"), numbered(self.keys, "import")
        seats = drawn_seats(rounds).filter(item=OuterRef("pk")).order_by("round")
        places = RoundItem.objects.filter(item=OuterRef("pk"), round__in=self._uneven_rounds).order_by("round")
        columns: dict[str, Column] = {
            "unit_occurrences": F("occurrences"),
            "unit_round": Subquery(places.values("round")[:1]) if self._uneven_rounds else Value(0),
            "unit_drawn_in": Subquery(seats.values("stratum")[:1]) if rounds else Value(0),
        }
        if imports:
            columns |= {"unit_import": F("source_import"), "unit_stratum": F("stratum"), "unit_weight": F("weight")}
        return columns

    def unit(
        self,
        occurrences: int,
        in_round: int | None,
        drawn_in: int | None,
        source: int = 0,
        stratum: str = "",
        weight: float | None = None,
    ) -> Unit:
        if weight is not None:
            return Unit(stratum_name(f"import-{source}", stratum), weight / self._lightest_weight, occurrences)
        if drawn_in:
            drawn = self._strata[drawn_in]
            share = drawn.population / max(drawn.sample_size, 1)
            return Unit(stratum_name(f"round-{drawn.round_id}", drawn.pk), max(share, 1.0), occurrences)
        return Unit(stratum_name(f"round-{in_round}" if in_round else EVERYTHING), 1.0, occurrences)

    def link(self, *more: ItemFilters | None, sampled: bool = True) -> ItemFilters | None:
        """The item browser's filters for these items, narrowed by `more`. None if it cannot list one of those."""
        options = self.options
        given = {"model": options.model, "run": options.run, "since": options.since, "until": options.until}
        given |= {"population": self.population, "sample": ",".join(self.keys)} if sampled else {}
        filters: dict[str, tuple[str, ...]] = {name: (str(value),) for name, value in given.items() if value}
        for narrowing in more:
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
        chosen = [f"{name} {value}" for name, value in (("model", options.model), ("run", options.run)) if value]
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
        """Messages in the population and period, and those of them in the sample."""
        found = self.universe.aggregate(total=Sum("occurrences"), sampled=Sum("occurrences", filter=self.in_sample))
        return {name: count or 0 for name, count in found.items()}

    def to_json(self) -> dict[str, object]:
        return {
            "population": self.population,
            "sample": self.keys,
            "since": self.options.since and self.options.since.isoformat(),
            "until": self.options.until and self.options.until.isoformat(),
            "items": self.totals["total"],
            "in_sample": self.totals["sampled"],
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
        if outside := self.totals["total"] - self.totals["sampled"]:
            reasons = "not drawn in this sample, hand-picked, appealed or broken"
            notes.append(
                Note(f"Left out of the rates: {outside:,} of {plural(self.totals['total'], 'item')} ({reasons}).")
            )
        if self._uneven_rounds:
            advice = "Items of a kind that nobody has started on are not represented."
            notes.append(Note(f"Review is under way, in rounds that took different kinds of item. {advice}", "warn"))
        if unused := [f"{part.label} ({part.key})" for part in self.available if part not in self.parts]:
            notes.append(Note(f"Samples that may overlap are never added up. Not used here: {', '.join(unused[:5])}."))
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

    def _chosen_parts(self) -> list[Part]:
        if not self.options.sample:
            return combinable(self.available)
        by_key, wanted = {part.key: part for part in self.available}, dict.fromkeys(self.options.sample.split(","))
        if unknown := wanted.keys() - by_key.keys():
            raise InputError(f"This population has no sample {min(unknown)!r}. It has: {', '.join(by_key)}.")
        parts = [by_key[key] for key in wanted]
        if combinable(parts) != parts:
            raise InputError("These samples may stand for the same items, so they cannot be added up. Choose one.")
        return parts

    @cached_property
    def _uneven_rounds(self) -> list[int]:
        """Rounds on different kinds of item, while review goes on. Each is a stratum, or the quickest would win."""
        rounds = rounds_chosen(self.project, Round.Selection.ALL).filter(kind=Round.Kind.REVIEW)
        filters = dict(rounds.values_list("pk", "filters"))
        unreviewed = self.items.filter(state__in=[Item.State.NEW, Item.State.IN_REVIEW])
        in_full = any(key.startswith((EVERYTHING, COMPLETE)) for key in self.keys)
        return list(filters) if in_full and any(filters.values()) and unreviewed.exists() else []

    @cached_property
    def _strata(self) -> dict[int, Stratum]:
        return Stratum.objects.filter(round__in=numbered(self.keys, "round")).in_bulk()

    @cached_property
    def _lightest_weight(self) -> float:
        """Weights under 1 are relative. Scaled up, they give the smallest population that they could come from."""
        weighted = self._of(self.population).filter(source_import__in=numbered(self.keys, "import"), weight__gt=0)
        return min(1.0, float(weighted.aggregate(lightest=Min("weight"))["lightest"] or 1))


def labelled(question: Question, *meanings: str) -> ItemFilters:
    return {"label": (f"{question.key}:{','.join(sorted(question.keys_meaning(*meanings)))}",)}


def link_to_numbers(items: Sequence[int]) -> ItemFilters | None:
    """None where they would not fit in an address: a link never lists only some of what its figure counts."""
    return {"number": tuple(map(str, items))} if 0 < len(items) <= MOST_LINKED else None


def _narrowed(name: str, before: tuple[str, ...], added: tuple[str, ...]) -> tuple[str, ...]:
    if name in {"since", "until"}:
        return ((max if name == "since" else min)(before + added),)
    return before + added if name == "label" else added
