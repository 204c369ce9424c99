"""Stops a prompt, or a turn of it, from leaving on both sides. Masking can make two one, so both forms count."""

import sqlite3
from functools import cached_property

from django.db.models import Max

from exports.datasets.crossings import Crossings, forms_of
from exports.datasets.masking import Masker
from exports.datasets.reading import Candidate, remaining
from exports.datasets.turns import TurnIndex
from labeling.ledger.actions import JUST_TAKEN, bind_prompts, bind_turns, record_cases
from labeling.ledger.queries import exported_sides, prompts_on_side
from labeling.ledger.unseen import mark_training
from labeling.models import ExportedPrompt, ExportedTurn, Item, Side
from workspace.errors import ConflictError
from workspace.models import Project


class SideGuard:
    def __init__(self, project: Project, scratch: sqlite3.Connection, index: TurnIndex | None = None) -> None:
        """Make it inside the export's snapshot."""
        self.project = project
        self._scratch = scratch
        self._index = index or TurnIndex(Item.objects.of(project), scratch, Masker(project, enabled=False))
        self._crossings = Crossings(project, self._index)
        self._last_prompt = ExportedPrompt.objects.aggregate(last=Max("pk", default=0))["last"]
        self._last_turn = ExportedTurn.objects.aggregate(last=Max("pk", default=0))["last"]
        self._leaving: set[tuple[str, str]] = set()
        scratch.executescript(
            "CREATE TABLE leaving (side, hash);"
            "CREATE TABLE leaving_turns (hash, side, was_asked);"
            "CREATE TABLE masked (hash PRIMARY KEY, side) WITHOUT ROWID;"
            "CREATE TABLE cases (key PRIMARY KEY, item) WITHOUT ROWID;"
        )

    def screen(self, candidates: list[Candidate]) -> None:
        """Gives a reason to those that may not leave on their side."""
        hashes = {each for candidate in candidates for each in (candidate.prompt_hash, candidate.exported_hash)}
        bound = exported_sides(self.project, hashes) if self._has_ledger else {}
        training = [candidate for candidate in candidates if candidate.side == Side.TRAIN]
        heldout = prompts_on_side(self.project, hashes, Side.HELDOUT) if training and self._has_heldout else set()
        masked = {each.exported_hash for each in candidates if each.masked and each.side == "heldout"}
        trained = prompts_on_side(self.project, masked, Side.TRAIN)
        for candidate in candidates:
            side, forms = candidate.side, (candidate.prompt_hash, candidate.exported_hash)
            if bound.get(forms[0], side) != side or bound.get(forms[1], side) != side:
                candidate.reason = "exported_on_other_side"
            elif (side == "train" and not heldout.isdisjoint(forms)) or (
                forms[0] != forms[1] and (forms[1] in trained or not self._claim_masked(forms[1], side))
            ):
                candidate.reason = "prompt_on_both_sides"
        if self._has_longer_prompts:
            for side in Side.values:
                self._crossings.screen([each for each in remaining(candidates) if each.side == side], side)

    def warnings(self) -> list[str]:
        count = len(self._crossings.brief_cases_trained_on)
        words = "Greetings that an earlier suite tested, and that too many conversations share to leave out here"
        return [f"{words}: {count:,}. Export the suite again, and it will drop them."] if count else []

    def leaves(self, candidate: Candidate) -> None:
        self._leaving |= {(candidate.side, candidate.prompt_hash), (candidate.side, candidate.exported_hash)}
        for turns in forms_of(candidate) if self._has_longer_prompts and candidate.judged_turn else ():
            if len(turns) > 1:
                rows = [(turn, candidate.side, asked) for turn, asked in self._index.entries(turns)]
                self._scratch.executemany("INSERT INTO leaving_turns VALUES (?, ?, ?)", rows)
        if len(self._leaving) > 5000:
            self._spill()

    def claim_case(self, key: str, candidate: Candidate) -> bool:
        """False if this export already has the case."""
        return bool(self._scratch.execute("INSERT OR IGNORE INTO cases VALUES (?, ?)", (key, candidate.pk)).rowcount)

    def bind(self) -> None:
        """Writes the ledger. Call after the snapshot has ended, and before anyone can have the files."""
        self._spill()
        self._refuse_what_was_just_taken()
        for side in Side.values:
            rows = self._scratch.execute("SELECT hash FROM leaving WHERE side = ? GROUP BY hash ORDER BY hash", [side])
            bind_prompts(self.project, side, (row[0] for row in rows))
        bind_turns(self.project, self._scratch.execute("SELECT DISTINCT * FROM leaving_turns ORDER BY hash"))
        # Of two exports that write at the same time, at least one sees the other's entries by now.
        self._refuse_what_was_just_taken()
        if self._scratch.execute("SELECT 1 FROM leaving WHERE side = ?", [Side.TRAIN.value]).fetchone():
            mark_training(self.project)
        record_cases(self.project, self._scratch.execute("SELECT key, item FROM cases ORDER BY key"))

    def _refuse_what_was_just_taken(self) -> None:
        prompts = ExportedPrompt.objects.filter(project=self.project, pk__gt=self._last_prompt)
        turns = ExportedTurn.objects.filter(project=self.project, pk__gt=self._last_turn)
        ours = "SELECT hash FROM leaving WHERE side = ?1 UNION ALL SELECT hash FROM leaving_turns WHERE side = ?1"
        # Whole prompts against whole prompts are for `bind_prompts`.
        if not (self._has_longer_prompts or turns.exists()):
            return
        for side in Side.values:
            if self._scratch.execute(ours, [side]).fetchone():
                taken = set(prompts.exclude(side=side).values_list("prompt_hash", flat=True))
                taken |= set(turns.exclude(side=side).values_list("turn_hash", flat=True))
                if not (taken - self._index.common).isdisjoint(row[0] for row in self._scratch.execute(ours, [side])):
                    raise ConflictError(JUST_TAKEN)

    def _spill(self) -> None:
        self._scratch.executemany("INSERT INTO leaving VALUES (?, ?)", self._leaving)
        self._leaving.clear()

    def _claim_masked(self, masked_hash: str, side: str) -> bool:
        """Within one export that holds both sides, the first to have a masked prompt keeps it."""
        self._scratch.execute("INSERT OR IGNORE INTO masked VALUES (?, ?)", (masked_hash, side))
        return bool(
            self._scratch.execute("SELECT side = ? FROM masked WHERE hash = ?", (side, masked_hash)).fetchone()[0]
        )

    @cached_property
    def _has_longer_prompts(self) -> bool:
        return not self._index.is_empty or ExportedTurn.objects.filter(project=self.project).exists()

    @cached_property
    def _has_ledger(self) -> bool:
        return ExportedPrompt.objects.filter(project=self.project).exists()

    @cached_property
    def _has_heldout(self) -> bool:
        return Item.objects.filter(project=self.project, side=Side.HELDOUT).exists()
