"""The state of the page on which a lead confirms how an upload is read. It is rebuilt from the form each time."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from labeling.formats.mapping.draft_rubric import draft_rubric
from labeling.formats.mapping.guess import guess_option, guess_plan, unique_key
from labeling.formats.mapping.labels import is_no_answer
from labeling.formats.mapping.spec import CONSTANTS, dump_mapping, with_settings
from labeling.formats.mapping.uses import LABEL_USES, Plan, Use, detected_uses, mapping_of, values_found
from labeling.formats.reading import Reading
from labeling.formats.records import Fields, FileError
from labeling.intake.column_choices import PLAIN_USES
from labeling.intake.files import UnreadableFile, errors_in, read_mapping
from labeling.intake.fitting import Found, answers_in, fitting_rubric_name, questions_for
from labeling.intake.preview import Preview
from rubrics.queries import built_in_names, built_in_rubric
from rubrics.schema import Question, Rubric
from workspace.errors import InputError
from workspace.models import Project

NO_ANSWER = "*none"
OWN_SCALES = "*own"


class Preparation:
    """With `mapping_text`, that is followed. Otherwise the columns are guessed, and `choices` correct the guess.

    With no `rubric`, there is no project yet, and `self.rubric` becomes one that suits the corrected columns.
    """

    def __init__(
        self,
        path: Path,
        name: str,
        rubric: Rubric | None,
        settings: dict[str, str],
        choices: Mapping[str, str],
        mapping_text: str = "",
        project: Project | None = None,
    ) -> None:
        self.name = name
        self.project_rubric = rubric
        self.rubric = rubric or built_in_rubric("refusal")
        self.settings = settings
        self.reading: Reading | None = None
        self.plan: Plan | None = None
        self.found: Found = {}
        self.questions: dict[str, Question] = {}  # those whose options the page offers for each value
        self.built_in = ""  # the name of the rubric, if one was picked for the file
        self.rubric_choices: list[tuple[str, str]] = []
        self.mapping: Fields = {}
        self.preview = Preview()
        self.error = ""
        self.setting_at_fault = ""
        self._renamed: dict[str, str] = {}
        try:
            with errors_in(name):
                self.mapping = read_mapping(mapping_text, "The mapping", settings)
                self.reading = Reading(path, self.mapping, rubric)
                usual = "" if rubric else self._usual_rubric(path, self.reading, is_guessed=not mapping_text)
                if not mapping_text:
                    self._make_plan(self.reading, choices, usual)
                if rubric is None:
                    self._choose_rubric(path, choices.get("rubric", ""))
                self.mapping = self.mapping_for(self.rubric)
            with errors_in(name, self.reading.container.unit):
                self.preview.look_at(Reading(path, self.mapping, self.rubric), project)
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
        if self.plan is None or self.reading is None:
            return self.mapping
        return with_settings(mapping_of(self._plan_for(self.plan, rubric), self.reading), self.settings)

    def choices_for(self, rubric: Rubric) -> dict[str, str]:
        """The form's fields that give this reading again, in a project with this rubric."""
        plan = self._plan_for(self.plan or Plan({}), rubric)
        choices = dict(self.settings)
        for name, use in plan.uses.items():
            choices[f"use:{name}"] = f"{use.kind}:{use.question}" if use.kind in LABEL_USES else use.kind
            choices[f"author:{name}"] = use.author
        for key, options in plan.values.items():
            choices |= {f"option:{key}:{value}": option or NO_ANSWER for value, option in options.items()}
        return choices

    def drafted_rubric(self) -> Rubric | None:
        """A rubric for all the file's labels, if the project's own does not cover them."""
        known, found = self.rubric.question_keys, self._corrected()
        new = {key: each for key, each in found.items() if self._renamed.get(key, key) not in known}
        draft = draft_rubric(Path(self.name).stem, new)
        if draft is None:
            return None
        kept = [self.rubric.question(key).model_copy(update={"when": {}}) for key in found if key in known]
        return draft.model_copy(update={"questions": (*kept, *draft.questions)})

    @property
    def columns_without_a_question(self) -> list[str]:
        """Columns of labels with too few or too many values to draft a question from."""
        keys, plan = (self.drafted_rubric() or self.rubric).question_keys, self.plan or Plan({})
        asked = {name: plan.uses[name].question for name in plan.columns(*LABEL_USES)}
        return [name for name, key in asked.items() if self._renamed.get(key, key) not in keys]

    def _plan_for(self, plan: Plan, rubric: Rubric) -> Plan:
        """A column of labels that this rubric has no question for is kept as metadata, where that is possible."""
        spare = Use("ignore" if plan.columns("reviewer") else "metadata")
        uses, values = dict(plan.uses), {}
        for name in plan.columns(*LABEL_USES):
            key = self._renamed.get(uses[name].question, uses[name].question)
            uses[name] = replace(uses[name], question=key) if key in rubric.question_keys else spare
        for own, options in plan.values.items():
            if (key := self._renamed.get(own, own)) in rubric.question_keys:
                asked, offered = rubric.question(key), self.questions[own]
                values[key] = {
                    value: (
                        option and (option if asked == offered else guess_option(asked, offered.option(option).label))
                    )
                    or ""
                    for value, option in options.items()
                    if option or not is_no_answer(value) or guess_option(asked, value)  # else the reader counts it
                }
        return Plan(uses, values)

    def _corrected(self) -> Found:
        """The values as the lead has read them: a slip joins the value that was meant, and `n/a` is none."""
        found: Found = {}
        for key, counts in self.found.items():
            options = self.plan.values.get(key) if self.plan else None
            found[key] = Counter()
            for value, count in counts.items():
                if options is None and not is_no_answer(value):
                    found[key][value] += count
                elif options and options.get(value):
                    found[key][self.questions[key].option(options[value]).label] += count
        return found

    def _make_plan(self, reading: Reading, choices: Mapping[str, str], usual: str) -> None:
        # If the guess fails, the lead can still say what each column holds.
        self.plan = Plan(detected_uses(reading))
        self.plan = plan = guess_plan(reading, likely=built_in_rubric(usual) if usual else None)
        own = self.project_rubric
        known = own.question_keys if own else ()
        for name, guessed in plan.uses.items():
            kind, _, question = choices.get(f"use:{name}", "").partition(":")
            author = choices.get(f"author:{name}", guessed.author).strip()
            if kind in LABEL_USES:
                taken = set() if question else set(known)
                plan.uses[name] = Use(
                    kind, question if question in known else unique_key(question or name, taken), author
                )
            elif kind in PLAIN_USES:
                plan.uses[name] = Use(kind, author=author)
        self.questions = {question.key: question for question in own.questions_with_options} if own else {}
        several = frozenset(key for key, question in self.questions.items() if question.kind.takes_several)
        self.found = values_found(reading, plan, several)
        draft = draft_rubric("Draft", {key: each for key, each in self._corrected().items() if key not in known})
        self.questions |= {question.key: question for question in draft.questions} if draft else {}
        for key in self.found.keys() & self.questions.keys():
            offered, options = self.questions[key], plan.values.setdefault(key, {})
            for value in self.found[key]:
                chosen = choices.get(f"option:{key}:{value}")
                if chosen != NO_ANSWER and chosen not in offered.option_keys:
                    chosen = guess_option(offered, value) or (NO_ANSWER if is_no_answer(value) else None)
                if chosen:
                    options[value] = "" if chosen == NO_ANSWER else chosen

    def _usual_rubric(self, path: Path, reading: Reading, *, is_guessed: bool) -> str:
        """The built-in rubric for items of this kind, whatever their labels."""
        with suppress(InputError, FileError):  # the preview shows what is wrong, and the settings that mend it
            mapping = self.mapping
            if is_guessed:
                mapping = self._plain(self.plan or guess_plan(reading, labels=False), reading)
            return fitting_rubric_name(path, self.name, mapping)
        return "refusal"

    def _plain(self, plan: Plan, reading: Reading) -> Fields:
        """The mapping without the plan's labels, and without a time that may need a setting."""
        uses = {name: Use("ignore") if use.kind in (*LABEL_USES, "time") else use for name, use in plan.uses.items()}
        return with_settings(mapping_of(Plan(uses), reading), self.settings)

    def _choose_rubric(self, path: Path, wanted: str) -> None:
        assert self.reading
        found = {key: counts for key, counts in self._corrected().items() if counts}
        named: Found = {}  # questions that the format or a mapping names, and which cannot be renamed
        several: set[str] = set()
        with suppress(FileError):
            mapping = self._plain(self.plan, self.reading) if self.plan else self.mapping
            named, several = answers_in(Reading(path, mapping))
        usual = self._usual_rubric(path, self.reading, is_guessed=self.plan is not None)
        rubrics = {name: built_in_rubric(name) for name in dict.fromkeys([usual, *built_in_names()])}
        # The file was read with no rubric, so it has no pairs.
        rubrics = {name: each for name, each in rubrics.items() if not each.compare_question()}
        fits = {name: questions_for(found | named, each, found.keys() - named.keys()) for name, each in rubrics.items()}
        draft = draft_rubric(Path(self.name).stem, found | named, several=several, as_text=named.keys())
        self.rubric_choices = [(name, rubrics[name].name) for name, keys in fits.items() if keys is not None]
        self.rubric_choices += [(OWN_SCALES, "Drafted from the file’s values")] if draft else []
        offered = [name for name, _ in self.rubric_choices] or [usual]
        chosen = wanted if wanted in offered else offered[0]
        if draft and chosen == OWN_SCALES:
            self.rubric = draft
        else:
            self.rubric, self.built_in, self._renamed = rubrics[chosen], chosen, fits[chosen] or {}
