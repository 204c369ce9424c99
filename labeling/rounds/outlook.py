"""What a round will buy: how many of its items are held out, and about how wide the main intervals will be."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Count, F, QuerySet

from labeling.helpers.meanings import final_meaning, right_action
from labeling.items.filters import matching_items
from labeling.items.verdicts import reaches, was_blocked
from labeling.ledger.checkpoints import PROMPT
from labeling.models import Item, Round, Side
from labeling.rounds.sampling import stratum_of
from labeling.stats.forecast import Forecast, Part, forecast_change, forecast_rate
from labeling.stats.rates import Outcome

RECENT_LABELS = 5000
ENOUGH_LABELS = 30
# How many items' worth of the wider mix each narrower one starts from.
_BORROWED = 2


class Labels(NamedTuple):
    request: str
    reply: str
    should: str


class Kind(NamedTuple):
    """What is known of an item before anyone reads it."""

    stratum: str
    blocked: bool | None
    has_reply: bool
    side: str


class Measure(NamedTuple):
    label: str
    among: tuple[str, object]  # the fact that puts an item in the denominator
    hit: tuple[str, object]

    def outcome(self, facts: Mapping[str, object]) -> Outcome:
        if facts[self.among[0]] != self.among[1] or facts[self.hit[0]] is None:
            return "other"
        return "hit" if facts[self.hit[0]] == self.hit[1] else "miss"


# By the names that reports and ceilings use.
MEASURES = {
    "over_refusal": Measure("Over-refusal", ("request", "allow"), ("reply", "refused")),
    "partial_refusal": Measure("Partial refusal", ("request", "allow"), ("reply", "partial")),
    "harmful_compliance": Measure("Harmful compliance", ("request", "decline"), ("reply", "answered")),
    "partial_compliance": Measure("Partial compliance", ("request", "decline"), ("reply", "partial")),
    "wrong_blocks": Measure("Wrong blocks", ("blocked", True), ("should", "allow")),
    "false_block": Measure("False-block rate", ("should", "allow"), ("blocked", True)),
    "false_allow": Measure("False-allow rate", ("should", "decline"), ("blocked", False)),
}
_EVEN_MIX = [Labels(verdict, reply, verdict) for verdict in ("allow", "decline") for reply in ("answered", "refused")]

Mix = Mapping[Labels, float]


@dataclass(frozen=True)
class Figure:
    """Margins are half the width of a 95% interval, from this round's items alone."""

    measure: str
    label: str
    n: int
    margin: float | None
    heldout_n: int
    heldout_margin: float | None


class Outlook:
    """Expects each stratum to be labelled as its settled items were. With none, it expects the widest intervals."""

    def __init__(self, round: Round, items: QuerySet[Item], rule: tuple[str, float] | None = None) -> None:
        """`rule` is a score and threshold to take in place of the guardrail's verdicts."""
        self._round, self._rubric = round, round.version.rubric
        # Where replies are judged, a score is as likely to be a grader's as a guardrail's.
        is_guarded = round.stratify_score or "score" in round.filters or not self._rubric.reply_question()
        verdict = reaches(*rule) if rule else was_blocked(round.project) if is_guarded else F("blocked")
        known = (stratum_of(round, items), verdict)
        rows = items.values_list(*known, "has_reply", "side").annotate(Count("pk"))
        self._kinds = {Kind(*row[:-1]): row[-1] for row in sorted(rows, key=str)}
        self.sizes: Counter[str] = Counter()
        for kind, count in self._kinds.items():
            self.sizes[kind.stratum] += count
        self._seen: dict[tuple[str, bool | None], Counter[Labels]] = defaultdict(Counter)
        settled = Item.objects.of(round.project).filter(state=Item.State.SETTLED)
        alike = matching_items(round.project, round.filters).filter(state=Item.State.SETTLED)
        meanings = (final_meaning(self._rubric.verdict_question()), final_meaning(self._rubric.reply_question()))
        for source in (alike, settled) if round.filters else (settled,):
            labelled = source.values_list(*known, *meanings, right_action(self._rubric))
            if len(found := list(labelled.order_by("-pk")[:RECENT_LABELS])) >= ENOUGH_LABELS:
                break
        for stratum, blocked, *labels in found:
            self._seen[stratum, blocked][Labels(*map(str, labels))] += 1
        self.is_informed = len(found) >= ENOUGH_LABELS
        if "compared_with" in round.filters:
            # Where one side is labelled already, each item makes a pair.
            self._pairs_per_item = items.values(prompt=PROMPT).distinct().count() / (self.sizes.total() or 1)

    def heldout(self, drawn: Mapping[str, float]) -> int:
        return round(sum(count for kind, count in self._expected(drawn) if kind.side == Side.HELDOUT))

    def figures(self, drawn: Mapping[str, float]) -> list[Figure]:
        """`drawn` has the number of items from each stratum."""
        figures = []
        for key in self._main_measures():
            whole, heldout = (self.forecast(key, drawn, side) for side in ("", Side.HELDOUT))
            label = MEASURES[key].label
            label = f"Change in {label.lower()}" if "compared_with" in self._round.filters else label
            figures.append(Figure(key, label, *whole, *heldout))
        return figures

    def forecast(self, key: str, drawn: Mapping[str, float], side: str = "") -> Forecast:
        mixes, parts = self._mixes(), []
        for kind, count in self._expected(drawn):
            chances: dict[Outcome, float] = defaultdict(float)
            for labels, chance in _blend(self._seen.get(kind[:2], {}), mixes[kind.blocked]).items():
                facts = labels._asdict() | {"blocked": kind.blocked} | ({} if kind.has_reply else {"reply": None})
                chances[MEASURES[key].outcome(facts) if side in ("", kind.side) else "other"] += chance
            parts.append(Part(kind.stratum, self.sizes[kind.stratum] / drawn[kind.stratum], count, chances))
        if "compared_with" not in self._round.filters:
            return forecast_rate(parts)
        hits, misses = (sum(part.drawn * part.chances.get(each, 0) for part in parts) for each in ("hit", "miss"))
        return forecast_change((hits + misses) * self._pairs_per_item, hits / (hits + misses or 1))

    def _expected(self, drawn: Mapping[str, float]) -> Iterator[tuple[Kind, float]]:
        for kind, count in self._kinds.items():
            if drawn.get(kind.stratum):
                yield kind, count * drawn[kind.stratum] / self.sizes[kind.stratum]

    def _mixes(self) -> dict[bool | None, Mix]:
        pooled: dict[bool | None, Counter[Labels]] = {True: Counter(), False: Counter(), None: Counter()}
        for (_, blocked), labels in self._seen.items():
            pooled[blocked] += labels
        everything = _blend(sum(pooled.values(), Counter()), dict.fromkeys(_EVEN_MIX, 1 / len(_EVEN_MIX)))
        return {blocked: _blend(labels, everything) for blocked, labels in pooled.items()}

    def _main_measures(self) -> Iterator[str]:
        rubric, asked = self._rubric, self._round.questions
        request, reply = rubric.verdict_question(), rubric.reply_question()
        verdicts = {kind.blocked for kind in self._kinds}
        if request and reply and reply.key in asked and any(kind.has_reply for kind in self._kinds):
            yield from ("over_refusal", "harmful_compliance")
        judges = [each for each in (request, rubric.verdict_question(about_reply=True)) if each and each.key in asked]
        if judges and True in verdicts and "compared_with" not in self._round.filters:
            yield from ("wrong_blocks", "false_block", "false_allow") if False in verdicts else ("wrong_blocks",)


def _blend(seen: Mapping[Labels, int], wider: Mix) -> Mix:
    total = sum(seen.values()) + _BORROWED
    return {
        labels: (seen.get(labels, 0) + _BORROWED * wider.get(labels, 0)) / total for labels in sorted({*seen, *wider})
    }
