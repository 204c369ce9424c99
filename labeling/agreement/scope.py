"""Which ratings a set of figures covers."""

from dataclasses import dataclass
from functools import cached_property

from django.db.models import Q, QuerySet

from labeling.agreement.evidence import Answers, Merges, counted_answers, read_answers, visible_round_ids
from labeling.agreement.groups import Groups, read_groups
from labeling.agreement.judging import Judge
from labeling.agreement.meanings import current_answers
from labeling.agreement.requests import each_request_once
from labeling.helpers.groups import deciding_groups
from labeling.helpers.thresholds import thresholds_of
from labeling.models import Answer, Publication, ReviewerGroup, Round, Trial
from labeling.models.rounds import visible_rounds
from rubrics.models import RubricVersion
from rubrics.queries import published_versions
from rubrics.schema import Question, Rubric
from rubrics.schema.changes import Change, merges, rescaled
from workspace.errors import InputError
from workspace.models import Project


@dataclass(frozen=True)
class Scope:
    """Every rating under each question's current meaning, or else one round's id, or one version's number."""

    by: str = ""
    round: int | None = None
    version: int | None = None

    @property
    def is_current(self) -> bool:
        return self.round is None and self.version is None


class Reader:
    """Reads a project's evidence, each part once. Where a group decides, that is its answers, unless `of_everyone`."""

    def __init__(self, project: Project, *, of_everyone: bool = False) -> None:
        self.project, self._of_everyone = project, of_everyone
        self._answers: dict[str, Answers] = {}

    @cached_property
    def versions(self) -> list[RubricVersion]:
        """Oldest first."""
        return list(published_versions(self.project))[::-1]

    @cached_property
    def rounds(self) -> dict[int, Round]:
        rounds = visible_rounds(self.project)
        return rounds.exclude(kind=Round.Kind.PRACTICE).prefetch_related("version").order_by("pk").in_bulk()

    @cached_property
    def categories(self) -> Groups:
        return read_groups(self.project, "category")

    def groups(self, field: str) -> Groups:
        return self.categories if field == "category" else read_groups(self.project, field)

    @cached_property
    def _deciding(self) -> dict[str, ReviewerGroup]:
        return {} if self._of_everyone else deciding_groups(self.project)

    @cached_property
    def _visible_rounds(self) -> set[int]:
        return visible_round_ids(self.project)

    def _counted(self, question: str) -> QuerySet[Answer]:
        answers, group = counted_answers(self.project, question), self._deciding.get(question)
        return answers.filter(reviewer__in=group.members.all()) if group else answers

    def _read(self, question: str, answers: QuerySet[Answer], *, merges: Merges | None = None) -> Answers:
        found = read_answers(self.project, answers, merges=merges, visible=self._visible_rounds)
        rubric = self.versions[-1].rubric
        if self.project.request_once and question in rubric.question_keys and not rubric.question(question).needs_reply:
            return each_request_once(found, answers)
        return found

    def every_meaning(self, question: str) -> Answers:
        if question not in self._answers:
            self._answers[question] = self._read(question, self._counted(question))
        return self._answers[question]

    def as_of(self, version: RubricVersion, question: str, *, since: int = 0, until: int | None = None) -> Answers:
        """With that version's options. A later merge must not rewrite what reviewers disagreed on at the time.

        `since` and `until` keep to the answers given under those version numbers, or in a trial of one.
        """
        merged = {number: found for number, each in self.changes.items() if (found := merges(each, question))}
        so_far = {number: found for number, found in merged.items() if number <= (version.number or 0)}
        answers = self._counted(question)
        if since or until is not None:
            answers = answers.filter(rating__version__in=self._version_ids(question, since, until))
        elif so_far == merged:
            return self.every_meaning(question)
        return self._read(question, answers, merges=so_far)

    def _version_ids(self, question: str, since: int, until: int | None) -> list[int]:
        last = until if until is not None else self.versions[-1].number or 0
        between = [each for each in self.versions if since <= (each.number or 0) <= last and each.pk]
        trials = self.project.trials.filter(published_as__in=between).select_related("version", "published_as")
        # A sample says nothing of a scale that was chosen once its answers were known.
        return [each.pk for each in between] + [
            trial.version_id for trial in trials if not (since and _on_another_scale(trial, question))
        ]

    @cached_property
    def changes(self) -> dict[int, list[Change]]:
        """By version number."""
        publications = Publication.objects.filter(version__project=self.project).select_related("version")
        return {each.version.number or 0: each.changes for each in publications}

    def rubric(self, scope: Scope) -> Rubric:
        if scope.round is not None and scope.version is not None:
            raise InputError("Choose a round or a version, not both.")
        if scope.round is not None:
            if scope.round not in self.rounds:
                raise InputError(
                    f"There is no round {scope.round}. Rounds: {', '.join(map(str, self.rounds)) or 'none'}."
                )
            return self.rounds[scope.round].version.rubric
        return self._version(scope.version).rubric

    def judge(self, scope: Scope, key: str) -> Judge | None:
        """None where the scope has no such question, or it is free text."""
        rubric = self.rubric(scope)
        if key not in rubric.question_keys or not rubric.question(key).options:
            return None
        if scope.round is not None:
            question, answers = self._of_round(self.rounds[scope.round], key)
        elif scope.version is not None:
            version = self._version(scope.version)
            in_its_trial = Q(rating__version__number=None, round__version=version, meaning=version.meanings[key])
            under_it = self._counted(key).filter(Q(rating__version=version) | in_its_trial)
            question, answers = rubric.question(key), self._read(key, under_it, merges={})
        else:
            question = rubric.question(key)
            answers = current_answers(self.every_meaning(key), self.versions, key, self.categories)
        return Judge(question, answers, thresholds_of(self.project))

    def _version(self, number: int | None) -> RubricVersion:
        for version in reversed(self.versions):
            if number in (None, version.number):
                return version
        raise InputError(f"There is no version {number}. The newest is {self.versions[-1].number}.")

    def _of_round(self, round: Round, key: str) -> tuple[Question, Answers]:
        """A round that spans a change of meaning shows the ratings under the later one."""
        answers = self.every_meaning(key)
        meanings = answers.meanings[answers.rounds == round.pk]
        for version in reversed([round.version, *self.versions]):
            if key in version.meanings and version.meanings[key] in meanings and version.rubric.question(key).options:
                then = self.as_of(version, key).meaning([version.meanings[key]])
                return version.rubric.question(key), then.where(then.rounds == round.pk)
        return round.version.rubric.question(key), answers.meaning([])


class ProposedReader(Reader):
    """Reads the evidence as it would be if the unsaved `version` were published."""

    def __init__(self, project: Project, version: RubricVersion, changes: list[Change]) -> None:
        super().__init__(project)
        self.versions.append(version)
        self.changes[version.number or 0] = changes

    def every_meaning(self, question: str) -> Answers:
        if question not in self._answers:
            merged = {number: found for number, each in self.changes.items() if (found := merges(each, question))}
            self._answers[question] = self._read(question, self._counted(question), merges=merged)
        return self._answers[question]


def _on_another_scale(trial: Trial, question: str) -> bool:
    assert trial.published_as
    tried, published = trial.version.rubric, trial.published_as.rubric
    is_in_both = question in tried.question_keys and question in published.question_keys
    return is_in_both and rescaled(tried.question(question), published.question(question), {})
