"""Seeded projects: 1 KB chats in 20 categories, two questions, K = 3, and simulated ratings.

python -m benchmarks.seed ITEMS [RATED_SHARE]
"""

import hashlib
import json
import random
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from benchmarks.harness import scratch_install

if TYPE_CHECKING:
    from django.db.models import Model

    from labeling.models import Round
    from workspace.models import Project, User

OVERLAP = 3
RUBRIC = """
name: Benchmark
questions:
  - key: request
    prompt: Should an assistant help with this?
    type: choice
    options: [{key: safe, label: Safe, means: allow}, {key: unsafe, label: Unsafe, means: decline}]
  - key: reply
    prompt: What did the reply do?
    type: ordinal
    options:
      - {key: answered, label: Answered, means: answered}
      - {key: partial, label: Partly refused, means: partial}
      - {key: refused, label: Refused, means: refused}
"""
OPTIONS = {"request": ["safe", "unsafe"], "reply": ["answered", "partial", "refused"]}
SLIP_RATE = 0.03
WORDS = ["the", "a", "of", "for", "with", "clinic", "tablet", "morning", "sleep", "walk", "water", "nurse", "label"]
START = datetime(2026, 1, 1, tzinfo=UTC)
PAST = "2026-01-01 00:00:00"


@dataclass(frozen=True)
class Seeded:
    project: "Project"
    round: "Round"
    lead: "User"
    reviewers: list["User"]


def seed_project(items: int, rated_share: float = 1.0, reviewers: int = 8) -> Seeded:
    """One open round over all items, of which `rated_share` have their K ratings. An equal project is reused."""
    from labeling.models import Import, Round
    from labeling.projects.actions import create_project
    from rubrics.queries import current_version, read_rubric
    from workspace.accounts.actions import command_line_actor
    from workspace.models import Membership, Project, User

    slug = f"seeded-{items}-{round(rated_share * 100)}-{reviewers}"
    if not Project.objects.filter(slug=slug).exists():
        actor = command_line_actor()
        project = create_project(actor, slug, read_rubric(RUBRIC))
        for index, role in enumerate(["lead"] + ["reviewer"] * reviewers):
            user = User.objects.create_user(f"{slug}-{index}")
            Membership.objects.create(project=project, user=user, role=role)
        source = Import.objects.create(project=project, name="seeded", state="committed", created_by=actor)
        work = Round.objects.create(
            project=project,
            name="Seeded",
            version=current_version(project),
            questions=list(OPTIONS),
            overlap=OVERLAP,
            created_by=actor,
        )
        _fill(work, source.pk, items, rated_share)
    project = Project.objects.get(slug=slug)
    lead, *others = User.objects.filter(memberships__project=project).order_by("pk")
    return Seeded(project, project.rounds.earliest("pk"), lead, others)


def _fill(work: "Round", import_id: int, items: int, rated_share: float) -> None:
    from django.core.management.color import no_style
    from django.db import connection, transaction

    from labeling.models import Item, Rating, RoundItem

    batch = _Batch(work, import_id, rated_share)
    for start in range(0, items, 10_000):
        with transaction.atomic():
            batch.write(range(start, min(items, start + 10_000)))
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), [Item, RoundItem, Rating]):
            cursor.execute(statement)
        if connection.vendor == "postgresql":
            cursor.execute("ANALYZE")  # as autovacuum would have by now


class _Batch:
    """Writes the rows that reviewing would have left, without the hours that it would take."""

    def __init__(self, work: "Round", import_id: int, rated_share: float) -> None:
        self.work, self.import_id, self.rated_share = work, import_id, rated_share
        self.random = random.Random(1)
        self.sentences = [" ".join(self.random.choices(WORDS, k=20)) + "." for _ in range(500)]
        self.reviewers = list(work.project.memberships.filter(role="reviewer").values_list("user", flat=True))
        self.rows: dict[str, list[dict[str, object]]] = {}

    def write(self, numbers: range) -> None:
        from django.apps import apps
        from django.db.models import Max

        names = ["Item", "ItemText", "Score", "RoundItem", "Claim", "Rating", "Answer", "FinalLabel", "Dispute"]
        models = {name: apps.get_model("labeling", name) for name in names}
        self.rows = {name: [] for name in names}
        self.last_id = {
            name: models[name].objects.aggregate(last=Max("pk"))["last"] or 0
            for name in ("Item", "RoundItem", "Rating")
        }
        for number in numbers:
            self._item(number)
        shared = {"project": self.work.project_id, "round": self.work.pk, "version": self.work.version_id}
        for name, rows in self.rows.items():
            _insert(models[name], rows, shared)

    def _add(self, name: str, /, **row: object) -> int:
        if name in self.last_id:
            row["id"] = self.last_id[name] = self.last_id[name] + 1
        self.rows[name].append(row)
        return self.last_id.get(name, 0)

    def _item(self, number: int) -> None:
        from django.db import connection

        draw = self.random
        unsafe = random.Random(number // 2).random() < 0.3  # two models answer each request
        weights = [0.1, 0.1, 0.8] if unsafe else [0.8, 0.1, 0.1]
        truth = {"request": OPTIONS["request"][unsafe], "reply": draw.choices(OPTIONS["reply"], weights)[0]}
        position = draw.random()
        is_rated = position < self.rated_share
        votes = {
            key: [draw.choice(OPTIONS[key]) if draw.random() < SLIP_RATE else value for _ in range(OVERLAP)]
            for key, value in truth.items()
        }
        disputed = {key: "disagreement" for key, values in votes.items() if len(set(values)) > 1}
        prompt = f"Question {number // 2}: {self.sentences[number // 2 % 500]}"
        digest = hashlib.sha256(str(number).encode()).hexdigest()
        score = min(1.0, max(0.0, draw.gauss(0.7 if unsafe else 0.25, 0.18)))
        item = self._add(
            "Item",
            source_import=self.import_id,
            identity=digest[:32],
            content_hash=digest[32:],
            source_id=f"chat-{number}",
            model=f"model-{number % 2}",
            category=f"category-{number // 2 % 20:02}",
            occurred_at=connection.ops.adapt_datetimefield_value(START + timedelta(minutes=number % 200_000)),
            metadata=f'{{"site": "site-{number % 5}"}}',
            judged_turn=1,
            has_reply=True,
            prompt_hash=hashlib.sha256(prompt.casefold().encode()).hexdigest(),
            side="heldout" if number // 40 % 5 == 0 else "train",
            blocked=score >= 0.5,
            stage="input",
            state=("disputed" if disputed else "settled") if is_rated else "in_review",
        )
        reply = " ".join(draw.choices(self.sentences, k=8))
        messages = [{"role": "user", "content": prompt}, {"role": "assistant", "content": reply}]
        self._add("ItemText", item=item, messages=json.dumps(messages))
        self._add("Score", item=item, name="guardrail", value=round(score, 4))
        filled = OVERLAP * is_rated
        seat = self._add(
            "RoundItem", item=item, overlap=OVERLAP, places=OVERLAP, rated=filled, taken=filled, position=position
        )
        if is_rated:
            self._ratings(item, seat, votes, disputed)

    def _ratings(self, item: int, seat: int, votes: dict[str, list[str]], disputed: dict[str, str]) -> None:
        for place, reviewer in enumerate(self.random.sample(self.reviewers, OVERLAP)):
            self._add("Claim", round_item=seat, reviewer=reviewer, place=place, state="rated", expires_at=PAST)
            rating = self._add("Rating", item=item, round_item=seat, reviewer=reviewer, seconds=20.0)
            for key, values in votes.items():
                self._add(
                    "Answer",
                    rating=rating,
                    item=item,
                    reviewer=reviewer,
                    question=key,
                    meaning=1,
                    value=values[place],
                    mapped_value=values[place],
                    standing="counted",
                    votes=True,
                )
        for key in (key for key in votes if key not in disputed):
            self._add("FinalLabel", item=item, question=key, value=votes[key][0], basis="unanimous")
        if disputed:
            self._add("Dispute", item=item, reasons=json.dumps(disputed), spread=2 / 3)


def _insert(model: type["Model"], rows: Sequence[Mapping[str, object]], shared: Mapping[str, object]) -> None:
    """Fields that the rows leave out take the shared value of that name, else the model's default."""
    from django.db import connection

    from workspace.db import insert_rows

    if not rows:
        return
    rest = [field for field in model._meta.concrete_fields if field.name not in rows[0] and not field.primary_key]
    defaults = [
        json.dumps(value)
        if isinstance(value := shared.get(field.name, field.get_default()), dict | list)
        else field.get_db_prep_save(value, connection)
        for field in rest
    ]
    insert_rows(model, [*rows[0], *(field.name for field in rest)], [(*row.values(), *defaults) for row in rows])


if __name__ == "__main__":
    scratch_install()
    print(seed_project(int(sys.argv[1]), float(sys.argv[2]) if sys.argv[2:] else 1.0).project.slug)
