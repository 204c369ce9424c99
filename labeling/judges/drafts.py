"""Which of a judge's answers a draft rubric would change. A hint: it stores no label, and clears no verdict."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import Any

from labeling.helpers.blindness import disclose
from labeling.helpers.values import display
from labeling.judges.misses import shown_words
from labeling.models import FinalLabel, Item, Judge, JudgeReply, JudgeRun
from rubrics.models import RubricDraft, RubricVersion
from rubrics.schema import Rubric
from workspace.access import Permission, require
from workspace.db import among
from workspace.errors import ConflictError
from workspace.models import Project, User

HINT = "This is a hint from a model. It clears no verdict: only a trial with reviewers does."
NOT_ASKED = "–"


def draft_of(project: Project) -> Rubric:
    if not (draft := RubricDraft.objects.filter(project=project).first()):
        raise ConflictError("There is no draft to try. Edit the rubric first.")
    return draft.rubric


def digest_of(rubric: Rubric) -> str:
    return hashlib.sha256(rubric.model_dump_json(exclude={"changes"}).encode()).hexdigest()


def draft_tried_by(run: JudgeRun) -> Rubric:
    if digest_of(draft := draft_of(run.judge.project)) != run.draft_digest:
        raise ConflictError("The draft was edited meanwhile. Try it again.")
    return draft


def replies_under_the_version(judge: Judge, version: RubricVersion, item_ids: Sequence[int]) -> dict[int, JudgeReply]:
    """The latest of each item, from any run."""
    replies = JudgeReply.objects.filter(run__judge=judge, run__version=version, under_draft=False)
    paid_for = replies.filter(item__in=among(item_ids)).exclude(outcome=JudgeReply.Outcome.FAILED)
    return {reply.item_id: reply for reply in paid_for.order_by("pk")}


def draft_changes(reader: User, run: JudgeRun) -> dict[str, Any]:
    """Shows final labels, so the reader gives up rating the items whose answers changed."""
    project = run.judge.project
    require(reader, Permission.MANAGE, project)
    before = replies_under_the_version(run.judge, run.version, run.item_ids)
    answered = run.replies.filter(under_draft=True, outcome=JudgeReply.Outcome.ANSWERED).order_by("item")
    pairs = [(old, new) for new in answered if (old := before.get(new.item_id)) and old.answers]
    changed = [(old, new) for old, new in pairs if old.answers != new.answers]
    ids = among(new.item_id for _, new in changed)
    disclose(reader, project, Item.objects.filter(pk__in=ids))
    labels = FinalLabel.objects.current().filter(item__in=ids).values_list("item", "question", "value")
    final = {(item, question): value for item, question, value in labels}
    words = shown_words(project, [new.item_id for _, new in changed])
    draft = RubricDraft.objects.filter(project=project).first()
    rubrics = [run.version.rubric, *([draft.rubric] if draft else [])]
    changes = []
    for old, new in changed:
        for key in sorted(old.answers.keys() | new.answers.keys()):
            values = old.answers.get(key), new.answers.get(key), final.get((new.item_id, key))
            if values[0] != values[1]:
                changes.append(
                    {
                        "number": new.item_id,
                        "text": words[new.item_id].text,
                        "question": key,
                        **dict(zip(("before", "after", "final"), values, strict=True)),
                        "labels": [_label(rubrics, key, value) for value in values],
                        "moves": _direction(*values),
                        "rationale": words[new.item_id].shown(new.rationale),
                    }
                )
    moves = Counter(change["moves"] for change in changes)
    summary = f"The draft changes its answers on {len(changed):,} of {len(pairs):,} items."
    if changes:
        summary += f" Toward the final label: {moves['toward']:,}. Away from it: {moves['away']:,}."
    return {
        "summary": summary,
        "compared": len(pairs),
        "changed": len(changed),
        "toward_people": moves["toward"],
        "away_from_people": moves["away"],
        "draft_has_changed": not draft or digest_of(draft.rubric) != run.draft_digest,
        "changes": changes,
        "note": HINT,
    }


def _direction(before: str | None, after: str | None, final: str | None) -> str:
    if final is None or final not in (before, after):
        return "neither"
    return "toward" if after == final else "away"


def _label(rubrics: Sequence[Rubric], key: str, value: str | None) -> str:
    if value is None:
        return NOT_ASKED
    shown = [display(rubric.question(key), value) for rubric in rubrics if key in rubric.question_keys]
    return next((label for label in shown if label != value), value)
