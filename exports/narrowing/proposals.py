"""The round that would best narrow each of a report's uncertain figures."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from exports.reports.options import ReportOptions
from exports.reports.queries import get_report
from labeling.items.filters import clean_filters
from labeling.models import Round
from labeling.rounds.cost import PROPOSED_SAMPLE, hours_for, in_words, margin_in_words
from labeling.rounds.outlook import MEASURES, Outlook
from labeling.rounds.plan import RoundPlan, build_round, usual_overlap
from labeling.rounds.sampling import candidates
from labeling.stats.forecast import combined_margin
from workspace.access import Permission, require
from workspace.errors import InputError
from workspace.models import Project, User

MAIN_MEASURES = {
    "refusals": ("over_refusal", "harmful_compliance"),
    "guardrail": ("wrong_blocks", "false_block", "false_allow"),
}
NARROW_ENOUGH = 0.05
BUDGETS = (50, 100, 200, PROPOSED_SAMPLE)
MOST_STRATA = 20


class Doubt(NamedTuple):
    measure: str
    margin: float | None
    wanted: float  # the margin that would settle it
    items_short: int  # of a ceiling's minimum
    is_ceiling: bool


@dataclass(frozen=True)
class Proposal:
    doubt: Doubt
    plan: RoundPlan
    way: str
    items: int
    added: int  # to the figure's denominator
    margin: float
    hours: float = 0

    @property
    def is_enough(self) -> bool:
        return self.margin <= self.doubt.wanted and self.added >= self.doubt.items_short

    @property
    def in_words(self) -> str:
        doubt = self.doubt
        subject = MEASURES[doubt.measure].label + " and its ceiling" * doubt.is_ceiling
        now = f" from {margin_in_words(doubt.margin)}" if doubt.margin else ""
        rest = " That may still not settle the ceiling." if doubt.is_ceiling and not self.is_enough else ""
        return (
            f"{subject}: reviewing {self.items:,} {self.way} ({in_words(self.hours)}) would narrow the interval{now} "
            f"to about {margin_in_words(self.margin)}.{rest}"
        )

    def to_json(self) -> dict[str, object]:
        chosen = ("name", "overlap", "filters", "sample_size", "stratify_by", "stratify_score")
        return {
            "measure": self.doubt.measure,
            "is_ceiling": self.doubt.is_ceiling,
            "margin_now": self.doubt.margin,
            "margin": self.margin,
            "is_enough": self.is_enough,
            "items": self.items,
            "hours": self.hours,
            "summary": self.in_words,
            "round": {name: value for name in chosen if (value := getattr(self.plan, name))},
        }


def proposals_for(actor: User, project: Project, kind: str, options: ReportOptions) -> list[Proposal]:
    """Ceilings come first. Empty where every figure is narrow, or no item is left to review."""
    require(actor, Permission.MANAGE, project)
    if kind not in MAIN_MEASURES:
        raise InputError(f"Rounds are proposed for the {' and '.join(MAIN_MEASURES)} reports.")
    data: Mapping[str, Any] = get_report(actor, project, kind, options, allow_stale=True).value.data
    designs = list(_designs(actor, project, options, data))
    best = (
        _best(doubt, designs) for doubt in _doubts(data.get("overall", data), data["ceilings"], MAIN_MEASURES[kind])
    )
    return [replace(each, hours=hours_for(project, each.items * each.plan.overlap)) for each in best if each]


@dataclass
class _Design:
    round: Round
    plan: RoundPlan
    way: str
    only_for: str = ""

    @cached_property
    def outlook(self) -> Outlook | None:
        try:
            return Outlook(self.round, candidates(self.round))
        except InputError:  # none of the items left has the score
            return None

    def at(self, doubt: Doubt, budget: int) -> Proposal | None:
        if (
            self.only_for not in ("", doubt.measure)
            or not self.outlook
            or not 0 < len(self.outlook.sizes) <= MOST_STRATA
        ):
            return None
        sizes = self.outlook.sizes
        each = max(n for n in range(1, budget + 1) if sum(min(n, size) for size in sizes.values()) <= budget)
        each = min(each, max(sizes.values()))
        drawn = {name: min(each, size) for name, size in sizes.items()}
        expected = self.outlook.forecast(doubt.measure, drawn)
        if not (expected.margin and (margin := combined_margin(doubt.margin, expected.margin))):
            return None
        plan = replace(self.plan, sample_size=each, name=f"{MEASURES[doubt.measure].label}: more labels")
        return Proposal(doubt, plan, self.way, sum(drawn.values()), expected.n, margin)


def _doubts(rates: Mapping[str, Any], ceilings: Mapping[str, Any], main: tuple[str, ...]) -> Iterator[Doubt]:
    for key in dict.fromkeys([*ceilings, *main]):
        rate, ceiling = rates[key], ceilings.get(key)
        margin = rate["ci"] and (rate["ci"][1] - rate["ci"][0]) / 2
        if ceiling and (ceiling["uncertain"] or ceiling["status"] == "not_enough_data"):
            wanted = NARROW_ENOUGH
            if margin:
                # The end of the interval that faces the ceiling must come clear of it.
                facing = abs(rate["ci"][rate["rate"] < ceiling["ceiling"]] - rate["rate"])
                wanted = margin * abs(ceiling["ceiling"] - rate["rate"]) / (facing or margin)
            yield Doubt(key, margin, wanted, ceiling["min_items"] - rate["n"], True)
        elif key in main and (margin is None or margin > NARROW_ENOUGH):
            yield Doubt(key, margin, NARROW_ENOUGH, 0, False)


def _designs(actor: User, project: Project, options: ReportOptions, data: Mapping[str, Any]) -> Iterator[_Design]:
    def design(way: str, only_for: str = "", **changes: Any) -> _Design:
        plan = replace(base, **changes)
        return _Design(build_round(actor, project, plan), plan, way, only_for)

    scope = data["scope"]
    filters = {name: getattr(options, name) for name in ("model", "run", "since", "until")}
    filters |= {"population": scope["population"], "side": {"all": None}.get(side := scope.get("side"), side)}
    base = RoundPlan(overlap=usual_overlap(project), filters=clean_filters(filters), sample_size=1)
    yield design("items drawn at random")
    yield design("items spread over the categories", stratify_by=Round.Strata.CATEGORY)
    if "wrong_blocks" in data:
        yield design("blocked items", "wrong_blocks", filters={**base.filters, "blocked": ["true"]})
    if score := data.get("score"):
        yield design(f"items spread over the bands of {score}", stratify_by=Round.Strata.SCORE, stratify_score=score)


def _best(doubt: Doubt, designs: list[_Design]) -> Proposal | None:
    """The narrowest design, at the smallest budget that is enough."""
    best = None
    for budget in BUDGETS:
        found = filter(None, (design.at(doubt, budget) for design in designs))
        best = min(found, key=lambda each: (not each.is_enough, round(each.margin, 3)), default=best)
        if best and best.is_enough:
            break
    return best
