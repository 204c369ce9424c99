from django.db.models import F, QuerySet

from labeling.models import Claim, RoundItem
from labeling.models.rounds import back_of_the_line


def release_claims(claims: QuerySet[Claim], state: Claim.State = Claim.State.RELEASED) -> int:
    """Gives the places of the live ones back to the pool, and returns how many. Call it inside a transaction."""
    live, released = Claim.objects.filter(state=Claim.State.LIVE), 0
    for claim_id, seat_id in claims.filter(state=Claim.State.LIVE).values_list("pk", "round_item"):
        if live.filter(pk=claim_id).update(state=state):
            RoundItem.objects.filter(pk=seat_id).update(taken=F("taken") - 1, position=back_of_the_line())
            released += 1
    return released
