"""How similar cases were decided. Whoever is shown one has seen its answers, and gives up rating it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from labeling.conversation.privacy import screen_marks_by_item, shown_text
from labeling.finding.excerpts import Excerpt, excerpts_of
from labeling.helpers.blindness import disclose, still_to_rate
from labeling.helpers.categories import opted_out
from labeling.helpers.values import display
from labeling.models import Claim, FinalLabel, Item, Round, RoundItem
from labeling.similarity.nearest import Match, closest, nearest
from labeling.similarity.queries import comparable_questions
from labeling.similarity.store import meanings_of
from labeling.similarity.vectors import Part
from rubrics.queries import current_version
from workspace.access import Permission, require
from workspace.models import Project, User

SHOWN = 3
LOOKED_AT = 50  # so that some are left once the item's copies are out


@dataclass(frozen=True)
class PastLabel:
    question: str
    prompt: str
    value: str
    words: str
    rubric_version: int | None


@dataclass(frozen=True)
class Precedent:
    item: Excerpt
    similarity: float
    is_near_copy: bool
    is_decided: bool  # by an adjudicator; or else reviewers settled it, or it came with its label
    labels: list[PastLabel]
    reason: str
    # Of a near copy: the questions on which the two items' final labels differ.
    differs_on: list[str]

    @property
    def rubric_version(self) -> int:
        return max((label.rubric_version or 0 for label in self.labels), default=0)


def precedents_for(viewer: User, item: Item) -> list[Precedent]:
    """For an adjudicator: the most similar decided cases, and labelled near copies whether decided or not."""
    project = item.project
    require(viewer, Permission.ADJUDICATE, project)
    query = meanings_of([item.pk])
    if not len(query):
        return []
    labels = _labels(project)
    open_to_them = _showable(viewer, project).exclude(still_to_rate(viewer, project))
    decided = nearest(project, query, open_to_them.filter(pk__in=labels.exclude(decision=None).values("item")), SHOWN)
    labelled = nearest(project, query, open_to_them.filter(pk__in=labels.values("item")), SHOWN)
    matches = {match.number: match for match in [*decided, *(each for each in labelled if each.is_near_copy)]}
    own = labels.filter(item=item, item__in=open_to_them.values("pk")).values_list("question", "value")
    return _described(viewer, project, sorted(matches.values(), key=lambda match: -match.similarity), dict(own))


def precedents_for_reviewer(claim: Claim) -> list[Precedent]:
    """Cases that were decided before the round opened, and that no round is rating or keeps as gold or for practice."""
    round, item, project = claim.round_item.round, claim.round_item.item, claim.project
    if not round.shows_precedents:
        return []
    labels = _labels(project)
    earlier = labels.filter(decision__created_at__lt=round.created_at).values("item")
    is_waiting = Q(rated__lt=F("places")) & ~Q(round__state=Round.State.CLOSED)
    in_use = Q(round=round) | Q(is_gold=True) | Q(round__kind=Round.Kind.PRACTICE) | is_waiting
    # A case's labels give away the answers on any item with its prompt. The item's own seat is one of these.
    # The project is matched on the round, or SQLite would read all its items for each case.
    with_its_prompt = Item.objects.filter(prompt_hash=OuterRef(OuterRef("prompt_hash"))).values("pk")
    items = _showable(claim.reviewer, project).filter(pk__in=earlier)
    items = items.exclude(Exists(RoundItem.objects.filter(in_use, round__project=project, item__in=with_its_prompt)))
    items = items.exclude(pk__in=labels.filter(created_at__gte=round.created_at).values("item"))
    items = items.exclude(conversation_id=item.conversation_id) if item.conversation_id else items
    query = meanings_of([item.pk])
    matches = nearest(project, query, items, LOOKED_AT)
    by_prompt = closest(query, meanings_of(match.number for match in matches), LOOKED_AT, part=Part.PROMPT)
    reworded = {match.number for match in by_prompt if match.is_near_copy}
    return _described(claim.reviewer, project, [each for each in matches if each.number not in reworded][:SHOWN], {})


def contradiction_in_words(viewer: User, item: Item) -> str:
    """For just after a decision. Empty unless it goes against a near copy."""
    numbers = [str(each.item.number) for each in precedents_for(viewer, item) if each.differs_on]
    return f"It goes against the label of a near copy: item {' and item '.join(numbers)}." if numbers else ""


def _labels(project: Project) -> QuerySet[FinalLabel]:
    keys = [question.key for question in comparable_questions(current_version(project).rubric)]
    return FinalLabel.objects.current().filter(project=project, question__in=keys)


def _showable(viewer: User, project: Project) -> QuerySet[Item]:
    items = Item.objects.of(project).filter(is_broken=False, erased_at=None)
    return items.exclude(category__in=opted_out(viewer, project))


def _described(viewer: User, project: Project, matches: Sequence[Match], own: dict[str, str]) -> list[Precedent]:
    if not matches:
        return []
    numbers = [match.number for match in matches]
    items = Item.objects.filter(pk__in=numbers)
    disclose(viewer, project, items)
    questions = {each.key: each for each in comparable_questions(current_version(project).rubric)}
    stored = FinalLabel.objects.current().filter(item__in=numbers, question__in=questions)
    labels, reasons = defaultdict(list), defaultdict[int, dict[int, str]](dict)
    for label in sorted(
        stored.select_related("decision", "version"), key=lambda each: [*questions].index(each.question)
    ):
        question = questions[label.question]
        words = display(question, label.value)
        labels[label.item_id].append(PastLabel(question.key, question.prompt, label.value, words, label.version.number))
        if label.decision:
            reasons[label.item_id][label.decision.pk] = label.decision.reason
    excerpts, marks = excerpts_of(project, numbers), screen_marks_by_item(project, list(items.select_related("text")))
    return [
        Precedent(
            item=excerpts[number],
            similarity=similarity,
            is_near_copy=is_near_copy,
            is_decided=bool(reasons[number]),
            labels=labels[number],
            # A reason may quote what a content warning hides.
            reason=""
            if excerpts[number].prompt is None
            else shown_text(" ".join(reasons[number].values()).strip(), marks[number]),
            differs_on=[
                each.question
                for each in labels[number]
                if is_near_copy and own.get(each.question, each.value) != each.value
            ],
        )
        for number, similarity, is_near_copy in matches
    ]
