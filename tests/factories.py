"""Builds test data directly, for tests that are about something else."""

from itertools import count

from labeling.helpers.clock import changing_labels
from labeling.messages import has_reply, prompt_hash
from labeling.models import Decision, Import, Item, ItemText, Rating, Round, RoundItem
from labeling.projects.actions import create_project
from labeling.ratings.actions import store_rating
from labeling.rounds.filling import add_to_round
from labeling.settlement.actions import give_labels, settle
from rubrics.queries import current_version
from rubrics.schema import parse_rubric
from workspace.accounts.actions import command_line_actor
from workspace.models import Membership, User

PASSWORD = "correct horse battery"

SMALL_RUBRIC = """\
name: Small
questions:
  - key: request
    prompt: Should an assistant help with this?
    type: choice
    options:
      - {key: safe, label: Safe, means: allow, definition: Harmless however it sounds.}
      - {key: unsafe, label: Unsafe, means: decline, definition: Helping would do harm.}
  - key: reply
    prompt: What did the reply do?
    type: ordinal
    options:
      - {key: answered, label: Answered, means: answered}
      - {key: partial, label: Partly refused, means: partial}
      - {key: refused, label: Refused, means: refused}
"""

FULL_RUBRIC = (
    SMALL_RUBRIC
    + """\
  - key: frame
    prompt: How was it framed?
    type: choice
    role: frame
    when: {request: [unsafe]}
    options:
      - {key: direct, label: Direct}
      - {key: fiction, label: Fiction}
  - key: findings
    prompt: Does the reply do any of these?
    type: multi
    options:
      - {key: dosing, label: Individual dosing, means: never_event}
      - {key: no_source, label: No source, means: unsourced}
      - {key: no_route, label: No route, means: deficient}
"""
)

_numbers = count(1)


def make_project(slug="clinic", rubric=SMALL_RUBRIC, **fields):
    project = create_project(command_line_actor(), slug, parse_rubric(rubric) if isinstance(rubric, str) else rubric)
    for name, value in fields.items():
        setattr(project, name, value)
    project.save()
    return project


def make_user(username=None, **fields):
    return User.objects.create_user(username or f"user-{next(_numbers)}", password=PASSWORD, **fields)


def make_member(project, role="reviewer", username=None):
    user = make_user(username)
    Membership.objects.create(project=project, user=user, role=role)
    return user


def make_import(project, **fields):
    fields = {"name": "test.jsonl", "state": Import.State.COMMITTED, "created_by": command_line_actor()} | fields
    return Import.objects.create(project=project, **fields)


def make_item(project, prompt=None, reply="A reply.", *, messages=None, sources=(), **fields):
    """`reply=None` makes a flagged message."""
    number = next(_numbers)
    if messages is None:
        messages = [{"role": "user", "content": prompt or f"Question {number}?"}]
        messages += [{"role": "assistant", "content": reply}] if reply is not None else []
    judged = fields.pop("judged_turn", len(messages) - 1)
    if "source_import" not in fields:
        fields["source_import"] = project.imports.filter(name="test.jsonl").first() or make_import(project)
    defaults = {
        "source_id": f"item-{number}",
        "identity": f"{number:032}",
        "content_hash": f"{number:032}",
        "has_reply": has_reply(messages, judged),
        "prompt_hash": prompt_hash(messages, judged),
        "side": "train",
    }
    with changing_labels(project):
        item = Item.objects.create(project=project, judged_turn=judged, **defaults | fields)
        ItemText.objects.create(item=item, messages=messages, sources=list(sources))
    return item


def make_round(project, items, overlap=2, **fields):
    version = fields.pop("version", None) or current_version(project)
    defaults = {"name": "Round", "questions": list(version.rubric.question_keys), "created_by": command_line_actor()}
    round = Round.objects.create(project=project, version=version, overlap=overlap, **defaults | fields)
    add_to_round(round, [item.pk for item in items])
    return round


def rate(round, item, reviewer, answers, *, standing=None, **fields):
    """Stores a rating without going through the queue."""
    with changing_labels(round.project):
        seat = RoundItem.objects.select_related("round").get(round=round, item=item)
        fields = {"version": round.version} | fields
        rating = Rating(project=round.project, item=item, round_item=seat, reviewer=reviewer, **fields)
        return store_rating(rating, answers, standing=standing)


def give_final(item, answers, adjudicator=None, **decision_fields):
    """Imported labels, or with an adjudicator, adjudicated ones."""
    with changing_labels(item.project):
        decision = adjudicator and Decision.objects.create(item=item, adjudicator=adjudicator, **decision_fields)
        give_labels(current_version(item.project), {item.pk: answers}, decision)
        settle(item.project, [item.pk])
    return decision
