from typing import Any

from labeling.models import JudgeRun
from workspace.jobs.progress import Progress
from workspace.jobs.registry import chore, job_handler
from workspace.models import Job

RUN_JOB = "judge.run"


@job_handler(RUN_JOB, lane="judges")
def run_judge(job: Job, progress: Progress) -> dict[str, Any]:
    # The client takes a second to load, which no other job needs.
    from labeling.judges.running import Runner

    run = JudgeRun.objects.select_related("judge__project", "judge__endpoint", "version").get(pk=job.params["run"])
    runner = Runner(job.actor, run, progress)
    is_capped = runner.finish()
    # The replies have the tokens too, but go with their items when an import is undone.
    return {"run": run.pk, "capped": is_capped, "tokens": runner.spent}


@chore(every_seconds=30)
def keep_up() -> None:
    from labeling.judges.runs import keep_judges_up

    keep_judges_up()
