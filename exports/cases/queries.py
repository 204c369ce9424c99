from collections import Counter, defaultdict
from dataclasses import dataclass

from django.db.models import Count, OuterRef, Subquery

from exports.datasets.judging import request_question
from labeling.figures.slow_counts import SlowCount
from labeling.helpers.values import chosen
from labeling.ledger.queries import items_meaning
from labeling.models import FinalLabel, Side
from rubrics.queries import current_version
from workspace.models import Project


@dataclass(frozen=True)
class Coverage:
    """Held-out prompts that should be declined. The frame "" holds those that have none."""

    frames: dict[str, str]  # key -> label
    cases: dict[str, dict[str, int]]  # category -> frame -> prompts
    totals: dict[str, int]
    empty_frames: list[str]


def coverage(project: Project) -> Coverage:
    rubric = current_version(project).rubric
    request_question(rubric)
    framing = rubric.question_with_role("frame")
    frames = {option.key: option.label for option in framing.options} if framing else {}
    labels = FinalLabel.objects.current().filter(item=OuterRef("pk"), question=framing.key if framing else "")
    items = items_meaning(project, "decline", Side.HELDOUT).filter(case_result=None)
    rows = items.annotate(frame=Subquery(labels.values("value"))).values_list("category", "frame")
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for category, stored, prompts in rows.annotate(prompts=Count("prompt_hash", distinct=True)):
        for frame in chosen(stored) or [""]:
            counts[category][frame if frame in frames else ""] += prompts
    totals = sum(counts.values(), Counter())
    empty = [key for key in frames if not totals[key]]
    if totals[""] or not frames:
        frames[""] = "No frame" if frames else "Cases"
    cases = {category: {key: counts[category][key] for key in frames} for category in sorted(counts)}
    return Coverage(frames, cases, {key: totals[key] for key in frames}, empty)


COVERAGE = SlowCount("exports.cases.queries.COVERAGE", Coverage, coverage)
