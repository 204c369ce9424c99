"""The demo's one click. It is not part of loading the demo, which must work without a download."""

from django.core.exceptions import PermissionDenied

from labeling.models import Item, Round, Side
from labeling.rounds.actions import open_round
from labeling.rounds.plan import RoundPlan
from labeling.similarity.actions import change_learner, turn_on
from workspace.models import Project, User

PICKS = 20


def show_learning(actor: User, project: Project) -> None:
    """Embeds the items, and opens a borderline round whose reviewers see precedents. Safe to repeat."""
    if not project.is_demo:
        raise PermissionDenied("This is for the demo's projects.")
    turn_on(actor, project, wait=True)
    change_learner(actor, project, shows_precedents=True)
    if project.rounds.filter(pick=Round.Pick.BORDERLINE).exists():
        return
    # The demo's few unrated items are kept for a trial, and its disputes and decisions are there to be adjudicated.
    items = Item.objects.filter(state=Item.State.SETTLED, side=Side.TRAIN, decisions=None)
    plan = RoundPlan(pick=Round.Pick.BORDERLINE, sample_size=PICKS, seed=1, only_new=False)
    open_round(actor, project, plan, items=items, wait=True)
