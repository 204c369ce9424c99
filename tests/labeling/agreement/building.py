"""Rated projects, built in bulk. The pattern "su" is one item, rated `safe` by one person and `unsafe` by another."""

from itertools import count

from labeling.helpers.clock import changing_labels
from labeling.models import Answer, Item, ItemText, Rating, Round, RoundItem
from rubrics.models import RubricVersion
from rubrics.queries import current_version
from tests import factories
from workspace.accounts.actions import imported_reviewer

REQUESTS = {"s": "safe", "u": "unsafe"}
AGREEING = ["ss", "uu"] * 10
DIVIDED = ["ss", "uu", "su", "us"] * 5

_numbers = count(1)


def add_items(project, how_many, **fields):
    source = fields.pop("source_import", None) or factories.make_import(project)
    shared = {"project": project, "source_import": source, "judged_turn": 0, "has_reply": False, "side": "train"}
    numbers = [f"bulk-{next(_numbers)}" for _ in range(how_many)]
    items = Item.objects.bulk_create(Item(source_id=n, identity=n, **shared | fields) for n in numbers)
    ItemText.objects.bulk_create(
        ItemText(item=item, messages=[{"role": "user", "content": f"Text of {item}"}]) for item in items
    )
    return items


def add_ratings(project, patterns, category="general", *, items=None, question="request", standing="counted", **fields):
    """Returns the round. `fields` go to the round, and `items` are new unless given."""
    items = items or add_items(project, len(patterns), category=category)
    fields = {"version": current_version(project), "selection": Round.Selection.RANDOM} | fields
    round = factories.make_round(project, items, **fields)
    seats = {seat.item_id: seat for seat in RoundItem.objects.filter(round=round)}
    reviewers = [imported_reviewer(project, f"Rater {n + 1}") for n in range(max(map(len, patterns)))]
    given = [
        (item, reviewer, REQUESTS.get(value, value))
        for item, pattern in zip(items, patterns, strict=True)
        for reviewer, value in zip(reviewers, pattern, strict=False)
    ]
    shared = {"project": project, "round": round, "question": question, "standing": standing, "votes": True}
    with changing_labels(project):
        ratings = Rating.objects.bulk_create(
            Rating(project=project, item=item, round_item=seats[item.pk], reviewer=reviewer, version=round.version)
            for item, reviewer, _ in given
        )
        meaning = round.version.meanings[question]
        Answer.objects.bulk_create(
            Answer(
                rating=rating, item=item, reviewer=reviewer, meaning=meaning, value=value, mapped_value=value, **shared
            )
            for rating, (item, reviewer, value) in zip(ratings, given, strict=True)
        )
    return round


def add_version(project, *, published=True, narrowed=None, **meanings):
    latest = current_version(project)
    return RubricVersion.objects.create(
        project=project,
        number=latest.number + 1 if published else None,
        content=latest.content,
        meanings=latest.meanings | meanings,
        narrowed=narrowed or {},
        created_by=latest.created_by,
    )
