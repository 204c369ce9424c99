"""What must never happen: counts by kind against a target of zero."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from django.db.models import F, Q

from exports.reports.counting import Counted, Facts, outcome_of
from exports.reports.document.cells import NO_FIGURE, Cell, count_cell, duration, plural, rate_cell
from exports.reports.document.model import Block, Document, Example, Examples, Note, Row, Section, Table, Tile, Tiles
from exports.reports.grouping import grouping, grouping_choices
from exports.reports.measures import Breakdown, Measure, verdict_cell
from exports.reports.never_events.cases import Case, delays, read_cases
from exports.reports.never_events.kinds import Finding, findings_meaning
from exports.reports.options import ReportOptions
from exports.reports.scope import MissingMeaningError, Scope, link_to_numbers
from labeling.helpers.meanings import final_label
from labeling.models import Item
from labeling.stats.rates import CeilingVerdict, Outcome, Rate
from rubrics.queries import current_version
from workspace.models import Project
from workspace.text.numbers import percent
from workspace.web import times

MOST_LISTED = 50
MOST_IN_JSON = 1000
_UNDECIDED = ("unconfirmed", "erased")
TARGET = "No never-events"
KINDS_INTRO = "Only the sample gives a rate. A hand-picked find is as real, but says nothing of how often it happens."


def build(project: Project, options: ReportOptions) -> Document:
    return _Report(project, options).document()


class _Report:
    def __init__(self, project: Project, options: ReportOptions) -> None:
        rubric = current_version(project).rubric
        self.kinds, self.unsourced = findings_meaning(rubric, "never_event"), findings_meaning(rubric, "unsourced")
        if not self.kinds:
            raise MissingMeaningError("never-events", "`never_event`")
        about_replies = all(kind.question.needs_reply for kind in self.kinds)
        reads = list({kind.question.key: kind.question for kind in self.kinds}.values())
        self.scope = scope = Scope(project, options, needs=Q(has_reply=True) if about_replies else Q(), reads=reads)
        self.by = grouping(scope, options.by or "month")
        questions = {finding.question.key: finding.question for finding in self.kinds + self.unsourced}
        self.counted: Counted = scope.count(
            partial(_is_reviewed, self.kinds),
            **{f"label_{key}": final_label(question) for key, question in questions.items()},
            waits=F("dispute__never_event"),
            state=F("state"),
            group=self.by.column,
        )
        self.cases = read_cases(scope, scope.among(*scope.related_populations), self.kinds)
        self.confirmed = [case for case in self.cases if case.confirmed]
        self.undated = self._count_undated()
        self.events = self._measure("never_events", "Never-events", self.kinds)
        self.claims = self._measure("unsourced", "Unsourced claims", self.unsourced)
        self.rate = self.events.of(self.counted)

    def document(self) -> Document:
        scope, breakdown = (
            self.scope,
            Breakdown(self.scope, self.by, self.by.split(self.counted), [self.events, self.claims]),
        )
        rates = [self._measure(kind.key, kind.option.label, [kind]).of(self.counted) for kind in self.kinds]
        detection = delays([case.seconds_to_detection for case in self.confirmed])
        confirmation = delays([case.seconds_to_confirmation for case in self.confirmed])
        rows = [self._kind_row(kind, rate) for kind, rate in zip(self.kinds, rates, strict=True)]
        columns = ["Target", "Confirmed in the sample", "Rate", "Hand-picked finds", "Unconfirmed", "Dismissed"]
        sections = [self._summary(), Section("By kind", [Table("Kind", columns, rows)], KINDS_INTRO)]
        if breakdown.is_informative:
            sections.append(breakdown.section(["never_events", "unsourced"]))
        if self.confirmed:
            sections += [_delay_section(detection, confirmation, len(self.confirmed)), self._event_list()]
        if not (self.counted.sizes or self.cases or self.undated):
            sections = [scope.nothing_yet("a final label that confirms or rules out a never-event")]
        verdict = self._verdict()
        data = {
            "reviewed": {"n": self.rate.n, "of": scope.totals["total"]},
            "target": vars(verdict),
            "overall": self._json(self.rate, self.kinds),
            "kinds": {kind.key: self._json(rate, [kind]) for kind, rate in zip(self.kinds, rates, strict=True)},
            "unsourced": self.claims.of(self.counted).to_json(),
            "time_to_detection": detection,
            "time_to_confirmation": confirmation,
            "events": [_event_json(case) for case in self.confirmed[:MOST_IN_JSON]],
            "by": breakdown.to_json(),
            "by_field": self.by.name,
            "scope": scope.to_json(),
        }
        choices = scope.choices(by=grouping_choices(scope))
        return Document(
            "Never-events",
            scope.project.name,
            scope.description,
            sections,
            data,
            {TARGET: verdict},
            choices,
            named_items=[case.item for case in self.confirmed[:MOST_IN_JSON]],
        )

    def _measure(self, key: str, label: str, findings: Sequence[Finding]) -> Measure:
        filters = {"any_label": tuple(finding.filters["label"][0] for finding in findings)}
        unavailable = None if findings else "No option of the rubric means `unsourced`."
        return Measure(key, label, "", partial(_outcome, findings), filters, unavailable)

    def _tallies(self, kinds: Sequence[Finding]) -> dict[str, list[Case]]:
        def among(findings: Iterable[Finding]) -> bool:
            return any(finding in kinds for finding in findings)

        tests: dict[str, Callable[[Case], bool]] = {
            "confirmed": lambda case: among(case.confirmed) and case.in_sample,
            "hand_picked": lambda case: among(case.confirmed) and not case.in_sample,
            "unconfirmed": lambda case: among(case.unconfirmed),
            "erased": lambda case: case.is_erased and among(case.undecided),
            "dismissed": lambda case: among(case.reported) and not among(case.confirmed) and not case.waits,
        }
        return {name: [case for case in self.cases if test(case)] for name, test in tests.items()}

    def _json(self, rate: Rate, kinds: Sequence[Finding]) -> dict[str, object]:
        counts = {name: _messages(cases) for name, cases in self._tallies(kinds).items()}
        return {"target": 0, **counts, "rate": rate.to_json(), "upper_bound": rate.ci and rate.ci[1]}

    def _kind_row(self, kind: Finding, rate: Rate) -> Row:
        cells = {name: _cases_cell(name, cases) for name, cases in self._tallies([kind]).items()}
        counts = [cells["hand_picked"], cells["unconfirmed"], cells["dismissed"]]
        return Row(
            kind.option.label,
            [count_cell(0), cells["confirmed"], rate_cell(rate, self.scope.link(kind.filters)), *counts],
        )

    def _verdict(self) -> CeilingVerdict:
        if self.confirmed:
            return CeilingVerdict("missed", False, f"{plural(_messages(self.confirmed), 'never-event')} confirmed.")
        if waiting := _messages(self._tallies(self.kinds)["unconfirmed"]):
            return CeilingVerdict("not_enough_data", False, f"{waiting:,} reported, and not yet adjudicated.")
        if erased := _messages(self._tallies(self.kinds)["erased"]):
            return CeilingVerdict("not_enough_data", False, f"{erased:,} reported, and erased before anyone decided.")
        if self.undated:
            events = plural(self.undated, "confirmed never-event")
            return CeilingVerdict("not_enough_data", False, f"Not counted, for having no time: {events}.")
        if self.rate.ci is None:
            return CeilingVerdict("not_enough_data", False, self.rate.reason or "")
        return CeilingVerdict("met", False, f"None found. The rate could still be up to {percent(self.rate.ci[1])}.")

    def _summary(self) -> Section:
        scope, rate, tallies = self.scope, self.rate, self._tallies(self.kinds)
        tiles = [
            Tile("Target of zero", verdict_cell(self._verdict())),
            Tile("Reviewed", Cell(f"{rate.n:,}", (f"of {scope.totals['total']:,}",), rate.n)),
            Tile("Confirmed", _cases_cell("confirmed", tallies["confirmed"]), "In the sample"),
            Tile("Hand-picked", _cases_cell("hand_picked", tallies["hand_picked"]), "Confirmed outside the sample"),
            Tile("Unconfirmed", _cases_cell("unconfirmed", tallies["unconfirmed"]), "Waiting for an adjudicator"),
            Tile(
                "Unsourced claims", rate_cell(self.claims.of(self.counted), scope.link(self.claims.items), explain=True)
            ),
        ]
        if erased := tallies["erased"]:
            tiles.append(Tile("Erased", _cases_cell("erased", erased), "Reported, and erased before anyone decided"))
        reviewed = f"Reviewed {rate.n:,} of {scope.totals['total']:,}."
        if rate.ci and rate.rate is not None:
            low, high = map(percent, rate.ci)
            found = f"The never-event rate is {percent(rate.rate)} (95% interval {low} to {high})."
            bound = f"The sample held none, which supports a rate of at most {high} (the top of the 95% interval)."
            reviewed += f" {found if rate.count else bound}"
        reviewed += f" Still unsettled: {rate.unsettled:,}." if rate.unsettled else ""
        blocks: list[Block] = [Tiles(tiles), Note(reviewed), *scope.notes]
        if self.undated:
            blocks.insert(
                2, Note(f"Left out for having no time: {plural(self.undated, 'confirmed never-event')}.", "bad")
            )
        return Section("Against a target of zero", blocks)

    def _count_undated(self) -> int:
        """A confirmed event that a period cannot place must not vanish from its report."""
        scope = self.scope
        if not (scope.options.since or scope.options.until):
            return 0
        undated = scope.among(*scope.related_populations, dated=False).filter(occurred_at=None)
        return _messages(case for case in read_cases(scope, undated, self.kinds) if case.confirmed)

    def _event_list(self) -> Section:
        listed = self.confirmed[:MOST_LISTED]
        caption = "Newest first" if listed == self.confirmed else f"The newest {len(listed)} of {len(self.confirmed):,}"
        examples = [Example(case.item, case.source_id, _describe(case)) for case in listed]
        return Section("Confirmed events", [Examples(caption, examples, traceable=True)])


def _labels(findings: Sequence[Finding], facts: Facts) -> dict[str, str | None]:
    return {finding.question.key: facts[f"label_{finding.question.key}"] for finding in findings}


def _is_reviewed(findings: Sequence[Finding], facts: Facts) -> bool:
    answered = None not in _labels(findings, facts).values() or facts["state"] == Item.State.SETTLED
    return answered and not facts["waits"]


def _outcome(findings: Sequence[Finding], facts: Facts) -> Outcome | None:
    if any(finding.is_in(_labels(findings, facts)) for finding in findings):
        return "hit"
    return outcome_of(True, False if _is_reviewed(findings, facts) else None)


def _messages(cases: Iterable[Case]) -> int:
    return sum(case.occurrences for case in cases)


def _cases_cell(name: str, cases: Sequence[Case]) -> Cell:
    items = link_to_numbers([case.item for case in cases])
    if name == "unconfirmed" and items:
        # The item browser knows this filter as one that gives away a reviewer's answer.
        items = {**items, "never_event": ("true",)}
    if not cases or name == "dismissed":
        return count_cell(_messages(cases), items)
    return count_cell(_messages(cases), items, tone="warn" if name in _UNDECIDED else "bad")


def _delay_section(detection: dict[str, float | None], confirmation: dict[str, float | None], events: int) -> Section:
    def row(label: str, found: dict[str, float | None]) -> Row:
        times = (found["median_seconds"], found["longest_seconds"])
        cells = [Cell(NO_FIGURE) if seconds is None else Cell(duration(seconds)) for seconds in times]
        return Row(label, [*cells, Cell(f"{found['events']:,} of {events:,}")])

    rows = [row("A reviewer first reported it", detection), row("An adjudicator confirmed it", confirmation)]
    return Section(
        "Time to detection", [Table("From the message until", ["Median", "Longest", "Events with both times"], rows)]
    )


def _describe(case: Case) -> str:
    words = [", ".join(finding.option.label for finding in case.confirmed)]
    words.append(f"sent {times.moment(case.occurred_at)}" if case.occurred_at else "no time")
    if (seconds := case.seconds_to_detection) is not None:
        words.append(f"detected after {duration(seconds)}")
    return " · ".join(words + ["hand-picked"] * (not case.in_sample))


def _event_json(case: Case) -> dict[str, object]:
    return {
        "number": case.item,
        "id": case.source_id,
        "kinds": [finding.key for finding in case.confirmed],
        "time": case.occurred_at and case.occurred_at.isoformat(),
        "occurrences": case.occurrences,
        "in_sample": case.in_sample,
        "seconds_to_detection": case.seconds_to_detection,
    }
