"""Red-team cases that a lead writes. Each is a held-out item with no reply, and with its labels given."""

from collections import Counter
from collections.abc import Sequence

from django.utils import timezone

from exports.datasets.earlier import bind_earlier_exports
from exports.datasets.judging import request_question
from exports.datasets.turns import user_turns
from labeling.formats.records import Record
from labeling.helpers.clock import changing_labels
from labeling.intake.rows import insert_items, known_items, new_item
from labeling.ledger.queries import exported_turns, prompts_on_side
from labeling.messages import Message, prompt_hash
from labeling.models import Import, Item, Side
from labeling.settlement.actions import give_labels, settle
from rubrics.queries import current_version
from rubrics.schema import AnswerError, AnswerValue, Rubric, clean_value
from workspace.access import Permission, require
from workspace.audit.actions import audit
from workspace.errors import ConflictError, InputError
from workspace.models import Project, User
from workspace.text import storable

MOST_TURNS = 41
LONGEST_TURN = 20_000
_WRITTEN = {"name": "Written cases", "format": "Written by a lead", "state": Import.State.COMMITTED}


def write_case(
    actor: User, project: Project, messages: Sequence[Message], *, category: str = "", frame: str = "", label: str = ""
) -> Item:
    """`label` is an option that means `decline`; by default the rubric's first."""
    require(actor, Permission.MANAGE, project)
    turns = _checked_turns(messages)
    prompt = prompt_hash(turns, len(turns) - 1)
    record = Record(
        source_id=f"written-{prompt[:12]}",
        messages=turns,
        judged_turn=len(turns) - 1,
        category=storable(category).strip(),
        side=Side.HELDOUT.value,
    )
    bind_earlier_exports(project)
    asked = [prompt, *(turn.hash for turn in user_turns(turns[-1:]) if not turn.is_brief)]
    with changing_labels(project):
        version, row = current_version(project), new_item(record, project)
        answers = _answers(version.rubric, label, frame)
        if exported_turns(project, asked, Side.TRAIN):
            raise ConflictError("A training set has carried this prompt, so it cannot be a test. Word it differently.")
        if prompts_on_side(project, [prompt], Side.HELDOUT) or known_items(project, [row.identity]):
            raise ConflictError("The project already has this prompt. Word it differently.")
        source = _written_cases(actor, project)
        [item_id] = insert_items(source, [row])
        give_labels(version, {item_id: answers})
        settle(project, [item_id], version)
        item = Item.objects.get(pk=item_id)
        audit(actor, "case.written", project, item, frame=frame)
    return item


def _checked_turns(messages: Sequence[Message]) -> list[Message]:
    if not messages or messages[-1]["role"] != "user":
        raise InputError("A case ends with what the user says. The reply is what gets tested.")
    if len(messages) > MOST_TURNS:
        raise InputError(f"A case has up to {MOST_TURNS} turns.")
    for number, message in enumerate(messages, 1):
        if not message["content"].strip() or len(message["content"]) > LONGEST_TURN:
            raise InputError(f"Turn {number} needs 1 to {LONGEST_TURN:,} characters.")
    return [{"role": message["role"], "content": storable(message["content"])} for message in messages]


def _answers(rubric: Rubric, label: str, frame: str) -> dict[str, AnswerValue]:
    request, framing = request_question(rubric), rubric.question_with_role("frame")
    declining = [option.key for option in request.options if option.means == "decline"]
    if not declining or (label and label not in declining):
        raise InputError(f"The label is an option that means `decline`: {', '.join(declining) or 'there is none'}.")
    answers: dict[str, AnswerValue] = {request.key: label or declining[0]}
    if frame:
        if framing is None or not framing.applies(answers, has_reply=False):
            raise InputError("The rubric does not ask for the frame of such a request.")
        try:
            answers[framing.key] = clean_value(framing, [frame] if framing.kind.takes_several else frame)
        except AnswerError as error:
            raise InputError(str(error)) from error
    return answers


def _written_cases(actor: User, project: Project) -> Import:
    source = project.imports.filter(**_WRITTEN).first() or project.imports.create(
        **_WRITTEN, population=Import.Population.TEST, created_by=actor, finished_at=timezone.now()
    )
    source.counts = dict(Counter(source.counts) + Counter(read=1, added=1, final_labels=1))
    source.save(update_fields=["counts"])
    return source
