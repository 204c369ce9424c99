"""From one question's answers to its cells."""

from functools import cached_property

from labeling.agreement.evidence import Answers, level_of
from labeling.agreement.groups import Groups
from labeling.stats.alpha import alpha
from labeling.stats.cells import Cell, category_cell, overall_cell, worst_option
from labeling.stats.patterns import Patterns
from labeling.stats.verdicts import Thresholds
from rubrics.schema import Question


class Judge:
    """Gives verdicts on parts of `answers`, which stand for the whole project."""

    def __init__(self, question: Question, answers: Answers, thresholds: Thresholds) -> None:
        self.question, self.thresholds = question, thresholds
        self.answers = answers.possible_in(question)
        self.level = level_of(question)

    @cached_property
    def patterns(self) -> Patterns:
        return self.answers.ratings(self.question).patterns()

    @cached_property
    def project_alpha(self) -> float | None:
        return alpha(self.patterns, self.level)

    @cached_property
    def options(self) -> dict[str, Cell]:
        """Each option taken as yes/no."""
        keys = self.question.option_keys
        if self.question.kind.takes_several:
            return {key: self._yes_no(self.answers.yes_no(key).patterns()) for key in keys}
        return {key: self._yes_no(self.patterns.as_yes_no(label)) for label, key in enumerate(keys)}

    def overall(self) -> Cell:
        if self.question.kind.takes_several:
            return worst_option(self.options)
        return overall_cell(self.patterns, self.level, self.thresholds)

    def part(self, answers: Answers) -> Cell:
        """The cell of some of the answers, judged as a category is."""
        if self.question.kind.takes_several:
            return Judge(self.question, answers, self.thresholds).overall()
        return self._category(answers.possible_in(self.question).ratings(self.question).patterns())

    def by(self, groups: Groups) -> dict[str, Cell]:
        """A cell for each group that has an answer."""
        codes = groups.codes_of(self.answers.items)
        if not self.question.kind.takes_several:
            split = self.answers.ratings(self.question).patterns_by(codes)
            return {groups.names[code]: self._category(patterns) for code, patterns in split.items()}
        cells: dict[str, dict[str, Cell]] = {}
        for key in self.question.option_keys:
            for code, patterns in self.answers.yes_no(key).patterns_by(codes).items():
                cells.setdefault(groups.names[code], {})[key] = self._yes_no(patterns)
        return {name: worst_option(options) for name, options in cells.items()}

    def option_as_category(self, answers: Answers, option: str) -> Cell:
        """One option of a `multi` question, judged so that a sample in which nobody ticks it still has a verdict."""
        return category_cell(answers.yes_no(option).patterns(), "nominal", self.thresholds, self.options[option].alpha)

    def _category(self, patterns: Patterns) -> Cell:
        return category_cell(patterns, self.level, self.thresholds, self.project_alpha)

    def _yes_no(self, patterns: Patterns) -> Cell:
        return overall_cell(patterns, "nominal", self.thresholds)
