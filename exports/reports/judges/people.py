"""How well people agreed with each other on the items that a judge labelled."""

from typing import NamedTuple

import numpy as np

from exports.reports.document.cells import NO_FIGURE, Cell, number_cell, plural
from exports.reports.scope import Scope
from labeling.agreement.evidence import Answers
from labeling.agreement.scope import Reader
from labeling.agreement.scope import Scope as AgreementScope
from labeling.helpers.meanings import final_label
from labeling.items.verdicts import is_judged
from labeling.stats.alpha import alpha
from labeling.stats.coefficients import raw_agreement
from labeling.stats.intervals import Interval, wilson
from labeling.stats.ratings import Ratings
from rubrics.schema import Question
from workspace.text.numbers import percent


class Agreement(NamedTuple):
    items: int  # with two or more ratings
    raw: float | None
    raw_ci: Interval | None
    alpha: float | None

    def cells(self) -> list[Cell]:
        if self.raw is None or self.raw_ci is None:
            return [Cell(NO_FIGURE, ("No item was rated twice.",)), Cell(NO_FIGURE)]
        details = (f"on {plural(self.items, 'item')}", f"{percent(self.raw_ci[0])} to {percent(self.raw_ci[1])}")
        return [
            Cell(percent(self.raw), details, self.raw, self.raw_ci),
            number_cell(self.alpha, reason="Only one label was used."),
        ]


class PeopleAgreement:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._reader = scope, Reader(scope.project)

    def ratings(self, question: Question) -> Answers:
        """Those that count, under the question's current meaning."""
        evidence = self._reader.judge(AgreementScope(), question.key)
        assert evidence
        return evidence.answers

    def on_items_of(self, judge: str, question: Question) -> Agreement:
        """Nominal, and on whole answers, as the judge's own figures are."""
        judged = self._scope.items.filter(is_judged(judge, question.key))
        compared = judged.alias(final=final_label(question)).filter(final__isnull=False).values_list("pk", flat=True)
        answers = self.ratings(question)
        answers = answers.where(np.isin(answers.items, np.fromiter(compared.iterator(5000), dtype=np.int64)))
        patterns = (
            Ratings(answers.items, answers.reviewers, answers.values, max(len(answers.stored), 2)).patterns().pairable()
        )
        raw = raw_agreement(patterns)
        if raw is None:
            return Agreement(0, None, None, None)
        return Agreement(patterns.items, raw, wilson(raw * patterns.items, patterns.items), alpha(patterns, "nominal"))
