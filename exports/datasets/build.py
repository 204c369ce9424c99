"""Writes one export into a local folder, from one snapshot."""

import json
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from sqlite3 import Connection

from django.db.models import QuerySet
from django.utils import timezone

from exports.datasets.catalogue import Format
from exports.datasets.cautions import cautions
from exports.datasets.earlier import bind_earlier_exports
from exports.datasets.masking import Masker
from exports.datasets.options import Options
from exports.datasets.reading import Candidate, read_candidates
from exports.datasets.reliability import Reliabilities
from exports.datasets.reviewers import labellers
from exports.datasets.selection import Context
from exports.datasets.sides import SideGuard
from exports.datasets.tally import Tally
from exports.datasets.turns import TurnIndex
from exports.formats.card import dataset_card
from exports.formats.folder import Folder
from exports.formats.manifest import MANIFEST, Manifest
from labeling.models import Item
from rubrics.queries import current_version
from workspace.db import among, read_snapshot
from workspace.jobs.owed import refuse_while_owed
from workspace.models import Project

Report = Callable[[int, int | None, str | None], None]
PREVIEW_EVIDENCE = 10_000


@dataclass(frozen=True)
class Order:
    project: Project
    format: Format
    options: Options
    reliability: Reliabilities
    export_id: int | None = None
    only: list[int] | None = None  # the items that a preview reads


def build(order: Order, root: Path, scratch: Connection, report: Report) -> tuple[Manifest, SideGuard]:
    """Binds none of its own rows. The guard holds what the ledger must learn before the files leave."""
    if order.format.selection.binds_sides:
        bind_earlier_exports(order.project)
    project, options, folder = order.project, order.options, Folder(root)
    with read_snapshot(), closing(folder):
        refuse_while_owed(order.project)
        version = current_version(project)
        masker = Masker(project, enabled=bool(options.mask))
        rubric = masker.rubric(version.rubric)
        used = [question.key for question in order.format.selection.questions(rubric)]
        unreliable = order.reliability.to_revise(used) if order.format.selection.holds_back else []
        held_back = [] if options.include_unreliable else unreliable
        tally = Tally(folder, rubric)
        items = Item.objects.of(project) if order.only is None else Item.objects.filter(pk__in=among(order.only))
        evidence = _evidence(project, items) if order.only is not None else items
        sided = evidence if order.format.selection.binds_sides else evidence.none()
        guard = SideGuard(project, scratch, TurnIndex(sided, scratch, masker))
        context = Context(
            project, items, rubric, options, frozenset(held_back), masker, guard, tally, scratch, evidence
        )
        writer = order.format.writer(folder, context)
        selection = order.format.selection(context, writer)
        batches = _batches(order, items, rubric.question_keys, report)
        with closing(writer), closing(batches):
            selection.write(chain.from_iterable(map(selection.prepare, batches)))
        included = [category for category in unreliable if category in tally.categories]
        agreement = order.reliability.cells(used)
        manifest: Manifest = {
            "manifest_version": 1,
            "export": order.export_id,
            "project": project.slug,
            "format": order.format.key,
            "created_at": timezone.now().isoformat(timespec="seconds"),
            "rubric_version": version.number or 0,
            "options": options.model_dump(mode="json"),
            "rows": tally.rows,
            "items": tally.exported_items + tally.left_out.total(),
            "exported_items": tally.exported_items,
            "left_out": dict(sorted(tally.left_out.items())),
            "files": {},
            "classes": dict(sorted(tally.classes.items())),
            "categories": dict(sorted(tally.categories.items())),
            "label_bases": dict(sorted(tally.bases.items())),
            "labellers": labellers(project) if order.only is None else [],
            "agreement": agreement,
            "held_back": held_back,
            "included_unreliable": included,
            "masked_items": tally.masked_items,
            "warnings": [],
        }
        manifest["warnings"] = [*cautions(project, order.format, manifest), *selection.warnings(), *writer.warnings()]
        manifest["warnings"] += [*selection.clearance.warnings(), *folder.warnings()]
        title = f"{project.name}: {order.format.title}"
        card = dataset_card(manifest, writer.card_header(), title, order.format.about, writer.usage, rubric)
        folder.text("README.md", card)
    manifest["files"] = folder.entries()
    (root / MANIFEST).write_text(manifest_text(manifest), encoding="utf-8")
    return manifest, context.guard


def manifest_text(manifest: Manifest) -> str:
    return json.dumps(manifest, ensure_ascii=False, indent=2, allow_nan=False) + "\n"


def _evidence(project: Project, previewed: QuerySet[Item]) -> QuerySet[Item]:
    """A preview answers a request, so in a large project it weighs the first items and its own items' copies."""
    items = Item.objects.of(project)
    beyond = items.order_by("pk").values_list("pk", flat=True)[PREVIEW_EVIDENCE:].first()
    if beyond is None:
        return items
    copies = items.filter(prompt_hash__in=previewed.values("prompt_hash")).values_list("pk", flat=True)
    first = items.filter(pk__lt=beyond).values_list("pk", flat=True)
    return Item.objects.filter(
        pk__in=among({*first, *copies[:PREVIEW_EVIDENCE], *previewed.values_list("pk", flat=True)})
    )


def _batches(
    order: Order, items: QuerySet[Item], questions: tuple[str, ...], report: Report
) -> Generator[list[Candidate], None, None]:
    done, total = 0, items.count()
    by_prompt = order.format.selection.by_prompt
    for batch in read_candidates(items, order.options.item_filter(), questions, by_prompt=by_prompt):
        report(done, total, "Writing rows")
        yield batch
        done += len(batch)
    report(done, total, "Finishing the files")
