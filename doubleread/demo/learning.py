"""The demo's one click. It is not part of loading the demo, which must work without a download."""

from contextlib import suppress

from django.core.exceptions import PermissionDenied

from labeling.models import Round
from labeling.rounds.actions import open_round
from labeling.rounds.plan import RoundPlan
from labeling.similarity.actions import change_learner, turn_on
from workspace.errors import InputError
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
    for only_new in (True, False):  # a visitor may have put every item in a round
        with suppress(InputError):
            plan = RoundPlan(pick=Round.Pick.BORDERLINE, sample_size=PICKS, seed=1, only_new=only_new)
            open_round(actor, project, plan, wait=True)
            return
