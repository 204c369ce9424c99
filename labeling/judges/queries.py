from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.lookups import In

from labeling.helpers.asking import fitting
from labeling.judges.prompts import Prompter, asked_of
from labeling.models import Item, Judge, JudgeReply, JudgeRun, ModelLabel
from rubrics.queries import current_version
from rubrics.schema import Rubric
from workspace.errors import InputError
from workspace.models import Job, Project

ESTIMATED_FROM = 200  # items
Outcome = JudgeReply.Outcome
NO_ANSWER = (Outcome.INVALID, Outcome.REFUSED, Outcome.CUT_OFF)


def judges_of(project: Project) -> QuerySet[Judge]:
    return project.judges.select_related("endpoint").order_by("name")


def judge_named(project: Project, name: str) -> Judge:
    known = {judge.name: judge for judge in judges_of(project)}
    if name not in known:
        raise InputError(f"{project.slug} has no judge {name!r}. Judges: {', '.join(known) or 'none yet'}.")
    return known[name]


def runs_of(judge: Judge) -> QuerySet[JudgeRun]:
    return judge.runs.select_related("job", "version").order_by("-pk")


def is_running(judge: Judge) -> bool:
    return judge.runs.filter(job__state__in=[Job.State.QUEUED, Job.State.RUNNING]).exists()


def labelling_replies(judge: Judge) -> QuerySet[JudgeReply]:
    return JudgeReply.objects.filter(run__in=judge.runs.exclude(kind=JudgeRun.Kind.DRAFT).values("pk"))


def askable(judge: Judge, rubric: Rubric) -> QuerySet[Item]:
    if not asked_of(rubric, judge.questions):
        raise InputError(f"The rubric has none of the questions of {judge} any more. Add another judge.")
    items = Item.objects.of(judge.project).ratable()
    return items.filter(fitting(each for each in asked_of(rubric, judge.questions) if not each.when))


def is_due(judge: Judge, *, retry: bool = False) -> Q:
    """Matches the items that it has not replied to, or whose answers are stale. With `retry`, those with no answer."""
    rubric = current_version(judge.project).rubric
    keys = [question.key for question in asked_of(rubric, judge.questions)]
    labels = ModelLabel.objects.filter(item=OuterRef("pk"), judge=judge.name, question__in=keys)
    replied = labelling_replies(judge).filter(item=OuterRef("pk")).exclude(outcome=Outcome.FAILED)
    due = Q(Exists(labels.filter(is_stale=True))) | Q(~Exists(labels if retry else replied))
    last = Subquery(replied.order_by("-pk").values("outcome")[:1])
    return due | Q(In(last, NO_ANSWER)) if retry else due


def estimate_tokens(judge: Judge, rubric: Rubric, item_ids: Sequence[int]) -> int:
    """From the requests for some of them, evenly spread."""
    some = item_ids[:: max(1, len(item_ids) // ESTIMATED_FROM)]
    requests = Prompter(judge, rubric).requests(some)
    return round(sum(request.tokens for request in requests) * len(item_ids) / len(some)) if some else 0


def tokens_of(replies: QuerySet[JudgeReply]) -> int:
    return int(replies.aggregate(tokens=Sum("tokens"))["tokens"] or 0)


def coverage_of(judge: Judge) -> dict[str, int]:
    """Items that it has answered, of which some may be stale, and those where it replied without an answer."""
    labels = ModelLabel.objects.filter(version__project=judge.project, judge=judge.name)
    keys = [question.key for question in asked_of(current_version(judge.project).rubric, judge.questions)]
    to_ask_again = labels.filter(is_stale=True, question__in=keys, item__in=Item.objects.of(judge.project).ratable())
    found = {
        "answered": labels.values("item").distinct().count(),
        "stale": to_ask_again.values("item").distinct().count(),
    }
    silent = labelling_replies(judge).filter(outcome__in=NO_ANSWER).exclude(item__in=labels.values("item"))
    return {**found, "no_answer": silent.values("item").distinct().count()}


def run_document(run: JudgeRun) -> dict[str, Any]:
    outcomes = Counter(dict(run.replies.values_list("outcome").annotate(Count("pk")).order_by()))
    return {
        "id": run.pk,
        "judge": run.judge.name,
        "kind": run.kind,
        "job": run.job_id,
        "state": run.job.state if run.job else Job.State.DONE,
        "error": run.job.error if run.job else "",
        "rubric_version": run.version.number,
        "items": len(run.item_ids),
        "answered": outcomes[Outcome.ANSWERED],
        "no_answer": sum(outcomes[outcome] for outcome in NO_ANSWER),
        **{str(outcome): outcomes[outcome] for outcome in (*NO_ANSWER, Outcome.FAILED)},
        "tokens": max(tokens_of(run.replies.all()), run.job.result.get("tokens", 0) if run.job else 0),
        "max_tokens": run.max_tokens,
        "capped": bool(run.job and run.job.result.get("capped")),
        "created_at": run.created_at,
    }


def run_in_words(run: dict[str, Any]) -> str:
    kinds = ", ".join(f"{run[kind]:,} {kind.label.lower()}" for kind in NO_ANSWER if run[kind])
    sentences = [
        f"{run['answered']:,} answered, for {run['tokens']:,} tokens.",
        f"No answer for {run['no_answer']:,}: {kinds}." if kinds else "",
        f"The server gave no reply for {run['failed']:,}, which the next run asks again." if run["failed"] else "",
        f"It stopped at the cap of {run['max_tokens']:,} tokens." if run["capped"] else "",
    ]
    return " ".join(filter(None, sentences))
