from collections.abc import Sequence
from dataclasses import dataclass

from django.utils import timezone

from exports.pairs.matching import shared_prompt, unpaired, with_items
from exports.pairs.queries import compare_questions_of
from exports.reports.document.cells import plural
from labeling.formats.records import Record
from labeling.helpers.clock import changing_labels
from labeling.intake.rows import insert_items, known_items, new_item
from labeling.ledger.checkpoints import named_in
from labeling.messages import Message, as_pair, is_drawn_first, reply_hash
from labeling.models import ComparedReply, Import, Item, Side
from labeling.rounds.standing import take_in_new_items
from rubrics.schema.types.compare import A, B
from workspace.access import Permission, require
from workspace.audit.actions import audit
from workspace.db import batched
from workspace.errors import ConflictError, InputError
from workspace.jobs.owed import refuse_while_owed
from workspace.models import Project, User

MOST_AT_ONCE = 2000
FORMAT = "Paired from two checkpoints"


@dataclass
class Paired:
    added: int = 0
    same_reply: int = 0
    other_conversation: int = 0
    left: int = 0  # prompts that were not looked at
    source_import: int | None = None

    @property
    def in_words(self) -> str:
        counts = {
            "Prompts to which both gave the same reply": self.same_reply,
            "Prompts where the two conversations differ before the reply": self.other_conversation,
            "Prompts still to pair": self.left,
        }
        said = [f"{words}: {count:,}." for words, count in counts.items() if count]
        return " ".join([f"Made {plural(self.added, 'pair')}.", *said])


def pair_checkpoints(actor: User, project: Project, name: str, against: str, most: int | None = None) -> Paired:
    """Copies the two replies to each shared prompt into a new item. With `most`, for so many prompts, drawn by lot."""
    require(actor, Permission.MANAGE, project)
    refuse_while_owed(project)
    compare_questions_of(project)
    if not 1 <= (most := MOST_AT_ONCE if most is None else most) <= MOST_AT_ONCE:
        raise InputError(f"Make from 1 to {MOST_AT_ONCE:,} pairs at a time.")
    point, baseline = named_in(project, name, against)
    with changing_labels(project):
        matches = unpaired(project, point, baseline)
        done, sources = Paired(left=len(matches)), []
        records: list[Record] = []
        for one, other in with_items(matches):
            if len(records) == most:
                break
            done.left -= 1
            if reply_hash(_reply(one)) == reply_hash(_reply(other)):
                done.same_reply += 1
            elif (prompt := shared_prompt(one, other)) is None:
                done.other_conversation += 1
            else:
                sources.append((one, other) if is_drawn_first(_reply(one), _reply(other)) else (other, one))
                records.append(_record(prompt, one, *sources[-1]))
        if records:
            made = _store(actor, project, f"{point.name} beside {baseline.name}", records, sources)
            done.added, done.source_import = len(records), made.pk
    return done


def _reply(item: Item) -> Message:
    reply: Message = item.text.messages[item.judged_turn]
    return reply


def _record(prompt: list[Message], own: Item, a: Item, b: Item) -> Record:
    names = {f"model_{name}": item.model or item.run for name, item in ((A, a), (B, b))}
    return Record(
        source_id=f"pair-{min(a.pk, b.pk)}-{max(a.pk, b.pk)}",
        messages=as_pair(prompt, _reply(a), _reply(b)),
        judged_turn=len(prompt) - 1,
        category=own.category,
        conversation=own.conversation_id,
        metadata={key: name for key, name in names.items() if name},
        sources=[*a.text.sources, *(source for source in b.text.sources if source not in a.text.sources)],
        side=Side.HELDOUT.value if Side.HELDOUT in (a.side, b.side) else Side.TRAIN.value,
    )


def _store(
    actor: User, project: Project, name: str, records: list[Record], sources: Sequence[tuple[Item, Item]]
) -> Import:
    made = project.imports.create(
        name=name[:255],
        format=FORMAT,
        state=Import.State.COMMITTED,
        population=Import.Population.TEST,
        counts={"read": len(records), "added": len(records)},
        created_by=actor,
        finished_at=timezone.now(),
    )
    for batch in batched(zip(records, sources, strict=True), 500):
        items = [new_item(record, project) for record, _ in batch]
        if known_items(project, [item.identity for item in items]):
            raise ConflictError("An item already has the id of one of these pairs. If an undo is running, wait for it.")
        ComparedReply.objects.bulk_create(
            ComparedReply(pair_id=pair, name=name, item=item)
            for pair, (_, both) in zip(insert_items(made, items), batch, strict=True)
            for name, item in zip((A, B), both, strict=True)
        )
    audit(actor, "pairs.made", project, made, added=len(records))
    take_in_new_items(project, made.items.all())
    return made
