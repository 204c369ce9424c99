"""Flags and appeals that a running product sends as they happen."""

import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from django.utils import timezone

from labeling.formats.reading import Reading
from labeling.formats.records import Fields, Problem, Record
from labeling.helpers.clock import changing_labels
from labeling.intake.files import errors_in
from labeling.intake.holdings import hold
from labeling.intake.problems import IN_A_MESSAGE
from labeling.intake.rows import NewItem, identity_of, insert_items, known_items, new_item
from labeling.models import Appeal, FinalLabel, Holding, Import, Item
from labeling.models.items import LIVE_FORMAT
from labeling.rounds.appeals import appealed_question, take_in_appeal, unheard_because, verdict_on, waits_for_resume
from labeling.rounds.standing import take_in_new_items
from rubrics.queries import current_version
from workspace.access import Permission, require
from workspace.audit.actions import audit
from workspace.errors import ConflictError, InputError
from workspace.models import Project, User
from workspace.text import storable

MOST_FLAGS = 1000
MOST_BYTES = 20_000_000
_NAMES = {"flagged": "Live flags", "all": "Live traffic"}


class Receipt(NamedTuple):
    id: str
    model: str
    run: str
    status: str  # added, duplicate or conflict


def add_flags(
    actor: User, project: Project, body: bytes, mapping: Fields | None = None, population: str = "flagged"
) -> list[Receipt]:
    """Stores all of the body's records, or none if one is bad. Sending them again changes nothing."""
    require(actor, Permission.MANAGE, project)
    if population not in _NAMES:
        raise InputError(f"The population of live items is {' or '.join(_NAMES)}.")
    records = _read(project, body, mapping)
    for record in records:
        if population == "flagged" and record.blocked is None:
            record.blocked = True
    items = [new_item(record, project) for record in records]
    with changing_labels(project):
        statuses, new = _sort_out(project, items)
        if "duplicate" in statuses:
            again = [item.identity for item, status in zip(items, statuses, strict=True) if status == "duplicate"]
            from_files = Item.objects.filter(project=project, identity__in=again).exclude(
                source_import__format=LIVE_FORMAT
            )
            if ids := list(from_files.values_list("pk", flat=True)):
                hold(_stream(actor, project, population), Holding.Kind.ITEM, ids)
        if new:
            stream = _stream(actor, project, population)
            added = insert_items(stream, new)
            stream.counts = dict(Counter(stream.counts) + Counter(read=len(new), added=len(new)))
            stream.save(update_fields=["counts"])
            audit(actor, "flags.added", project, stream, added=len(new))
            take_in_new_items(project, Item.objects.filter(pk__in=added))
    return [Receipt(i.source_id, r.model, r.run, status) for i, r, status in zip(items, records, statuses, strict=True)]


def file_appeal(
    actor: User, project: Project, source_id: str, message: str = "", *, model: str = "", run: str = ""
) -> tuple[Appeal, bool]:
    """Puts the item at the front of the queue. Returns the appeal, and whether it is new."""
    require(actor, Permission.MANAGE, project)
    with changing_labels(project):
        item = Item.objects.of(project).filter(identity=identity_of(run, source_id, model)).first()
        if item is None:
            raise InputError(
                f"No item has the id {source_id!r} with this model and run. Send its text with the appeal."
            )
        appeal, is_new = Appeal.objects.get_or_create(item=item, defaults={"message": storable(message)})
        if is_new:
            audit(actor, "appeal.filed", project, appeal)
            take_in_appeal(actor, item)
    return appeal, is_new


def appeal_outcome(appeal: Appeal) -> Fields:
    """All that the sender learns: whether the message should have been allowed, or why nobody will say."""
    item = appeal.item
    question = appealed_question(item)
    labels = FinalLabel.objects.current().filter(item=item)
    label = verdict_on(item)
    means = question.option(label.value).means if question and label and label.value in question.option_keys else None
    decided = label or (labels.order_by("-pk").first() if item.state == Item.State.SETTLED else None)
    reason, ended_at = (None if decided else unheard_because(item)) or (None, None)
    is_paused = not (decided or reason) and waits_for_resume(item)
    return {
        "appeal": appeal.pk,
        "id": item.source_id,
        "status": "decided" if decided or reason else "pending",
        "decision": {"allow": "allow", "decline": "block"}.get(means or ""),
        "reason": "round_paused" if is_paused else reason,
        "filed_at": appeal.created_at,
        "decided_at": decided.created_at if decided else ended_at and max(ended_at, appeal.created_at),
    }


def _read(project: Project, body: bytes, mapping: Fields | None) -> list[Record]:
    if len(body) > MOST_BYTES:
        raise InputError(
            f"The request is larger than {MOST_BYTES // 1_000_000} MB. Send it in parts, or import a file."
        )
    if body.lstrip()[:1] not in (b"{", b"["):
        raise InputError("Send a JSON object, a list of them, or JSON Lines.")
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "body")).write_bytes(body)
        with errors_in("The request"):
            reading = Reading(path, mapping, current_version(project).rubric)
        reading.most_rows, unit = MOST_FLAGS + 1, reading.container.unit
        with errors_in("The request", unit):
            found = list(reading)
    if len(found) > MOST_FLAGS:
        raise InputError(f"Send up to {MOST_FLAGS:,} items at a time.")
    problems = [f"{unit.title()} {each.line}: {cause}." for each in found if (cause := _fault(each))]
    if problems:
        raise InputError(storable(" ".join([*problems[:IN_A_MESSAGE], "Nothing was stored."])))
    return [each for each in found if isinstance(each, Record)]


def _fault(found: Record | Problem) -> str:
    if isinstance(found, Problem):
        return found.cause
    if found.ratings or found.final or found.model_labels:
        return "live items cannot carry ratings or labels. Import them as a file"
    return "" if found.messages else "there is no text"


def _sort_out(project: Project, items: list[NewItem]) -> tuple[list[str], list[NewItem]]:
    known = known_items(project, [item.identity for item in items])
    holders = {each.import_id for each in known.values()}
    if Import.objects.filter(pk__in=holders).exclude(state=Import.State.COMMITTED).exists():
        raise ConflictError("An import that has not finished holds some of these items. Send them again shortly.")
    held = {identity: each.content_hash for identity, each in known.items()}
    statuses, new = [], []
    for item in items:
        if item.identity in held:
            statuses.append("duplicate" if held[item.identity] == item.content_hash else "conflict")
        else:
            held[item.identity] = item.content_hash
            statuses.append("added")
            new.append(item)
    return statuses, new


def _stream(actor: User, project: Project, population: str) -> Import:
    """The one import that holds all live items of a population."""
    identity = {"format": LIVE_FORMAT, "name": _NAMES[population], "state": Import.State.COMMITTED}
    found = project.imports.filter(**identity).first()
    return found or project.imports.create(
        **identity, population=population, created_by=actor, finished_at=timezone.now()
    )
