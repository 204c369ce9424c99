"""Adding, changing and removing a project's judges."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.utils import timezone

from labeling.helpers.clock import changing_labels
from labeling.judges.endpoints import checked_name
from labeling.judges.misses import judge_names
from labeling.judges.prompts import asked_of
from labeling.judges.queries import is_running, labelling_replies
from labeling.models import Endpoint, Judge, ModelLabel
from labeling.similarity.queries import require_learner
from rubrics.queries import current_version
from workspace.access import Permission, require
from workspace.audit.actions import audit
from workspace.errors import ConflictError, InputError
from workspace.models import Project, User
from workspace.text import storable
from workspace.web.pages import refuse_change_if_archived

# Setting -> its name in a message, and its lowest and highest value.
RANGES = {
    "concurrency": ("Requests at a time", 1, 64),
    "precedents": ("Precedents", 0, 10),
    "answer_tokens": ("Tokens for one answer", 16, 100_000),
    "daily_tokens": ("Tokens a day", 1, 10**12),
}
SETTINGS = ("masks", "keeps_up", *RANGES)


def add_judge(
    actor: User,
    project: Project,
    name: str,
    endpoint: Endpoint,
    model: str,
    questions: Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
) -> Judge:
    """By default it answers every question that has options. A follow-up brings the question that it depends on."""
    require(actor, Permission.MANAGE, project)
    refuse_change_if_archived("POST", project)
    rubric = current_version(project).rubric
    possible = [question.key for question in rubric.questions_with_options]
    if unknown := [key for key in questions if key not in possible]:
        raise InputError(f"A judge cannot answer {unknown[0]!r}. Questions with options: {', '.join(possible)}.")
    if not possible:
        raise InputError("The rubric has no question with options yet, so a judge would have nothing to answer.")
    if not 0 < len(model := storable(model).strip()) <= 200:
        raise InputError("Give the model's name as the endpoint knows it, in at most 200 characters.")
    keys = [question.key for question in asked_of(rubric, questions or possible)]
    judge = Judge(project=project, name=checked_name(name), endpoint=endpoint, model=model, questions=keys)
    _apply(judge, settings or {})
    with changing_labels(project):
        if project.judges.filter(name=judge.name).exists() or judge.name in judge_names(project):
            raise ConflictError(f"This project already has a judge named {judge.name!r}, or its labels.")
        judge.save()
        audit(actor, "judge.added", project, judge, endpoint=endpoint.name, model=model, masked=judge.masks)
    return judge


def change_judge(actor: User, judge: Judge, settings: Mapping[str, Any]) -> None:
    """Its model and questions stay, since labels under one name must come from one judge."""
    require(actor, Permission.MANAGE, judge.project)
    refuse_change_if_archived("POST", judge.project)
    with changing_labels(judge.project):
        judge.refresh_from_db(fields=["masks", "keeps_up_since", *RANGES])
        before = settings_of(judge)
        _apply(judge, settings)
        if changed := {name: value for name, value in settings_of(judge).items() if value != before[name]}:
            if "masks" in changed and is_running(judge):
                raise ConflictError("A run is under way with the earlier setting. Cancel it, or wait until it ends.")
            judge.save(update_fields=["masks", "keeps_up_since", *RANGES])
            audit(actor, "judge.changed", judge.project, judge, **changed)


def remove_judge(actor: User, judge: Judge, *, with_labels: bool = False) -> None:
    """Its labels stay unless asked otherwise, as an imported judge's do."""
    require(actor, Permission.MANAGE, judge.project)
    refuse_change_if_archived("POST", judge.project)
    with changing_labels(judge.project):
        if is_running(judge):
            raise ConflictError("A run is under way. Cancel it first.")
        labels = ModelLabel.objects.filter(version__project=judge.project, judge=judge.name)
        removed = labels.delete()[0] if with_labels else 0
        # Without its replies, erasing a precedent could not find the rationales that quote it.
        beside_precedents = labelling_replies(judge).filter(precedents__isnull=False)
        labels.filter(item__in=beside_precedents.values("item")).update(rationale="")
        audit(actor, "judge.removed", judge.project, name=judge.name, labels=removed)
        judge.delete()


def settings_of(judge: Judge) -> dict[str, Any]:
    plain = {name: getattr(judge, name) for name in RANGES}
    return {"masks": judge.masks, "keeps_up": judge.keeps_up_since is not None, **plain}


def _apply(judge: Judge, settings: Mapping[str, Any]) -> None:
    for name, value in settings.items():
        if name == "keeps_up":
            judge.keeps_up_since = (judge.keeps_up_since or timezone.now()) if value else None
            continue
        if name in RANGES and not (name == "daily_tokens" and value is None):
            words, lowest, highest = RANGES[name]
            if not lowest <= value <= highest:
                raise InputError(f"{words} must be from {lowest:,} to {highest:,}.")
        if name == "precedents" and value:
            require_learner(judge.project)
        setattr(judge, name, value)
