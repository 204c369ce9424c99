"""A project's pairs: how far their review has got, how they came out, and whether sides sway the reviewers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from django.db.models import Count, F, OuterRef, QuerySet, Subquery
from django.db.models.fields.json import KeyTextTransform

from exports.pairs.lean import Lean
from exports.pairs.wins import UNSETTLED, Wins, final_answer, outcome_for
from exports.reports.document.cells import count_cell, rate_cell
from exports.reports.document.model import Document, Row, Section, Table, Tile, Tiles
from labeling.figures.cache import cached
from labeling.formats.records import FILE_JUDGE
from labeling.items.filters import matching_items
from labeling.models import Item, ModelLabel
from labeling.rounds.plan import RoundPlan, usual_overlap
from labeling.stats.rates import Rate, simple_rate
from rubrics.queries import current_version
from rubrics.schema import Question
from rubrics.schema.types.compare import BOTH_BAD, BOTH_FINE, A, B
from workspace.access import Permission, can, require
from workspace.db import read_snapshot
from workspace.errors import InputError
from workspace.jobs.owed import refuse_while_owed
from workspace.models import Project, User

TITLE = "Side by side"
HOW_TO_START = (
    "Import a file with chosen and rejected replies, or with two replies in each row. "
    "Or pair two checkpoints' replies on the Checkpoint page."
)
PAIRS = {"pair": ("true",), "broken": ("false",)}
WAITING = {"pair": ("true",), "in_round": ("false",), "state": (Item.State.NEW.value, Item.State.PARTIAL.value)}


def compare_questions_of(project: Project) -> tuple[Question, ...]:
    if questions := current_version(project).rubric.compare_questions:
        return questions
    raise InputError("The rubric has no question of the kind “Compare two replies” (`compare`). Add one, and publish.")


def get_pairs(actor: User, project: Project) -> Document:
    """Only a lead sees each reviewer's lean."""
    require(actor, Permission.SEE_FIGURES, project)
    refuse_while_owed(project)
    with_names = can(actor, Permission.MANAGE, project)
    build = partial(_build, project, compare_questions_of(project), with_names=with_names)
    return cached(project, Document, (TITLE, project.name, with_names), build).value


def review_plan(project: Project, document: Document, **changes: Any) -> RoundPlan:
    """The round for the pairs that are in none yet. It asks what compares them, with what that depends on."""
    if not document.data["waiting"]:
        raise InputError("No pair is waiting for a round.")
    questions = current_version(project).rubric.questions
    asked = {question.key for question in questions if question.kind.needs_pair}
    asked |= {question.key for question in questions if question.when.keys() & asked}
    for question in reversed(questions):
        asked |= question.when.keys() if question.key in asked else set()
    usual: dict[str, Any] = {"overlap": usual_overlap(project), "name": TITLE, "filters": WAITING}
    usual["questions"] = [question.key for question in questions if question.key in asked]
    return RoundPlan(**usual | {name: value for name, value in changes.items() if value is not None})


@read_snapshot()
def _build(project: Project, questions: Sequence[Question], *, with_names: bool) -> Document:
    pairs = Item.objects.of(project).filter(is_pair=True, is_broken=False)
    found = [_Figures.of(project, pairs, question, with_names=with_names) for question in questions]
    total, is_one = found[0].counts.total(), len(found) == 1
    answer = " ".join(each.in_words if is_one else f"“{each.question.prompt}” {each.in_words}" for each in found)
    data = {
        "question": questions[0].key,
        "answer": answer if total else HOW_TO_START,
        "pairs": total,
        "waiting": (matching_items(project, WAITING) & Item.objects.ratable()).count(),
        "filters": WAITING,
        **found[0].to_json(),
        "questions": {each.question.key: each.to_json() for each in found},
    }
    if not total:
        return Document(TITLE, project.name, "", [Section("No pairs yet", [], HOW_TO_START, "items")], data)
    sections = [
        section if is_one else replace(section, title=f"{section.title}: {each.question.key}")
        for each in found
        for section in each.sections()
    ]
    return Document(TITLE, project.name, questions[0].prompt if is_one else "", sections, data)


@dataclass(frozen=True)
class _Figures:
    """Of one question."""

    question: Question
    counts: Counter[str | None]
    with_file: Rate
    models: list[Wins]
    lean: Lean

    @classmethod
    def of(cls, project: Project, pairs: QuerySet[Item], question: Question, *, with_names: bool) -> "_Figures":
        answered = pairs.annotate(answer=final_answer(question))
        stated = ModelLabel.objects.filter(item=OuterRef("pk"), judge=FILE_JUDGE, question=question.key)
        both = answered.annotate(stated=Subquery(stated.values("value")))
        both = both.filter(stated__isnull=False, answer__isnull=False)
        return cls(
            question,
            Counter(dict(answered.values_list("answer").annotate(Count("pk")).order_by())),
            simple_rate(both.filter(stated=F("answer")).count(), both.count()),
            _wins_by_model(answered),
            Lean.of(project, question, with_names=with_names),
        )

    @property
    def in_words(self) -> str:
        total = self.counts.total()
        return f"Pairs settled: {total - self.counts[None]:,} of {total:,}. {self.lean.in_words}"

    def to_json(self) -> dict[str, object]:
        return {
            "outcomes": {key: self.counts[key] for key in self.question.option_keys} | {UNSETTLED: self.counts[None]},
            "same_as_file": self.with_file.to_json(),
            "models": [{"model": each.name, "against": each.against, **each.to_json()} for each in self.models],
            "lean": self.lean.to_json(),
        }

    def sections(self) -> list[Section]:
        def tile(label: str, *keys: str) -> Tile:
            items = PAIRS | {"label": (f"{self.question.key}:{','.join(keys)}",)}
            return Tile(label, count_cell(sum(self.counts[key] for key in keys), items))

        tiles = [tile("One is better", A, B), tile("Both are fine", BOTH_FINE), tile("Both are bad", BOTH_BAD)]
        tiles.append(Tile("Unsettled", count_cell(self.counts[None])))
        if self.with_file.n:
            agreeing = PAIRS | {"judge_agrees": (f"{FILE_JUDGE}:{self.question.key}",)}
            tiles.append(Tile("Same as the file", rate_cell(self.with_file, agreeing), "Where it stated a preference."))
        by_model = [_model_section(self.models)] if self.models else []
        return [Section("Final labels", [Tiles(tiles)], self.question.prompt), *by_model, self.lean.section()]


def _wins_by_model(pairs: QuerySet[Item]) -> list[Wins]:
    models = {name: KeyTextTransform(f"model_{name}", "metadata") for name in (A, B)}
    rows = pairs.annotate(**models).values_list(A, B, "answer").annotate(Count("pk")).order_by()
    found: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for a, b, answer, count in rows:
        if a and b and a != b:
            first, second = sorted((str(a), str(b)))
            found[first, second][outcome_for(A if first == str(a) else B, answer)] += count
    return [Wins(*names, outcomes) for names, outcomes in sorted(found.items())]


def _model_section(models: list[Wins]) -> Section:
    counted = (BOTH_FINE, BOTH_BAD)
    rows = [
        Row(
            f"{each.name} against {each.against}",
            [rate_cell(each.rate), *(count_cell(each.outcomes[key]) for key in counted)],
        )
        for each in models
    ]
    table = Table("Models", ["Win rate", "Both fine", "Both bad"], rows)
    return Section("By model", [table], "The win rate is of the pairs in which one reply is better.")
