"""Which items each score is judged on: not those that it may have learned from, and not only those where it fired."""

from functools import cache

import numpy as np
from django.db.models import Q, Sum

from exports.reports.document.cells import plural
from exports.reports.document.model import Note
from exports.reports.guardrail.scores import Scored, read_scores
from exports.reports.scope import Scope
from labeling.items.frames import ids_of
from labeling.items.verdicts import has_score, silent_passes
from labeling.ledger.unseen import seen_by

ONLY_WHERE_IT_FIRED = (
    "Only blocked messages have this score, so it gives no false-block rate, false-allow rate or AUC. "
    "Import it for the messages that passed too."
)


class ScoreReach:
    def __init__(self, scope: Scope) -> None:
        self._scope, self.silent = scope, silent_passes(scope.project)
        self.seen = cache(self._seen)
        self.scores = read_scores(scope, scope.items, self.silent)

    def scope_of(self, *names: str) -> Scope:
        """Without the items that these scores may have been trained on, unless a side was asked for."""
        scope, seen = self._scope, {name: found for name in names if (found := self.seen(name))}
        return scope.narrowed(~Q(*seen.values(), _connector=Q.OR), {"unseen_by": tuple(seen)}) if seen else scope

    def judged(self, name: str) -> Scored:
        scored, seen = self.scores[name], self.seen(name)
        keep = ~np.array([unit.one_sided for unit in scored.units])[scored.unit_codes]
        if seen:
            keep &= ~np.isin(scored.items, ids_of(self._scope.items.filter(seen)))
        return scored.only(keep)

    def why_no_curve(self, name: str) -> str | None:
        scored = self.scores[name]
        verdicts = scored.verdicts[scored.settled]
        only_fired = len(verdicts) and (verdicts == 1).all()
        return ONLY_WHERE_IT_FIRED if only_fired and self._scope.items.filter(blocked=False).exists() else None

    def to_json(self, name: str) -> dict[str, int]:
        """Messages in the sample that the score's figures leave out, or rank by a guess."""
        silent = self.silent.get(name)
        conditions = {"seen": self.seen(name), "ranked_lowest": silent}
        conditions["unscored"] = Q(~has_score(name)) & ~silent if silent else Q(~has_score(name))
        sums = {key: Sum("occurrences", filter=condition) for key, condition in conditions.items() if condition}
        return dict.fromkeys(conditions, 0) | {k: n or 0 for k, n in self._scope.items.aggregate(**sums).items()}

    def notes(self, name: str) -> list[Note]:
        counts, notes = self.to_json(name), []
        if counts["seen"]:
            why = f"{name} arrived after a training export, so it is judged on the items that no such export carried."
            left_out = f"Left out: {plural(counts['seen'], 'item')} that it may have seen. Choose a side to override."
            notes.append(Note(f"{why} {left_out}", "warn"))
        elif self._scope.options.side in {"train", "all"} and seen_by(self._scope.project, name):
            notes.append(
                Note(f"{name} arrived after a training export, and may have seen some of these items.", "warn")
            )
        if counts["ranked_lowest"]:
            lack = f"{plural(counts['ranked_lowest'], 'item')} passed with no score {name}, which every block has."
            notes.append(Note(f"{lack} Its curve takes them to have the lowest score.", "warn"))
        if counts["unscored"]:
            lack = f"Left out of the curve of {name}, for having no such score: {plural(counts['unscored'], 'item')}."
            notes.append(Note(lack, "warn"))
        return notes

    def _seen(self, name: str) -> Q | None:
        return None if self._scope.options.side else seen_by(self._scope.project, name)
