"""The state of the page on which a lead confirms how an upload is read. It is rebuilt from the form each time."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from labeling.formats.mapping.draft_rubric import draft_rubric
from labeling.formats.mapping.guess import guess_option, guess_plan, unique_key
from labeling.formats.mapping.spec import CONSTANTS, dump_mapping, with_settings
from labeling.formats.mapping.uses import LABEL_USES, Plan, Use, mapping_of, values_found
from labeling.formats.reading import Reading
from labeling.formats.records import Fields, Problem, Record
from labeling.intake.column_choices import PLAIN_USES
from labeling.intake.files import UnreadableFile, errors_in, read_mapping
from labeling.ledger.replies import notes_on
from rubrics.schema import Rubric
from workspace.errors import InputError
from workspace.models import Project

PREVIEW_ROWS = 200
PREVIEW_ITEMS = 3
NO_ANSWER = "*none"


@dataclass
class Preview:
    items: list[Record] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    rows: int = 0
    unit: str = "line"


class Preparation:
    """With `mapping_text`, that is followed. Otherwise the columns are guessed, and `choices` correct the guess."""

    def __init__(
        self,
        path: Path,
        name: str,
        rubric: Rubric,
        settings: dict[str, str],
        choices: Mapping[str, str],
        mapping_text: str = "",
        project: Project | None = None,
    ) -> None:
        self._project = project
        self.name = name
        self.rubric = rubric
        self.settings = settings
        self.reading: Reading | None = None
        self.plan: Plan | None = None
        self.found: dict[str, Counter[str]] = {}
        self.mapping: Fields = {}
        self.preview = Preview()
        self.error = ""
        self.setting_at_fault = ""
        try:
            with errors_in(name):
                self.mapping = read_mapping(mapping_text, "The mapping", settings)
                self.reading = Reading(path, self.mapping, rubric)
                if not mapping_text:
                    self._make_plan(self.reading, choices)
                    self.mapping = self.mapping_for(rubric)
            with errors_in(name, self.reading.container.unit):
                self._look_at(Reading(path, self.mapping, rubric))
        except UnreadableFile as error:
            self.error, self.setting_at_fault = error.cause, error.setting
        except InputError as error:
            self.error = str(error)

    @property
    def reusable_mapping(self) -> Fields:
        """Without the values that were set for this one file."""
        return {key: value for key, value in self.mapping.items() if not (key in self.settings and key in CONSTANTS)}

    @property
    def mapping_text(self) -> str:
        return dump_mapping(self.reusable_mapping) if self.reusable_mapping else ""

    def mapping_for(self, rubric: Rubric) -> Fields:
        """A column of labels that this rubric has no question for is kept as metadata, where that is possible."""
        if self.plan is None or self.reading is None:
            return self.mapping
        spare = Use("ignore" if self.plan.columns("reviewer") else "metadata")
        uses = {
            name: spare if use.kind in LABEL_USES and use.question not in rubric.question_keys else use
            for name, use in self.plan.uses.items()
        }
        return with_settings(mapping_of(Plan(uses, self.plan.values), self.reading), self.settings)

    def drafted_rubric(self) -> Rubric | None:
        """A rubric for all the file's labels, if the project's own does not cover them."""
        known = self.rubric.question_keys
        draft = draft_rubric(Path(self.name).stem, {key: each for key, each in self.found.items() if key not in known})
        if draft is None:
            return None
        kept = [self.rubric.question(key).model_copy(update={"when": {}}) for key in self.found if key in known]
        return draft.model_copy(update={"questions": (*kept, *draft.questions)})

    def _make_plan(self, reading: Reading, choices: Mapping[str, str]) -> None:
        self.plan = plan = guess_plan(reading)
        for name, guessed in plan.uses.items():
            kind, _, question = choices.get(f"use:{name}", "").partition(":")
            author = choices.get(f"author:{name}", guessed.author).strip()
            if kind in LABEL_USES:
                taken = set() if question else set(self.rubric.question_keys)
                question = question if question in self.rubric.question_keys else unique_key(question or name, taken)
                plan.uses[name] = Use(kind, question, author)
            elif kind in PLAIN_USES:
                plan.uses[name] = Use(kind, author=author)
        questions = {question.key: question for question in self.rubric.questions_with_options}
        self.found = values_found(reading, plan, frozenset(key for key, q in questions.items() if q.kind.takes_several))
        for key in self.found.keys() & questions.keys():
            options = plan.values[key] = {}
            for value in self.found[key]:
                chosen = choices.get(f"option:{key}:{value}") or guess_option(questions[key], value)
                if chosen == NO_ANSWER or chosen in questions[key].option_keys:
                    options[value] = "" if chosen == NO_ANSWER else str(chosen)

    def _look_at(self, reading: Reading) -> None:
        reading.most_rows = PREVIEW_ROWS
        preview = self.preview = Preview(unit=reading.container.unit)
        for each in reading:
            if isinstance(each, Problem):
                preview.problems.append(each)
            elif same := next((item for item in preview.items if _is_same_item(item, each)), None):
                same.ratings += each.ratings
            elif len(preview.items) < PREVIEW_ITEMS:
                preview.items.append(each)
        preview.notes, preview.rows = reading.notes, reading.rows_read
        if self._project:
            preview.notes += notes_on(self._project, reading)


def _is_same_item(one: Record, other: Record) -> bool:
    return (one.source_id, one.model, one.messages) == (other.source_id, other.model, other.messages)
