"""A project's suite cases and the runs that answered them, copied out so that a reading thread needs no database."""

import sqlite3
from collections.abc import Collection
from typing import NamedTuple

import orjson
from django.db.models import Max, TextField
from django.db.models.fields.json import KT
from django.db.models.functions import Cast

from labeling.ledger.queries import case_key
from labeling.messages import Message
from labeling.models import Import, Item, SuiteCase
from workspace.db import raw_rows
from workspace.models import Project

EVAL_FIELD = "eval"  # in metadata: the tool's own name for the run, where the reply joined another


class Case(NamedTuple):
    key: str
    prompt: list[Message]
    conversation: str
    is_erased: bool
    left_masked: bool


class CaseBook:
    def __init__(self) -> None:
        self.keys: set[str] = set()
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.executescript(
            "CREATE TABLE cases (key PRIMARY KEY, messages, turn, has_reply, conversation, erased_at, prompt_hash);"
            "CREATE TABLE answered (model, key, PRIMARY KEY (model, key)) WITHOUT ROWID;"
        )
        self._runs: dict[tuple[str, str], str] = {}
        self._newest: dict[str, str] = {}

    def close(self) -> None:
        self._db.close()

    def load(self, project: Project, *, with_runs: bool) -> None:
        own = ("item__judged_turn", "item__has_reply", "item__conversation_id")
        text, erased_at = Cast("item__text__messages", TextField()), Cast("item__erased_at", TextField())
        rows = SuiteCase.objects.filter(project=project).values_list("key", text, *own, erased_at, "item__prompt_hash")
        self._db.executemany("INSERT OR REPLACE INTO cases VALUES (?, ?, ?, ?, ?, ?, ?)", raw_rows(rows))
        self.keys = {key for (key,) in self._db.execute("SELECT key FROM cases")}
        if self.keys and with_runs:
            self._load_runs(project)

    def case(self, key: str) -> Case:
        _, text, turn, has_reply, conversation, erased_at, prompt = self._db.execute(
            "SELECT * FROM cases WHERE key = ?", [key]
        ).fetchone()
        messages = orjson.loads(text)[: turn + (not has_reply)]
        return Case(key, messages, conversation, erased_at is not None, case_key(prompt) != key)

    def run_for(self, model: str, evaluation: str, keys: Collection[str]) -> str:
        """A log joins its model's newest run, unless that has answered some of the same cases."""
        if (model, evaluation) not in self._runs:
            asked = "SELECT 1 FROM answered WHERE model = ? AND key = ?"
            is_repeat = any(self._db.execute(asked, (model, key)).fetchone() for key in keys)
            self._runs[model, evaluation] = evaluation if is_repeat else self._newest.get(model, evaluation)
        return self._runs[model, evaluation]

    def _load_runs(self, project: Project) -> None:
        # An import that was interrupted must choose as it did before.
        imports = project.imports.filter(state__in=[Import.State.COMMITTED, Import.State.PENDING])
        results = Item.objects.filter(case_result__case__project=project, source_import__in=imports)
        runs = results.values_list("model", "run", KT(f"metadata__{EVAL_FIELD}")).annotate(last=Max("pk"))
        for model, run, evaluation, _ in runs.order_by("last"):
            self._runs[model, evaluation or run] = self._newest[model] = run
        for model, run in self._newest.items():
            rows = results.filter(model=model, run=run).values_list("model", "case_result__case__key")
            self._db.executemany("INSERT OR IGNORE INTO answered VALUES (?, ?)", raw_rows(rows))
