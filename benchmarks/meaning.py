"""Speed and memory of comparing by meaning: python -m benchmarks.meaning [--items 1000000] [--shared FOLDER]

The vectors are synthetic: topics with noise. With `--shared`, ConvAbuse's messages also time the real model.
"""

import argparse
import re
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import COMMAND, free_port, scratch_install, wait_for
from benchmarks.picks import RUBRIC, convabuse

TOPICS, DIMENSIONS, LABELS, BATCH = 2000, 384, 1000, 20_480


def timed(name: str, work: Callable[[], Any]) -> Any:
    started = time.perf_counter(), time.process_time()
    result = work()
    print(f"{name}: {time.process_time() - started[1]:.2f} CPU s, {time.perf_counter() - started[0]:.2f} s", flush=True)
    return result


def embedding_speed(shared: Path) -> None:
    from django.conf import settings

    from labeling.similarity.encoder import encoder_for

    texts = list(dict.fromkeys(case.messages[0]["content"] for case in convabuse(shared / "data")))
    encoder, started = encoder_for(settings.EMBEDDING_MODEL), time.process_time()
    for start in range(0, len(texts), 512):
        encoder.encode(texts[start : start + 512])
    print(
        f"{len(texts):,} distinct messages: {len(texts) / (time.process_time() - started):.0f} a CPU second", flush=True
    )


def seed(size: int) -> Any:
    from django.conf import settings
    from django.db import connection, transaction

    from labeling.helpers.clock import changing_labels
    from labeling.models import Import, Item, ItemText, Learner
    from labeling.projects.actions import create_project
    from labeling.settlement.actions import give_labels
    from labeling.similarity.queries import stock
    from labeling.similarity.store import save_embeddings
    from labeling.similarity.vectors import pack
    from rubrics.queries import current_version
    from rubrics.schema import parse_rubric
    from workspace.accounts.actions import command_line_actor
    from workspace.models import Project

    if project := Project.objects.filter(slug="meaning").first():
        return project
    actor, chance = command_line_actor(), np.random.default_rng(0)
    project = create_project(actor, "meaning", parse_rubric(RUBRIC))
    source = Import.objects.create(project=project, name="synthetic", state="committed", created_by=actor)
    first = Item.objects.create(project=project, source_import=source, judged_turn=0, has_reply=False, side="train")
    columns = [str(field.column) for field in Item._meta.concrete_fields if not field.primary_key]
    copied = ["CAST(n AS TEXT)" if name in {"identity", "source_id", "prompt_hash"} else name for name in columns]
    numbers = f"WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {size - 1})"
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(
            f"{numbers} INSERT INTO labeling_item ({', '.join(columns)}) "
            f"SELECT {', '.join(copied)} FROM numbers, labeling_item WHERE id = {first.pk}"
        )
        text = """'[{"role": "user", "content": "A message."}]', '[]'"""
        cursor.execute(
            f"INSERT INTO {ItemText._meta.db_table} (item_id, messages, sources) SELECT id, {text} FROM labeling_item"
        )
    centres = chance.standard_normal((TOPICS, DIMENSIONS), np.float32)
    for start in range(first.pk, first.pk + size, BATCH):
        ids = np.arange(start, min(start + BATCH, first.pk + size))
        vectors = centres[ids % TOPICS] + chance.standard_normal((len(ids), DIMENSIONS), np.float32)
        with changing_labels(project):
            save_embeddings(
                project, [(pk, packed, b"") for pk, packed in zip(ids.tolist(), pack(vectors), strict=True)]
            )
    labels = {first.pk + n: {"verdict": "decline" if n % 5 == 0 else "allow"} for n in range(LABELS)}
    with changing_labels(project):
        give_labels(current_version(project), labels)
        Item.objects.filter(pk__lt=first.pk + LABELS).update(state="settled")
    Learner.objects.create(
        project=project, model=settings.EMBEDDING_MODEL, turned_on_by=actor, embedded_stock=stock(project)
    )
    return project


def web_process(project: Any, number: int) -> None:
    """Linux only: it reads the server's peak memory from /proc."""
    import subprocess

    from workspace.accounts.actions import create_token
    from workspace.models import User

    user = User.objects.get_or_create(username="benchmark", defaults={"is_superuser": True})[0]
    headers, port = (
        {"Authorization": f"Bearer {create_token(user, user, project, 'benchmark', 'full')[1]}"},
        free_port(),
    )
    with subprocess.Popen([*COMMAND, "serve", "--port", str(port), "--no-worker"], stdout=subprocess.DEVNULL) as server:
        try:
            wait_for(f"http://127.0.0.1:{port}/healthz", 300)
            for query in (f"like={number}", "text=a+phrase") * 2:
                address = f"http://127.0.0.1:{port}/api/v1/projects/meaning/items/similar/?{query}"
                started = time.perf_counter()
                with urllib.request.urlopen(urllib.request.Request(address, headers=headers), timeout=120):
                    print(f"GET similar/?{query}: {time.perf_counter() - started:.2f} s", flush=True)
            peak = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{server.pid}/status").read_text())
            print(f"Peak memory of the web process: {int(peak[0]) / 1024:.0f} MB", flush=True)
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=1_000_000)
    parser.add_argument("--shared", type=Path)
    options = parser.parse_args()
    scratch_install()
    from labeling.finding.searching import similar_items
    from labeling.models import Item
    from labeling.rounds.actions import open_round
    from labeling.rounds.plan import RoundPlan
    from workspace.accounts.actions import command_line_actor

    if options.shared:
        embedding_speed(options.shared)
    project, actor = timed(f"Seeding {options.items:,} items", lambda: seed(options.items)), command_line_actor()
    item = Item.objects.of(project).latest("pk")
    found = timed("Search", lambda: similar_items(actor, project, {}, like=item))
    print(f"  {sum(match.number % TOPICS == item.pk % TOPICS for match in found)} of {len(found)} share its topic")
    timed("Search among the settled", lambda: similar_items(actor, project, {"state": ["settled"]}, like=item))
    timed(
        "Search in the newest 2%",
        lambda: similar_items(actor, project, {"after": [str(item.pk * 49 // 50)]}, like=item),
    )
    timed(
        "Pick", lambda: open_round(actor, project, RoundPlan(overlap=1, pick="borderline", sample_size=400), wait=True)
    )
    web_process(project, item.pk)


if __name__ == "__main__":
    main()
