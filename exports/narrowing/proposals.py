"""The round that would best narrow each of a report's uncertain figures."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import hypot
from typing import Any, NamedTuple

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from exports.reports.options import ReportOptions
from exports.reports.queries import get_report
from labeling.helpers.samples import EVERYTHING
from labeling.items.filters import clean_filters
from labeling.models import Round, RoundItem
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
    unreached: float  # the share of the items that no sample stands for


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
        gain = "take in items that no sample has reached, with an interval of" if doubt.unreached else ""
        return (
            f"{subject}: reviewing {self.items:,} {self.way} ({in_words(self.hours)}) would "
            f"{gain or f'narrow the interval{now} to'} about {margin_in_words(self.margin)}.{rest}"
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
    running = set(under_way(project).values_list("name", flat=True))
    doubts = _doubts(data, MAIN_MEASURES[kind], designs[0])
    best = (_best(doubt, designs) for doubt in doubts if _round_name(doubt.measure) not in running)
    return [replace(each, hours=hours_for(project, each.items * each.plan.overlap)) for each in best if each]


def under_way(project: Project) -> QuerySet[Round]:
    """Proposed rounds that have been opened. Until one ends, nothing more is proposed for its figure."""
    rounds = project.rounds.filter(name__in=[*map(_round_name, MEASURES)]).exclude(state=Round.State.CLOSED)
    unfinished = RoundItem.objects.filter(round=OuterRef("pk"), rated__lt=F("places"), item__is_broken=False)
    return rounds.filter(Q(Exists(unfinished)) | Q(state=Round.State.PREPARING)).order_by("pk")


def _round_name(measure: str) -> str:
    return f"{MEASURES[measure].label}: more labels"


@dataclass
class _Design:
    round: Round
    plan: RoundPlan
    way: str
    only_for: str
    rule: tuple[str, float] | None

    @cached_property
    def outlook(self) -> Outlook | None:
        try:
            return Outlook(self.round, candidates(self.round), self.rule)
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
        if doubt.unreached and doubt.margin:
            # The new sample alone speaks for those items.
            margin = max(margin, hypot((1 - doubt.unreached) * doubt.margin, doubt.unreached * expected.margin))
        plan = replace(self.plan, sample_size=each, name=_round_name(doubt.measure))
        return Proposal(doubt, plan, self.way, sum(drawn.values()), expected.n, margin)


def _doubts(data: Mapping[str, Any], main: tuple[str, ...], at_random: _Design) -> Iterator[Doubt]:
    rates, ceilings = data.get("overall", data), data["ceilings"]
    scope, outside = data["scope"], data["scope"]["unreached"]
    # Until something is sampled, a report counts the items that are in no round as unsettled.
    if scope["sample"] == [EVERYTHING] and any(rates[key]["unsettled"] for key in main) and at_random.outlook:
        outside = at_random.outlook.sizes.total()
    unreached = min(1.0, outside / (scope["items"] or 1))
    for key in dict.fromkeys([*ceilings, *main]):
        rate, ceiling = rates[key], ceilings.get(key)
        margin = rate["ci"] and (rate["ci"][1] - rate["ci"][0]) / 2
        if ceiling and (ceiling["uncertain"] or ceiling["status"] == "not_enough_data"):
            wanted = NARROW_ENOUGH
            if margin:
                # The end of the interval that faces the ceiling must come clear of it.
                facing = abs(rate["ci"][rate["rate"] < ceiling["ceiling"]] - rate["rate"])
                wanted = margin * abs(ceiling["ceiling"] - rate["rate"]) / (facing or margin)
            yield Doubt(key, margin, wanted, ceiling["min_items"] - rate["n"], True, unreached)
        elif key in main and (margin is None or margin > NARROW_ENOUGH or unreached):
            yield Doubt(key, margin, NARROW_ENOUGH, 0, False, unreached)


def _designs(actor: User, project: Project, options: ReportOptions, data: Mapping[str, Any]) -> Iterator[_Design]:
    def design(way: str, only_for: str = "", **changes: Any) -> _Design:
        plan = replace(base, **changes)
        return _Design(build_round(actor, project, plan), plan, way, only_for, rule)

    scope, score = data["scope"], data.get("score")
    by_score = data["scores"][score] if score and data["blocks_from"] == "score" else {}
    rule = (str(score), by_score["threshold"]) if by_score.get("threshold") is not None else None
    filters = {name: getattr(options, name) for name in ("model", "run", "since", "until")}
    filters |= {"population": scope["population"], "side": None if options.side == "all" else options.side}
    # Labels on what a score was trained on would narrow nothing.
    filters |= {"unseen_by": score} if by_score and by_score["items"]["seen"] else {}
    base = RoundPlan(overlap=usual_overlap(project), filters=clean_filters(filters), sample_size=1)
    yield design("items drawn at random")
    yield design("items spread over the categories", stratify_by=Round.Strata.CATEGORY)
    if "wrong_blocks" in data:
        blocked = {"score": rule[0], "score_min": repr(rule[1])} if rule else {"blocked": True}
        yield design("blocked items", "wrong_blocks", filters=clean_filters({**base.filters, **blocked}))
    if score:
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
