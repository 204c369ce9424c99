"""What reading a file left out, decided or doubted: how often, and where first.

Findings outlive an erasure, so they name fields and never quote a message.
"""

from dataclasses import dataclass, field

_MOST_KINDS = 60
_MOST_PLACES = 3


@dataclass(slots=True)
class _Tally:
    count: int = 0
    lines: list[int] = field(default_factory=list)


class Findings:
    def __init__(self) -> None:
        self.line = 0  # of the record that is being read
        self._tallies: dict[tuple[str, str], _Tally] = {}

    def clear(self) -> None:
        self._tallies.clear()

    def add(self, what: str, way_out: str = "", count: int = 1) -> None:
        """With a way out, it is a warning."""
        if (what, way_out) in self._tallies or len(self._tallies) < _MOST_KINDS:
            tally = self._tallies.setdefault((what, way_out), _Tally())
            tally.count += count
            if len(tally.lines) <= _MOST_PLACES and self.line not in tally.lines:
                tally.lines.append(self.line)

    def sentences(self, unit: str, *, warnings: bool) -> list[str]:
        return [
            f"{what}: {tally.count:,} ({_places(unit, tally.lines)}). {way_out}".strip()
            for (what, way_out), tally in self._tallies.items()
            if bool(way_out) == warnings
        ]


def _places(unit: str, lines: list[int]) -> str:
    first = ", ".join(map(str, lines[:_MOST_PLACES]))
    return f"{unit}{'s' * (len(lines) > 1)} {first}{' and more' * (len(lines) > _MOST_PLACES)}"
