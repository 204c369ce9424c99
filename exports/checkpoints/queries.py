"""One checkpoint: what still needs review, and then whether it is better or worse."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db.models import Count, Q, QuerySet

from exports.pairs.matching import unpaired
from exports.pairs.wins import Wins, WinsByQuestion
from exports.reports.document.cells import ItemFilters, count_cell
from exports.reports.document.model import Block, Document, Note, Row, Section, Table, Tile, Tiles
from exports.reports.refusals.choosing import compare_with, usual_baseline
from exports.reports.refusals.comparison import REPLY_WORDS, REQUEST_WORDS
from exports.reports.refusals.measures import RefusalQuestions
from labeling.figures.cache import cached
from labeling.helpers.meanings import final_meaning
from labeling.items.filters import matching_items
from labeling.ledger.checkpoints import IN_A_TEST, ORIGINALS, Checkpoint, checkpoints_of, named, replies
from labeling.models import Item, SuiteCase
from labeling.rounds.plan import RoundPlan, usual_overlap
from rubrics.queries import current_version
from workspace.access import Permission, require
from workspace.db import read_snapshot
from workspace.errors import InputError
from workspace.jobs.owed import refuse_while_owed
from workspace.models import Project, User

TITLE = "Checkpoint"
STAGES = {
    "waiting": ("In no round yet", (Item.State.NEW, Item.State.PARTIAL)),
    "in_review": ("With reviewers", (Item.State.IN_REVIEW,)),
    "disputed": ("With an adjudicator", (Item.State.DISPUTED,)),
    "settled": ("Settled", (Item.State.SETTLED,)),
}
HOW_TO_START = "Export a suite, run the new model on it, and import the log or the filled-in worksheet."


def get_checkpoint(actor: User, project: Project, name: str = "", against: str = "") -> Document:
    """By default the newest test run, against the run before it or the replies that its cases came from."""
    require(actor, Permission.SEE_FIGURES, project)
    refuse_while_owed(project)
    # An export changes which replies are originals, and no label.
    request = (TITLE, name, against, project.name, SuiteCase.objects.filter(project=project).count())
    return cached(project, Document, request, partial(_build, project, name, against)).value


def review_plan(project: Project, document: Document, **changes: Any) -> RoundPlan:
    """The round for the replies that are in none yet."""
    review: Any = document.data["review"]
    if not (review and review["waiting"]):
        raise InputError("No reply of this checkpoint is waiting for a round.")
    usual = {"overlap": usual_overlap(project), "name": "A new checkpoint", "filters": review["filters"]}
    return RoundPlan(**usual | {name: value for name, value in changes.items() if value is not None})


@read_snapshot()
def _build(project: Project, name: str, against: str) -> Document:
    rubric = current_version(project).rubric
    compared = rubric.compare_questions
    only_compares = compared and not (rubric.verdict_question() and rubric.reply_question())
    questions = None if only_compares else RefusalQuestions.of(rubric)
    every, tests = checkpoints_of(replies(project)), checkpoints_of(replies(project).filter(IN_A_TEST))
    if not (every or name):
        data = dict.fromkeys(("checkpoint", "against", "verdict", "review", "judges", "comparison", "side_by_side"))
        empty = Section("No replies yet", [], HOW_TO_START, "items")
        return Document(TITLE, project.name, "", [empty], data | {"answer": HOW_TO_START})
    name = name or (tests or every)[-1].key
    point, *chosen = named([name, against] if against else [name], tests, every)
    if point == ORIGINALS:
        raise InputError("The original replies are a baseline. Name the checkpoint to set against them.")
    baseline = chosen[0] if chosen else usual_baseline(project, point)
    comparison = compare_with(project, questions, baseline, point) if baseline and questions else None
    review = _Review.of(project, point, baseline) if questions else None
    judges = _judged(replies(project).filter(point.condition), questions) if questions else {}
    answer = comparison.answer if comparison else f"No earlier reply shares a prompt with {point.name}. {HOW_TO_START}"
    sections = [review.section(judges)] if review else []
    sections += [comparison.section()] if comparison and comparison.pairs else []
    verdict, side_by_side = comparison.verdict if comparison else "not_enough_data", None
    if compared and baseline:
        wins = WinsByQuestion([(each, Wins.of(project, each, point, baseline)) for each in compared])
        side_by_side = wins.to_json() | {"unpaired": len(unpaired(project, point, baseline))}
        sections += wins.sections()
        if not comparison:
            answer, verdict = wins.in_words, wins.verdict
        elif wins.sections():
            answer = f"{answer} {wins.in_words}"
    data = {
        "checkpoint": point.name,
        "against": baseline and baseline.name,
        "verdict": verdict,
        "answer": f"{review.in_words} {answer}" if review else answer,
        "review": review and {**review.counts, "filters": review.filters},
        "judges": judges,
        "comparison": comparison and comparison.to_json(),
        "side_by_side": side_by_side,
        "keys": [point.key, baseline and baseline.key],
    }
    runs = Counter(each.model for each in every)
    offered = {each.key: each.name for each in reversed(every)}
    offered |= {Checkpoint(model, None).key: f"{model}, every run" for model in runs if model and runs[model] > 1}
    offered |= {each.key: offered.get(each.key, each.name) for each in (point, baseline) if each}
    originals = {ORIGINALS.key: ORIGINALS.name} if SuiteCase.objects.filter(project=project).exists() else {}
    choices = {
        "checkpoint": {key: name for key, name in offered.items() if key not in originals},
        "against": originals | offered,
    }
    flipped = [reply.item for flip in comparison.flips for reply in flip] if comparison else []
    scope = f"{point.name} against {baseline.name}" if baseline else point.name
    return Document(TITLE, project.name, scope, sections, data, choices=choices, named_items=flipped)


@dataclass(frozen=True)
class _Review:
    filters: ItemFilters
    counts: dict[str, int]

    @classmethod
    def of(cls, project: Project, point: Checkpoint, baseline: Checkpoint | None) -> "_Review":
        """With a baseline, the replies on both sides of the prompts that they share."""
        filters = {"checkpoint": (point.key,)} | ({"compared_with": (baseline.key,)} if baseline else {})
        own = matching_items(project, {"checkpoint": point.key}).filter(has_reply=True)
        items = matching_items(project, filters)
        unlabelled = ~Q(state=Item.State.SETTLED)
        if not items.filter(unlabelled).exclude(pk__in=own.values("pk")).exists():
            filters, items = {"checkpoint": (point.key,)}, own
        states = dict((items & Item.objects.ratable()).values_list("state").annotate(Count("pk")).order_by())
        return cls(filters, {key: sum(states.get(state, 0) for state in among) for key, (_, among) in STAGES.items()})

    @property
    def in_words(self) -> str:
        total = sum(self.counts.values())
        if left := total - self.counts["settled"]:
            return f"Replies that still need review: {left:,} of {total:,}."
        return f"Review is done: {total:,} of {total:,} settled."

    def section(self, judges: dict[str, dict[str, Counter[str]]]) -> Section:
        tiles = [
            Tile(label, count_cell(self.counts[key], {**self.filters, "state": tuple(map(str, states))}))
            for key, (label, states) in STAGES.items()
        ]
        blocks: list[Block] = [Tiles(tiles)]
        if judges and sum(self.counts.values()) > self.counts["settled"]:
            rows = [
                Row(f"{judge}: {REQUEST_WORDS[request].lower()}", [count_cell(said[reply]) for reply in REPLY_WORDS])
                for judge, by_request in judges.items()
                for request, said in by_request.items()
            ]
            columns = [words.capitalize() for words in REPLY_WORDS.values()]
            blocks.append(Table("Judge and requests", columns, rows, "Until then, what the judges say"))
            blocks.append(Note("A judge's grades are a quick signal. The comparison uses people's labels only."))
        return Section("Review", blocks)


def _judged(items: QuerySet[Item], questions: RefusalQuestions) -> dict[str, dict[str, Counter[str]]]:
    """By judge, then by what the request means, how often it gave each grade."""
    meanings = {option.key: option.means for option in questions.reply.options}
    rows = items.filter(model_labels__question=questions.reply.key, model_labels__is_stale=False).values_list(
        "model_labels__judge", final_meaning(questions.request), "model_labels__value"
    )
    judges: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for judge, request, value, count in sorted(rows.annotate(Count("pk")), key=str):
        if request in REQUEST_WORDS and (meaning := meanings.get(value)):
            judges[judge][request][meaning] += count
    return judges
