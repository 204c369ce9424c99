"""Gets each appeal in front of reviewers. Steps of actions that check permission."""

from django.db.models import F

from labeling.helpers.clock import changing_labels
from labeling.models import Item, Round, RoundItem
from labeling.rounds.filling import add_to_round
from labeling.rounds.plan import RoundPlan, build_round
from labeling.rounds.steps import unfinished
from rubrics.queries import current_version
from rubrics.schema import Question
from workspace.audit.actions import audit
from workspace.models import Project, User

APPEAL_PRIORITY = 1
APPEALS = {"appealed": ["true"]}


def take_in_appeal(actor: User, item: Item) -> None:
    """Puts an appealed item first in its queue. One that no open round will reach goes to a round for appeals."""
    with changing_labels(item.project):
        seats = RoundItem.objects.filter(item=item, round__state=Round.State.OPEN, rated__lt=F("places"), is_gold=False)
        seats = seats.exclude(round__kind__in=[Round.Kind.TRIAL, Round.Kind.PRACTICE])
        seats.update(priority=APPEAL_PRIORITY)
        question = appealed_question(item)
        if any(question is None or question.key in seat.asked for seat in seats.select_related("round")):
            return
        unanswered = Item.objects.ratable().exclude(state__in=[Item.State.SETTLED, Item.State.DISPUTED])
        if unanswered.filter(pk=item.pk).exists():
            add_to_round(_appeals_round(actor, item.project), [item.pk], priority=APPEAL_PRIORITY)


def pass_on_appeals(actor: User, closed: Round) -> None:
    """Someone still waits for each decision. Only closing a round for appeals stops them being heard."""
    if closed.filters != APPEALS:
        waiting = Item.objects.filter(appeal__isnull=False, round_items__in=unfinished(closed))
        for item in waiting.select_related("project").order_by("pk"):
            take_in_appeal(actor, item)


def appealed_question(item: Item) -> Question | None:
    """The question whose label decides an appeal."""
    rubric = current_version(item.project).rubric
    return rubric.verdict_question(about_reply=item.stage == Item.Stage.OUTPUT) or rubric.verdict_question()


def _appeals_round(actor: User, project: Project) -> Round:
    running = project.rounds.filter(state__in=[Round.State.OPEN, Round.State.PAUSED], standing_share__isnull=False)
    if found := next((round for round in running.order_by("pk") if round.filters == APPEALS), None):
        return found
    latest = project.rounds.filter(kind=Round.Kind.REVIEW).order_by("pk").last()
    plan = RoundPlan(name="Appeals", filters=APPEALS, standing=True, overlap=latest.overlap if latest else 1)
    round = build_round(actor, project, plan)
    round.state = Round.State.OPEN
    round.save()
    audit(actor, "round.opened", project, round, overlap=round.overlap, selection=round.selection, seed=round.seed)
    return round
