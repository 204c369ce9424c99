"""Planning and starting runs: on matching items, on new ones as they arrive, and under a draft rubric."""

import heapq
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from labeling.helpers.clock import changing_labels
from labeling.items.filters import clean_filters
from labeling.items.queries import found_for
from labeling.items.verdicts import quoted_in_prompts
from labeling.judges.drafts import digest_of, draft_of, replies_under_the_version
from labeling.judges.queries import Outcome, askable, estimate_tokens, is_due, is_running, labelling_replies, tokens_of
from labeling.judges.tasks import RUN_JOB
from labeling.messages import stable_fraction, text_hash
from labeling.models import Item, Judge, JudgeReply, JudgeRun
from rubrics.models import RubricVersion
from rubrics.queries import current_version
from workspace.access import Permission, require
from workspace.accounts.actions import command_line_actor
from workspace.audit.actions import audit
from workspace.db import among, stream
from workspace.errors import ConflictError, InputError
from workspace.jobs.actions import recover_jobs, start_job
from workspace.jobs.owed import refuse_while_owed
from workspace.models import Job, Project, User
from workspace.web.pages import refuse_change_if_archived

USUAL_DRAFT_SIZE = 100
MOST_FOR_A_DRAFT = 1000
MOST_TOKENS = 10**12
# How long keeping up rests after a run that failed, was cancelled, or reached its cap.
REST = timedelta(hours=1)

CreateJob = Callable[[User, Project, str, str, dict[str, Any]], Job]


@dataclass(frozen=True)
class Plan:
    judge: Judge
    version: RubricVersion
    item_ids: list[int]
    tokens: int  # estimated
    last_run: int | None  # when the items were chosen
    kind: str = JudgeRun.Kind.ASKED
    draft_digest: str = ""

    @property
    def digest(self) -> str:
        """Of all that a lead agrees to by starting it."""
        return text_hash(repr((sorted(self.item_ids), self.version.pk, self.draft_digest, self.judge.masks)))

    def to_json(self) -> dict[str, object]:
        judge = self.judge
        sent = {"endpoint": judge.endpoint.name, "model": judge.model, "masked": judge.masks}
        return {"judge": judge.name, "items": len(self.item_ids), "estimated_tokens": self.tokens, **sent}

    def in_words(self) -> str:
        if not self.item_ids:
            return "There is nothing to send: it has replied to every matching item, or none matches."
        masking = "Personal data is masked." if self.judge.masks else "Personal data is NOT masked."
        items = f"{len(self.item_ids):,} item{'s' * (len(self.item_ids) != 1)}"
        return f"{items} to send to {self.judge.endpoint}, for about {self.tokens:,} tokens. {masking}"


def plan_run(
    actor: User, judge: Judge, filters: Mapping[str, object], *, limit: int | None = None, retry: bool = False
) -> Plan:
    """Sends nothing. With `limit`, the items are a random few of those that match."""
    require(actor, Permission.MANAGE, judge.project)
    if limit is not None and limit < 1:
        raise InputError("The limit is at least 1 item.")
    version, last_run = current_version(judge.project), last_run_of(judge)
    items = askable(judge, version.rubric) & found_for(actor, judge.project, clean_filters(filters))
    item_ids = _in_order(judge, items.filter(is_due(judge, retry=retry)), limit)
    return Plan(judge, version, item_ids, estimate_tokens(judge, version.rubric, item_ids), last_run)


def plan_draft(actor: User, judge: Judge, *, size: int = USUAL_DRAFT_SIZE, category: str = "") -> Plan:
    """The same settled items each time, so that two drafts can be compared and the published version is asked once."""
    require(actor, Permission.MANAGE, project := judge.project)
    if not 1 <= size <= MOST_FOR_A_DRAFT:
        raise InputError(f"A draft is tried on 1 to {MOST_FOR_A_DRAFT:,} items.")
    version, draft = current_version(project), draft_of(project)
    matching = found_for(actor, project, clean_filters({"state": Item.State.SETTLED, "category": category}))
    quoted = [text_hash(text) for question in draft.questions for each in question.options for text in each.examples]
    items = (askable(judge, draft) & matching).exclude(pk__in=quoted_in_prompts(project))
    if not (item_ids := _in_order(judge, items.exclude(prompt_hash__in=among(quoted)), size)):
        raise InputError(f"No item{f' of {category!r}' * bool(category)} is settled yet, so it cannot be tried.")
    known = replies_under_the_version(judge, version, item_ids)
    tokens = estimate_tokens(judge, version.rubric, [pk for pk in item_ids if pk not in known])
    tokens += estimate_tokens(judge, draft, item_ids)
    return Plan(judge, version, item_ids, tokens, last_run_of(judge), JudgeRun.Kind.DRAFT, digest_of(draft))


def start_run(actor: User, plan: Plan, max_tokens: int | None = None, create_job: CreateJob = start_job) -> JudgeRun:
    """A command passes `reserve_job`, and finishes the job itself."""
    judge, project = plan.judge, plan.judge.project
    require(actor, Permission.MANAGE, project)
    refuse_change_if_archived("POST", project)
    refuse_while_owed(project)  # an erasure may be half done
    if max_tokens is not None and not 1 <= max_tokens <= MOST_TOKENS:
        raise InputError(f"The cap is from 1 to {MOST_TOKENS:,} tokens.")
    recover_jobs(project, nudge=False)  # a command that was killed leaves its job running
    with changing_labels(project):
        if is_running(judge):
            raise ConflictError(f"{judge} is already running. Wait until it ends, or cancel it.")
        if plan.last_run != last_run_of(judge):
            raise ConflictError(f"{judge} was run meanwhile, so some of these items may be done. Try again.")
        run = judge.runs.create(
            kind=plan.kind,
            version=plan.version,
            item_ids=plan.item_ids,
            max_tokens=max_tokens,
            draft_digest=plan.draft_digest,
        )
        title = f"Trying the draft on {judge}" if plan.draft_digest else f"Running the judge {judge}"
        run.job = create_job(actor, project, RUN_JOB, title, {"run": run.pk})
        run.save(update_fields=["job"])
        details = {name: value for name, value in plan.to_json().items() if name != "judge"}
        audit(actor, "judge.draft_tried" if plan.draft_digest else "judge.run", project, judge, **details)
    return run


def keep_judges_up() -> None:
    judges = Judge.objects.filter(keeps_up_since__isnull=False, project__archived_at=None)
    for judge in judges.select_related("project", "endpoint"):
        with suppress(InputError):  # it is running, or has no question left
            _keep_up(judge)


def _keep_up(judge: Judge) -> None:
    now, since, last_run = timezone.now(), judge.keeps_up_since, last_run_of(judge)
    own = judge.runs.filter(kind=JudgeRun.Kind.KEEPING_UP)
    last = Job.objects.filter(pk__in=own.values("job"), finished_at__gt=now - REST).order_by("pk").last()
    if is_running(judge) or (last and (last.state != Job.State.DONE or last.result.get("capped"))):
        return
    spent = _spent_since(own, now - timedelta(days=1))
    version = current_version(judge.project)
    arrived = askable(judge, version.rubric).filter(Q(added_at__gte=since) | Q(source_import__finished_at__gte=since))
    failed = labelling_replies(judge).filter(item=OuterRef("pk"), outcome=Outcome.FAILED, created_at__gt=now - REST)
    if item_ids := _in_order(judge, arrived.filter(is_due(judge), ~Exists(failed)), None):
        plan = Plan(judge, version, item_ids, estimate_tokens(judge, version.rubric, item_ids), last_run)
        allowance = judge.daily_tokens and judge.daily_tokens - spent
        if allowance is None or allowance >= plan.tokens / len(item_ids):
            start_run(command_line_actor(), replace(plan, kind=JudgeRun.Kind.KEEPING_UP), allowance)


def _spent_since(runs: QuerySet[JudgeRun], start: datetime) -> int:
    """A run's own total also has the tokens for items that have been deleted since."""
    totals = dict(
        runs.filter(job__created_at__gt=start, job__result__has_key="tokens").values_list("pk", "job__result")
    )
    other_replies = JudgeReply.objects.filter(run__in=runs.exclude(pk__in=among(totals)), created_at__gt=start)
    return tokens_of(other_replies) + sum(int(result["tokens"]) for result in totals.values())


def last_run_of(judge: Judge) -> int | None:
    """Of those that have ended."""
    return judge.runs.filter(job__finished_at__isnull=False).order_by("pk").values_list("pk", flat=True).last()


def _in_order(judge: Judge, items: QuerySet[Item], limit: int | None) -> list[int]:
    """At random, so that a run which stops early has judged a fair sample. What failed before comes last."""
    failed = labelling_replies(judge).filter(item=OuterRef("pk"), outcome=Outcome.FAILED)
    rows = stream(items.values_list(Exists(failed), "identity", "pk"))
    lots = ((has_failed, stable_fraction(identity, "judge"), pk) for has_failed, identity, pk in rows)
    return [pk for *_, pk in (sorted(lots) if limit is None else heapq.nsmallest(limit, lots))]
