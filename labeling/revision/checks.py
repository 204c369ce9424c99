"""Rates a small random sample of the carried items again, to estimate what a change's scope missed."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from labeling.helpers.clock import changing_labels
from labeling.models import Answer, FinalLabel, Item, Publication, Round
from labeling.revision.trial_results import Sample, sample_of
from labeling.rounds.actions import open_round
from labeling.rounds.plan import RoundPlan
from labeling.stats.intervals import Interval, wilson
from rubrics.queries import current_version
from workspace.access import Permission, require
from workspace.errors import ConflictError, InputError
from workspace.models import User

USUAL_SIZE = 30
MAX_SIZE = 1000


@dataclass(frozen=True)
class Check:
    """Of the `sample.finished` items, `missed` got one answer from all reviewers that is not the carried label."""

    sample: Sample
    population: int
    missed: list[int]
    split: int

    @property
    def interval(self) -> Interval | None:
        return wilson(len(self.missed), self.sample.finished)

    @property
    def missed_range(self) -> tuple[int, int] | None:
        """The interval, as a number of the carried items."""
        if self.interval is None:
            return None
        return round(self.interval[0] * self.population), round(self.interval[1] * self.population)

    def as_json(self) -> dict[str, Any]:
        count, n = len(self.missed), self.sample.finished
        return {
            "round": self.sample.round.pk,
            "running": self.sample.is_running,
            "population": self.population,
            "items": self.sample.items,
            "missed": {"count": count, "n": n, "rate": count / n if n else None, "ci": self.interval},
            "split": self.split,
        }


def questions_to_check(publication: Publication) -> list[str]:
    """Those whose meaning changed, or whose definitions were edited on the author's word that it did not."""
    of_substance = {"definition", "means", "prompt", "guidance", "tie_break"}
    edited = [each for each in publication.changes if each.kind == "meaning" or of_substance & set(each.edits)]
    keys = {change.question for change in edited}
    return [each.key for each in publication.version.rubric.questions if each.key in keys and each.options]


def carried_items(publication: Publication) -> QuerySet[Item]:
    """Those with a label from before the publishing, on a question that it changed, and nothing reopened."""
    version = publication.version
    labels = FinalLabel.objects.current().filter(item=OuterRef("pk"), question__in=questions_to_check(publication))
    items = Item.objects.of(version.project).ratable().filter(Exists(labels.filter(created_at__lt=version.created_at)))
    return items.exclude(round_items__round=publication.relabel_round_id) if publication.relabel_round_id else items


def start_check(actor: User, publication: Publication, *, size: int = USUAL_SIZE, seed: int | None = None) -> Round:
    project = publication.version.project
    require(actor, Permission.MANAGE, project)
    if not 1 <= size <= MAX_SIZE:
        raise InputError(f"A check has from 1 to {MAX_SIZE:,} items.")
    with changing_labels(project):
        publication.refresh_from_db()
        if publication.check_round_id:
            raise ConflictError(f"The items that version {publication.version.number} carried have a check already.")
        if current_version(project) != publication.version:
            raise ConflictError("Only what the current version carried can be checked.")
        if not carried_items(publication).exists():
            raise InputError("This version carried no label past an edited definition, so there is nothing to check.")
        plan = RoundPlan(
            name=f"Check of what version {publication.version.number} carried",
            kind=Round.Kind.RELABEL,
            only_new=False,
            sample_size=size,
            seed=seed,
            overlap=publication.overlap,
            questions=questions_to_check(publication),
        )
        round = publication.check_round = open_round(actor, project, plan, items=carried_items(publication))
        publication.save(update_fields=["check_round"])
    return round


def check_of(publication: Publication) -> Check | None:
    round = publication.check_round
    if round is None:
        return None
    finished = round.round_items.filter(rated__gte=F("overlap")).values("item")
    at_the_time = Q(created_at__lte=round.created_at) & (Q(retired_at=None) | Q(retired_at__gt=round.created_at))
    labels = FinalLabel.objects.filter(at_the_time, item__in=finished).order_by("-pk")
    carried = {(item_id, key): value for item_id, key, value in labels.values_list("item", "question", "value")}
    answers: dict[tuple[int, str], set[str]] = defaultdict(set)
    blind = Answer.objects.filter(round=round, item__in=finished, standing=Answer.Standing.TARGETED)
    for item_id, key, value in blind.values_list("item", "question", "value"):
        if (item_id, key) in carried:
            answers[item_id, key].add(value)
    missed = {place[0] for place, values in answers.items() if len(values) == 1 and carried[place] not in values}
    split = {place[0] for place, values in answers.items() if len(values) > 1} - missed
    return Check(sample_of(round), sum(round.strata.values_list("population", flat=True)), sorted(missed), len(split))
