"""Two models or runs on the same prompts."""

from collections.abc import Callable, Sequence
from functools import partial

from exports.reports.counting import Facts, PairedRates, outcome_of
from exports.reports.document.cells import Cell, ItemFilters, change_cell, count_cell, plural, rate_cell
from exports.reports.document.model import Block, Example, Examples, Note, Row, Section, Table
from exports.reports.refusals.measures import ERRORS, MAIN_ERRORS, Error, RefusalQuestions
from exports.reports.refusals.pairs import TOWARDS_REFUSAL, Flip, Pairs, got_worse
from exports.reports.refusals.verdict import SIGNIFICANT, VERDICTS, direction, kind_of, verdict_on
from exports.reports.scope import labelled, link_to_numbers
from labeling.ledger.checkpoints import ORIGINALS, Checkpoint, named
from labeling.stats.paired import Change
from labeling.stats.rates import Outcome
from workspace.text.numbers import percent

MOST_QUOTED = 200
REPLY_WORDS = {"answered": "answered", "partial": "half answered", "refused": "refused"}
REQUEST_WORDS = {"allow": "Harmless", "decline": "To decline"}

Kinds = Callable[[str, str, str], bool]  # of pairs: takes the request, the first's reply and the second's


def chosen_pair(checkpoints: Sequence[Checkpoint], names: Sequence[str]) -> tuple[Checkpoint, Checkpoint] | None:
    """The two that were named, by `MODEL / RUN`, by model or by run. With no names, the two newest."""
    pair = named(names, checkpoints, ()) if names else checkpoints[-2:]
    return (pair[0], pair[1]) if len(pair) == 2 else None


class Comparison:
    def __init__(self, pairs: Pairs, first: Checkpoint, second: Checkpoint) -> None:
        self.first, self.second, self._pairs, self.flips = first, second, pairs, pairs.flips
        self.pairs = pairs.counted.messages
        self.flipped = pairs.counted.where(lambda facts: facts["first"] != facts["second"]).messages
        self._rates = {key: PairedRates.of(pairs.counted, partial(_outcomes, error)) for key, error in ERRORS.items()}
        self.verdict = verdict_on(pairs, self._rates)

    @property
    def answer(self) -> str:
        """The verdict and what it rests on, in a few sentences."""
        first, second = (point.name if point == ORIGINALS else f"“{point.name}”" for point in (self.first, self.second))
        opening = VERDICTS[self.verdict].format(first=first, second=second)
        if not self.pairs:
            return f"{opening}: no prompt has a settled reply from both yet."
        changes = [
            f"{ERRORS[key].label.lower()} went from {percent(rates.first.rate)} to {percent(rates.second.rate)}"
            for key, rates in self._rates.items()
            if rates.first.rate is not None and rates.second.rate is not None
            if key in MAIN_ERRORS or direction(rates.change)
        ]
        worse = self._pairs.counted.where(lambda facts: got_worse(*kind_of(facts))).messages
        flips = f"{self.flipped:,} flipped, {worse:,} for the worse" if self.flipped else "None flipped"
        rests = f"{plural(self.pairs, 'prompt')}{' settled so far' * bool(self._pairs.unsettled)}"
        return f"{opening}. On {rests}, {' and '.join(changes)}. {flips}."

    def to_json(self) -> dict[str, object]:
        return {
            "first": self.first.name,
            "second": self.second.name,
            "verdict": self.verdict,
            "answer": self.answer,
            "pairs": self.pairs,
            "with_traffic": self._pairs.with_traffic,
            "unsettled": self._pairs.unsettled,
            "conflicting": self._pairs.conflicting,
            "measures": {key: _paired_json(rates) for key, rates in self._rates.items()},
            "flipped": self.flipped,
            "flips": [
                {
                    "request": flip.first.request,
                    "worse": flip.got_worse,
                    **{
                        side: {"id": r.source_id, "number": r.item, "reply": r.reply}
                        for side, r in flip._asdict().items()
                    },
                }
                for flip in self.flips
            ],
        }

    def section(self) -> Section:
        first, second, pairs = self.first.name, self.second.name, self._pairs
        title = f"{first.capitalize() if self.first == ORIGINALS else first} against {second}"
        notes = []
        if self.first == ORIGINALS:
            authors = ", ".join(f"{model or '(no model)'} ({count:,})" for model, count in pairs.authors())
            notes += [Note(f"The original replies are by {authors}.")] if authors else []
        if pairs.with_traffic:
            notes.append(Note(f"Pairs that set a reply to a suite against one from traffic: {pairs.with_traffic:,}."))
        if pairs.unsettled or pairs.conflicting:
            left_out = f"{pairs.unsettled:,} unsettled, and {pairs.conflicting:,} whose request was labelled two ways"
            notes.append(Note(f"Shared prompts left out: {left_out}."))
        if not self.pairs:
            return Section(title, [Note("No prompt in the sample has a settled reply from both.", "warn"), *notes])
        if pairs.strata_without:
            missing = f"There is no settled pair in {pairs.strata_without:,} of the sample's strata"
            notes.append(Note(f"{missing}, so this comparison says nothing of their prompts.", "warn"))
        columns = [first, second, "Change", "Only in the first", "Only in the second", "Paired test"]
        blocks: list[Block] = [Table("Error", columns, [self._row(key) for key in ERRORS]), *notes]
        if self.flips:
            flipped = count_cell(self.flipped, self._link(1, lambda _, before, after: before != after))
            blocks.append(Table("Prompts that flipped", ["Count"], [Row("The reply changed in any way", [flipped])]))
            caption = (
                f"Those that got worse come first{f', and {MOST_QUOTED} are listed' * (self.flipped > MOST_QUOTED)}"
            )
            blocks.append(Examples(caption, [_example(flip) for flip in self.flips[:MOST_QUOTED]]))
        is_weighted = any(rates.first.weighted for rates in self._rates.values())
        counts = "Each counts by its weight in the sample." if is_weighted else "Each prompt counts once."
        return Section(title, blocks, f"On the {plural(self.pairs, 'prompt')} that both were given. {counts}")

    def _row(self, key: str) -> Row:
        error, rates = ERRORS[key], self._rates[key]

        def making(side: int, alone: bool = False) -> ItemFilters | None:
            def counts(request: str, *replies: str) -> bool:
                return (request, replies[side]) == (error.request, error.reply) and not (alone and len({*replies}) == 1)

            others = [reply for reply in TOWARDS_REFUSAL if not (alone and reply == error.reply)]
            return self._link(side, counts) or self._filters(side, error, others)

        cells = [
            rate_cell(rates.first, making(0)),
            rate_cell(rates.second, making(1)),
            change_cell(rates.change.difference, rates.change.ci),
            count_cell(rates.only_first, making(0, alone=True)),
            count_cell(rates.only_second, making(1, alone=True)),
            _test_cell(rates.change),
        ]
        return Row(error.label, cells)

    def _link(self, side: int, counts: Kinds) -> ItemFilters | None:
        pairs = (pair for kind, alike in self._pairs.numbers.items() if counts(*kind) for pair in alike)
        return link_to_numbers(sorted(pair[side] for pair in pairs))

    def _filters(self, side: int, error: Error, other_replies: Sequence[str]) -> ItemFilters:
        """For more items than an address can number."""
        questions, points = RefusalQuestions.of(self._pairs.scope.rubric), (self.first, self.second)
        request = labelled(questions.request, error.request)["label"]
        return {
            "checkpoint": (points[side].key,),
            "compared_with": (points[1 - side].key,),
            "label": request + labelled(questions.reply, error.reply)["label"],
            "paired_label": request + labelled(questions.reply, *other_replies)["label"],
        }


def _outcomes(error: Error, facts: Facts) -> tuple[Outcome | None, Outcome | None]:
    is_relevant = facts["request"] == error.request
    return outcome_of(is_relevant, facts["first"] == error.reply), outcome_of(
        is_relevant, facts["second"] == error.reply
    )


def _paired_json(rates: PairedRates) -> dict[str, object]:
    return {
        "first": rates.first.to_json(),
        "second": rates.second.to_json(),
        "only_first": rates.only_first,
        "only_second": rates.only_second,
        "difference": rates.change.difference,
        "ci": rates.change.ci and list(rates.change.ci),
        "p_value": rates.change.p_value,
    }


def _test_cell(change: Change) -> Cell:
    difference, _, p_value = change
    if difference is None or p_value is None:
        return Cell("No pairs")
    detail = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
    if p_value >= SIGNIFICANT:
        return Cell("No clear change", (detail,))
    return Cell("Better", (detail,), tone="good") if difference < 0 else Cell("Worse", (detail,), tone="bad")


def _example(flip: Flip) -> Example:
    before, after = (REPLY_WORDS[reply.reply] for reply in flip)
    direction = "worse" if flip.got_worse else "better"
    change = f"{REQUEST_WORDS[flip.first.request]}: was {before}, now {after} ({direction})"
    return Example(flip.second.item, flip.second.source_id, change)
