"""The steps of an import: write the items and their labels unseen, then show them all with one commit."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
from itertools import groupby, islice
from pathlib import Path

from django.db.models import F
from django.utils import timezone

from labeling.formats.logs import doubleread
from labeling.formats.reading import Reading
from labeling.helpers.clock import changing_labels
from labeling.intake.counts import LABEL_COUNTS, NOTHING_ADDED
from labeling.intake.earlier_ids import EarlierIds
from labeling.intake.earlier_version import twice_warning
from labeling.intake.files import errors_in
from labeling.intake.holdings import hold
from labeling.intake.labels import LabelWriter
from labeling.intake.metadata import other_metadata
from labeling.intake.origins import remember_file
from labeling.intake.read_ahead import ReadAhead, in_short_turns
from labeling.intake.rows import NewItem, insert_items, known_items
from labeling.intake.staging import Addition, ItemAdditions, Staging
from labeling.intake.turns import delete_items, paced, take_turn, tuned_for_hidden_rows, writing
from labeling.intake.uploads import delete_files, store_file
from labeling.ledger.linking import link_suite_results
from labeling.ledger.replies import SuiteReplies
from labeling.models import Answer, FinalLabel, Holding, Import, Item, ItemText, ModelLabel, Rating, Score
from labeling.rounds.standing import take_in_new_items
from rubrics.models import RubricVersion
from rubrics.queries import current_version
from workspace.audit.actions import audit
from workspace.db import GrowingTables, batched
from workspace.errors import InputError
from workspace.jobs.progress import JobStoppedError, Progress
from workspace.projects.queries import demo_warning

LABEL_BATCH = 100
# Items with many ratings end a batch early, which keeps its transaction short.
BATCH_ANSWERS = 5_000
# Visible items cannot be labelled unseen, so that is part of the commit. Reviewers wait for it, hence the bound.
BATCHES_IN_THE_COMMIT = 20


class FileImport:
    """One file on its way in. With an unsaved `Import`, it can only be read and counted."""

    def __init__(self, source_import: Import, path: Path, progress: Progress, cleanup: ExitStack) -> None:
        self.record = source_import
        self.project = source_import.project
        self.version: RubricVersion = current_version(self.project)
        self.progress = progress
        self._path = path
        self._linked = 0
        self._label_tables = GrowingTables(Rating, Answer, FinalLabel, ModelLabel, Score)
        with errors_in(source_import.name):
            reading = Reading(path, source_import.mapping, self.version.rubric)
        self.staging = cleanup.enter_context(Staging(self.project, source_import.name, reading))
        self._earlier_ids = EarlierIds(self.project, path, source_import.mapping, self.version.rubric)
        cleanup.callback(self._earlier_ids.close)
        self._suite_replies = SuiteReplies(self.project, reading)
        cleanup.callback(self._suite_replies.close)
        self.counts = self.staging.counts
        self.labels = LabelWriter(
            source_import, self.version, self.counts, is_own_export=reading.format is doubleread.FORMAT
        )

    def count(self, earlier: Sequence["FileImport"] = ()) -> None:
        """Works out what `store` would do, once the `earlier` files were stored."""
        visible = set(self.project.imports.filter(state=Import.State.COMMITTED).values_list("pk", flat=True))
        with errors_in(self.record.name, self.staging.problems.unit):
            for batch in self._batches():
                self._report("Checking")
                identities = {item.identity for item in batch}
                held = {key: seen[0] for each in earlier for key, seen in each.staging.seen(identities).items()}
                known = known_items(self.project, identities)
                held |= {key: each.content_hash for key, each in known.items() if each.import_id in visible}
                self.staging.sort_out(batch, held, other_metadata(batch, known))
        self._refuse_bad_records(earlier)
        for of_items in self._additions():
            for additions in self._by_import(of_items).values():
                self.labels.count(additions)
        self._describe()

    def store(self) -> None:
        """Safe to run again after a kill, before the commit or after it."""
        record = self.record
        if record.state == Import.State.COMMITTED:
            with errors_in(record.name):
                for batch in self._batches():
                    self._match(batch)
            self.staging.check_records_without_text([])
            for name in LABEL_COUNTS:
                setattr(self.counts, name, record.counts[name])
            for_earlier_items = self._additions()
        else:
            take_turn(record, lambda: self.progress(0, None, "Waiting for another import"))
            with tuned_for_hidden_rows():
                self._write_items()
                remember_file(record, self._path, self.staging.reading)
                self._refuse_bad_records([])
                self._count_repeats()
                for_earlier_items = self._label_new_items()
            self._linked = link_suite_results(record)
            self._commit(_first_of(for_earlier_items))
        for additions in for_earlier_items:
            with paced(self.project):
                self._add_to_earlier_items(additions)
            self._label_tables.grew_by(len(additions))
            # The import is visible by now, so it is too late to cancel.
            with suppress(JobStoppedError):
                self.progress(0, None, "Adding to earlier items")
        take_in_new_items(self.project, record.items.all())
        record.finished_at = timezone.now()
        self._describe()
        record.save(update_fields=["finished_at"])
        delete_files(record, "upload")

    def _batches(self) -> Iterator[list[NewItem]]:
        self._earlier_ids.look_up(lambda: self.progress(0, None, "Comparing with an earlier import"), self.record.name)
        return self.staging.batches(self._earlier_ids.new_item, in_short_turns(self._suite_replies.records()))

    def _write_items(self) -> None:
        # After a bad record the rest is only read, to list every problem.
        ahead = ReadAhead([] if self._is_refused else batch for batch in self._batches())
        item_tables = GrowingTables(Item, ItemText, Score)
        with errors_in(self.record.name, self.staging.problems.unit), ahead.running():
            while not ahead.is_finished:
                self._report("Reading")
                if batch := ahead.take():
                    added = 0
                    with writing(self.record) as time_is_up:
                        while batch:
                            added += len(insert_items(self.record, self._match(batch)))
                            batch = [] if time_is_up() else ahead.take_ready(4)
                    item_tables.grew_by(added)

    def _match(self, batch: list[NewItem]) -> list[NewItem]:
        known = known_items(self.project, [item.identity for item in batch])
        known = {key: each for key, each in known.items() if each.import_id != self.record.pk}
        held = {key: each.content_hash for key, each in known.items()}
        same = [item for item in batch if held.get(item.identity) == item.content_hash]
        hold(self.record, Holding.Kind.ITEM, (known[item.identity].pk for item in same))
        return self.staging.sort_out(batch, held, other_metadata(same, known))

    @property
    def _is_refused(self) -> bool:
        return self.counts.rejected > 0 and not self.record.skip_bad

    def _refuse_bad_records(self, earlier: Sequence["FileImport"]) -> None:
        with errors_in(self.record.name):
            self.staging.check_records_without_text([each.staging for each in earlier])
        if self._is_refused:
            self.counts.added = self.counts.scores = 0
            self._describe()
            raise InputError(self.staging.problems.refusal(self.counts.rejected))

    def _count_repeats(self) -> None:
        for more, group in groupby(self.staging.repeats(), key=lambda row: row[0]):
            for batch in batched((identity for _, identity in group), 500):
                own = [k.pk for k in known_items(self.project, batch).values() if k.import_id == self.record.pk]
                with writing(self.record):
                    Item.objects.filter(pk__in=own).update(occurrences=F("occurrences") + min(more, 10**9))

    def _label_new_items(self) -> Iterator[Sequence[ItemAdditions]]:
        """Returns the batches that are left, which belong to items that people can already see."""
        done = 0
        for batch in _in_batches(self.staging.additions(), 8 * LABEL_BATCH):
            self.progress(done, self.staging.addition_count, "Storing ratings and labels")
            if own := self._by_import(batch).get(self.record.pk):
                with writing(self.record):
                    self.labels.write(own, are_new=True)
                self._label_tables.grew_by(len(own))
                done += sum(map(len, own.values()))
        if done == self.staging.addition_count:
            return iter(())
        return _in_batches(self._of_earlier_items(), LABEL_BATCH)

    def _of_earlier_items(self) -> Iterator[ItemAdditions]:
        for batch in self._additions():
            known = known_items(self.project, [each.identity for each in batch])
            own = {identity for identity, item in known.items() if item.import_id == self.record.pk}
            yield from (each for each in batch if each.identity not in own)

    def _add_to_earlier_items(self, batch: Sequence[ItemAdditions]) -> None:
        """Call inside `changing_labels`."""
        record, by_import = self.record, self._by_import(batch)
        earlier = self.project.imports.filter(pk__in=by_import, state=Import.State.COMMITTED).exclude(pk=record.pk)
        for import_id in earlier.order_by("pk").values_list("pk", flat=True):
            before = replace(self.counts), self.labels.metadata.items
            self.labels.write(by_import[import_id])
            if self.staging.item_count:  # a file with no text at all cannot stand in for the one that brought them
                hold(record, Holding.Kind.ITEM, by_import[import_id])
            if (self.counts, self.labels.metadata.items) != before:
                record.added_to, record.counts = sorted({*record.added_to, import_id}), asdict(self.counts)
                record.save(update_fields=["added_to", "counts"])

    def _report(self, verb: str) -> None:
        fraction = self.staging.reading.container.fraction_read
        self.progress(int(1000 * fraction), 1000, f"{verb} {self.record.name}")

    def _commit(self, for_earlier_items: Iterable[Sequence[ItemAdditions]]) -> None:
        record = self.record
        self.progress(self.progress.done, self.progress.total)
        with writing(record):
            if current_version(self.project) != self.version and (self.staging.addition_count or self._linked):
                raise InputError("A new rubric version was published while the file was being read. Import it again.")
            self.labels.refuse_if_rules_changed()
            if Import.objects.filter(pk=record.pk, job__cancel_requested=True).exists():
                raise JobStoppedError
            for batch in for_earlier_items:
                self._add_to_earlier_items(batch)
            record.state, record.population = Import.State.COMMITTED, self.staging.population
            record.counts = asdict(self.counts)
            record.save(update_fields=["state", "population", "counts"])
            audit(record.created_by, "import.committed", self.project, record, added=self.counts.added)

    def _additions(self) -> Iterator[Sequence[ItemAdditions]]:
        return _in_batches(self.staging.additions(), LABEL_BATCH)

    def _by_import(self, batch: Sequence[ItemAdditions]) -> dict[int | None, dict[int, list[Addition]]]:
        """By import, then by item, without conflicting records. What is not stored has None and a negative key."""
        known = known_items(self.project, [each.identity for each in batch])
        found: dict[int | None, dict[int, list[Addition]]] = defaultdict(dict)
        for position, each in enumerate(batch):
            if (item := known.get(each.identity)) and each.content_hash in ("", item.content_hash):
                found[item.import_id][item.pk] = each.additions
            elif item is None and each.content_hash:
                found[None][-1 - position] = each.additions
        return found

    def _describe(self) -> None:
        record, problems, counts = self.record, self.staging.problems, self.counts
        record.format, record.population = self.staging.reading.label[:64], self.staging.population
        record.counts, record.problems = asdict(counts), problems.shown
        record.notes = [*self.staging.reading.notes, *self._suite_replies.notes]
        warnings = [*self.staging.reading.warnings, *self.labels.warnings]
        differs = counts.conflicts or (counts.added and not self._earlier_ids.was_used)
        if differs and (twice := twice_warning(self._earlier_ids.suspects, counts.read)):
            warnings.insert(0, twice)
            record.notes.insert(0, twice)
        record.account = self.staging.reading.summary | {"warnings": warnings}
        if warning := demo_warning(record.project):
            record.notes.insert(0, warning)
        if self._earlier_ids.was_used and (earlier := self._earlier_ids.source_import):
            record.notes.append(
                f"Rows of this file came in before, as {earlier.name}, with other uses for their columns. Those items "
                "keep the id, time and category that they got then."
            )
        if self._linked:
            record.notes.append(f"Replies to a suite, which took over its labels: {self._linked:,}.")
        record.notes += [*self.labels.metadata.notes, *self.labels.warnings]
        if counts.added and len(mixed := self.staging.reading.populations) > 1:
            record.notes.append(
                f"This export mixes populations ({', '.join(sorted(mixed))}), and an import has one, so reports will "
                "pool them. To keep them apart, split the file by its `population` and import each part."
            )
        added = [self.labels.metadata.items, *(getattr(counts, name) for name in ("added", *LABEL_COUNTS))]
        if counts.duplicates and not any(added):
            record.notes.append(NOTHING_ADDED)
        if record.pk:
            if problems.shown:
                problems.file.flush()
                record.rejects = record.rejects or store_file(self.project, problems.file, ".rejects.jsonl")
            record.save(update_fields=["format", "population", "counts", "problems", "notes", "account", "rejects"])


def _in_batches(additions: Iterable[ItemAdditions], most_items: int) -> Iterator[Sequence[ItemAdditions]]:
    batch, answers = [], 0
    for each in additions:
        batch.append(each)
        answers += each.answer_count
        if len(batch) >= most_items or answers >= BATCH_ANSWERS:
            yield batch
            batch, answers = [], 0
    if batch:
        yield batch


def _first_of(batches: Iterator[Sequence[ItemAdditions]]) -> Iterator[Sequence[ItemAdditions]]:
    """Those that fit in the commit. The others stay in `batches`."""
    answers = 0
    for batch in islice(batches, BATCHES_IN_THE_COMMIT):
        yield batch
        if (answers := answers + sum(each.answer_count for each in batch)) >= 2 * BATCH_ANSWERS:
            return


def abandon(source_import: Import) -> None:
    """Clears up after an import that failed or was cancelled before its commit."""
    with changing_labels(source_import.project):
        pending = Import.objects.filter(pk=source_import.pk, state=Import.State.PENDING)
        if not pending.update(state=Import.State.FAILED, writer=""):
            return
    delete_hidden_items(source_import)


def delete_hidden_items(source_import: Import) -> None:
    delete_items(source_import.pk, lambda: paced(source_import.project))
