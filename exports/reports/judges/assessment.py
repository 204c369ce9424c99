"""One judge's answers to one question."""

from collections import Counter

import numpy as np
from django.db.models import OuterRef, Subquery

from exports.reports.counting import Counted, Facts, PairedRates, outcome_of
from exports.reports.document.cells import Cell, ItemFilters, change_cell, count_cell, number_cell, rate_cell
from exports.reports.document.model import Block, Note, RateChart, Row, Section, Table
from exports.reports.grouping import Grouping
from exports.reports.judges.people import Agreement
from exports.reports.refusals.measures import ERRORS, Error, outcome
from exports.reports.scope import Scope, labelled
from labeling.helpers.meanings import NO_MEANING, final_label, final_meaning
from labeling.helpers.values import chosen, display
from labeling.items.verdicts import is_judged
from labeling.models import ModelLabel
from labeling.stats.coefficients import cohen_kappa
from labeling.stats.rates import Outcome
from rubrics.schema import Question


class Assessment:
    def __init__(self, scope: Scope, judge: str, question: Question, by: Grouping, people: Agreement) -> None:
        self._scope, self.judge, self.question, self._by, self.people = scope, judge, question, by, people
        self.name = f"{judge} on “{question.prompt}”"
        self._subject = (f"{judge}:{question.key}",)
        self.differing = scope.link({"judge_differs": self._subject})
        said = ModelLabel.objects.filter(item=OuterRef("pk"), judge=judge, question=question.key).values("value")
        judged = scope.items.filter(is_judged(judge, question.key))
        columns = {"final": final_label(question), "request": final_meaning(scope.rubric.verdict_question())}
        self._counted = scope.count(_is_settled, judged, said=Subquery(said), group=by.column, **columns)
        self._settled = self._counted.where(_is_settled)
        self.same, self.kappa = self._counted.rate(_agrees), _kappa(self._counted)
        self.kappa_reason = self.same.reason or "Only one label was used."
        self._groups = {key: (group.rate(_agrees), _kappa(group)) for key, group in by.split(self._counted).items()}
        self._confusion: Counter[tuple[str, str]] = Counter()
        for group in self._settled.groups:
            self._confusion[group.facts["final"], group.facts["said"]] += group.messages
        # A judge may have used an option that the rubric has since dropped.
        used = {value for pair in self._confusion for value in pair}
        listed = [] if question.kind.takes_several else list(question.option_keys)
        self._labels = listed + sorted(used - set(listed))
        judges_replies = question == scope.rubric.reply_question() and scope.rubric.verdict_question()
        self._errors = {key: self._misstatement(error) for key, error in ERRORS.items()} if judges_replies else {}

    def to_json(self) -> dict[str, object]:
        return {
            "same": self.same.to_json(),
            "kappa": self.kappa,
            "confusion": {
                final: {said: self._confusion[final, said] for said in self._labels} for final in self._labels
            },
            "by": {key: {"same": same.to_json(), "kappa": kappa} for key, (same, kappa) in self._groups.items()},
            "people": {"items": self.people.items, "raw": self.people.raw, "alpha": self.people.alpha},
            "rates": {
                key: {"final": final.to_json(), "judge": said.to_json(), "difference": change, "ci": ci and list(ci)}
                for key, (final, said, _, _, (change, ci, _)) in self._errors.items()
            },
        }

    def sections(self) -> list[Section]:
        if not self._settled.groups:
            return [Section(self.name, [Note("None of the items that it labelled has a final label yet.")])]
        confusion = self._option_table() if self.question.kind.takes_several else self._confusion_table()
        blocks: list[Block] = [confusion]
        if any(final.n for final, *_ in self._errors.values()):
            rows = [
                Row(
                    ERRORS[key].label,
                    [*map(rate_cell, (final, said), self._links(ERRORS[key])), change_cell(change, ci)],
                )
                for key, (final, said, _, _, (change, ci, _)) in self._errors.items()
            ]
            columns = ["By the final labels", "By the judge", "The judge is off by"]
            blocks.append(Table("Rate", columns, rows, f"What {self.judge} would have reported"))
        return [Section(self.name, blocks), self._breakdown()]

    def _links(self, error: Error) -> tuple[ItemFilters | None, ItemFilters | None]:
        """The errors by the final labels, and by the judge."""
        request = self._scope.rubric.verdict_question()
        assert request
        asked, key = labelled(request, error.request), self.question.key
        by_people = self._scope.link(asked, labelled(self.question, error.reply), {"judged_by": self._subject})
        options = "|".join(sorted(self.question.keys_meaning(error.reply)))
        said = {"label": (key,), "judge_said": (f"{self.judge}:{key}:{options}",)} if options else None
        return by_people, self._scope.link(asked, said)

    def _breakdown(self) -> Section:
        rows = []
        for key, (same, kappa) in sorted(self._groups.items(), key=lambda entry: (not entry[1][0].n, entry[1][0].rate)):
            narrow = self._by.filters(key)
            differing = self._scope.link(self.differing, narrow)
            agreement = rate_cell(same, self.agreeing(narrow))
            rows.append(
                Row(self._by.label(key), [agreement, count_cell(same.n - same.count, differing), number_cell(kappa)])
            )
        table = Table(self._by.heading, ["Same as the final label", "Differs", "Kappa"], rows)
        title = f"{self.name} by {self._by.heading.lower()}"
        return Section(title, [RateChart(title, table, [0]), table])

    def agreeing(self, narrow: ItemFilters | None) -> ItemFilters | None:
        return self._scope.link({"judge_agrees": self._subject}, narrow)

    def _confusion_table(self) -> Table:
        def cell(final: str, said: str) -> Cell:
            key = self.question.key
            items = self._scope.link({"label": (f"{key}:{final}",), "judge_said": (f"{self.judge}:{key}:{said}",)})
            return count_cell(self._confusion[final, said], items)

        rows = [
            Row(display(self.question, final), [cell(final, said) for said in self._labels]) for final in self._labels
        ]
        return Table(
            "Final label", [f"Judge: {display(self.question, said)}" for said in self._labels], rows, self.name
        )

    def _option_table(self) -> Table:
        rows = []
        for option in self.question.options:
            ticked: Counter[tuple[bool, bool]] = Counter()
            for (final, said), count in self._confusion.items():
                ticked[option.key in chosen(final), option.key in chosen(said)] += count
            pairs = ((True, True), (True, False), (False, True), (False, False))
            rows.append(Row(option.label, [count_cell(ticked[pair]) for pair in pairs]))
        return Table("Option", ["Both", "Missed by the judge", "Only the judge", "Neither"], rows, self.name)

    def _misstatement(self, error: Error) -> PairedRates:
        """The rate by the final labels and by the judge, on the same items."""
        meanings = {option.key: option.means or NO_MEANING for option in self.question.options}

        def counts_as(fact: str, facts: Facts) -> Outcome | None:
            reply = meanings.get(facts[fact], NO_MEANING) if _is_settled(facts) else None
            return outcome(error, {"request": facts["request"], "reply": reply})

        return PairedRates.of(self._counted, lambda facts: (counts_as("final", facts), counts_as("said", facts)))


def _is_settled(facts: Facts) -> bool:
    return facts["final"] is not None


def _agrees(facts: Facts) -> Outcome | None:
    return outcome_of(True, facts["final"] == facts["said"] if _is_settled(facts) else None)


def _kappa(counted: Counted) -> float | None:
    groups = counted.where(_is_settled).groups
    labels = sorted({group.facts[fact] for group in groups for fact in ("final", "said")})
    if len(labels) < 2 or counted.fault:
        return None
    table = np.zeros((len(labels), len(labels)))
    for group in groups:
        table[labels.index(group.facts["final"]), labels.index(group.facts["said"])] += (
            group.messages * group.unit.weight
        )
    return cohen_kappa(table)
