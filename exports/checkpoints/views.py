from typing import Any

from django.http import HttpResponse
from django.views.decorators.http import require_GET

from exports.checkpoints.queries import get_checkpoint, review_plan
from exports.pairs.actions import MOST_AT_ONCE
from exports.reports.queries import REPORTS
from exports.reports.quotes import quotes_for
from labeling.items.queries import number_in
from labeling.ledger.checkpoints import checkpoints_of, replies
from labeling.rounds.cost import hours_for, in_words
from labeling.rounds.forms import as_fields
from rubrics.queries import current_version
from workspace.access import Permission, can
from workspace.errors import InputError
from workspace.models import Project
from workspace.text import storable
from workspace.web.pages import PageRequest, project_page, render_page

TEMPLATE = "exports/checkpoints/checkpoint.html"
TONES = {"worse": "bad", "mixed": "warn", "better": "good"}


@project_page(Permission.SEE_FIGURES)
@require_GET
def checkpoint_page(request: PageRequest, project: Project) -> HttpResponse:
    context: dict[str, object] = {"kind": "checkpoint", "reports": REPORTS}
    name, against = (storable(request.GET.get(each, "")) for each in ("checkpoint", "against"))
    try:
        if number := number_in(request.GET, "import"):
            name = next((point.key for point in checkpoints_of(replies(project).filter(source_import=number))), name)
        document = get_checkpoint(request.user, project, name, against)
    except InputError as error:
        return render_page(request, TEMPLATE, context | {"problem": str(error)}, status=400 if request.GET else 200)
    data: Any = document.data
    is_lead = can(request.user, Permission.MANAGE, project)
    context |= {
        "document": document,
        "tone": TONES.get(data["verdict"], "info"),
        "chosen": data["checkpoint"] and data["keys"][0],
        "against": against and data["checkpoint"] and data["keys"][1],
        "quotes": quotes_for(request.user, project, document),
        "linked": is_lead,
        "most_pairs": MOST_AT_ONCE if is_lead and not project.archived_at else 0,
    }
    if is_lead and data["review"] and data["review"]["waiting"] and not project.archived_at:
        plan, waiting = review_plan(project, document), data["review"]["waiting"]
        time = in_words(hours_for(project, waiting * plan.overlap))
        context |= {
            "fields": as_fields(plan),
            "questions": current_version(project).rubric.question_keys,
            "label": f"Open a round on {waiting:,} {'reply' if waiting == 1 else 'replies'} ({time})",
        }
    return render_page(request, TEMPLATE, context)
