"""Scores that would mislead: far outliers, and a guardrail's score that only some of its items have."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from labeling.formats.records import Record
from labeling.formats.values import listing, text_of

_KEPT = 2000
_MOST_NAMES = 200


@dataclass(slots=True)
class _Spread:
    low: tuple[float, int]  # with its line
    high: tuple[float, int]
    count: int = 0
    first: list[float] = field(default_factory=list)

    def outlier(self) -> tuple[float, int] | None:
        """Score bands are of equal width, from 0 to 1 unless a score lies outside that."""
        (low, _), (high, _) = self.low, self.high
        if (low >= 0 and high <= 1) or len(self.first) < 3:
            return None
        values = sorted(self.first)
        odd = max(1, len(values) // 20)
        shares = [value for value in values if 0 <= value <= 1]
        if len(values) - len(shares) <= odd and any(0 < value < 1 for value in shares):
            return self.low if -low > high - 1 else self.high
        floor, ceiling = values[odd], values[-1 - odd]
        if 0 < (ceiling - floor) * 10 < high - low:
            return self.low if floor - low > high - ceiling else self.high
        return None


class ScoreChecks:
    def __init__(self) -> None:
        self._spreads: dict[str, _Spread] = {}
        self._verdicts = 0

    def see(self, record: Record) -> None:
        has_verdict = record.blocked is not None and not record.is_rating_row
        self._verdicts += has_verdict
        for name, score in record.scores.items():
            if (spread := self._spreads.get(name)) is None:
                if len(self._spreads) >= _MOST_NAMES:
                    continue
                spread = self._spreads[name] = _Spread((score, record.line), (score, record.line))
            if score < spread.low[0]:
                spread.low = score, record.line
            elif score > spread.high[0]:
                spread.high = score, record.line
            spread.count += has_verdict
            if len(spread.first) < _KEPT:
                spread.first.append(score)

    def warnings(self, unit: str, *, is_bedrock: bool) -> Iterator[str]:
        for name, spread in self._spreads.items():
            if outlier := spread.outlier():
                yield (
                    f"The score {name!r} is {text_of(outlier[0])} on {unit} {outlier[1]}, far from its other values. "
                    "Score bands are of equal width, so most items will share one. If it stands for no score, empty "
                    'it, or translate it to "" with values in a mapping.'
                )
        gaps = [
            f"{name!r} on {self._verdicts - spread.count:,}"
            for name, spread in self._spreads.items()
            if 0 < spread.count < self._verdicts
        ]
        if gaps:
            way_out = "Call Bedrock with outputScope FULL." if is_bedrock else "Log the scores of every item."
            yield (
                f"Of {self._verdicts:,} items with a guardrail's verdict, some lack a score: {listing(gaps, 6)}. Its "
                f"thresholds cannot be judged without them. {way_out}"
            )
