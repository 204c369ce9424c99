"""The queue states the rule in SQL, and the pages in the ORM. These hold the two equal, in every case."""

from datetime import timedelta
from itertools import product

import pytest

from labeling.helpers.blindness import on_offer
from labeling.models import Claim, Disclosure, Item, Round, RoundItem
from labeling.review.claims import lock_claim
from labeling.review.survey import survey
from tests.factories import make_item, make_round, rate
from tests.labeling.review.helpers import SAFE

SEEN = {"never": None, "before the round": -1, "as it opened": 0, "since": 1}


@pytest.mark.parametrize("kind", Round.Kind.values)
def test_the_queue_the_pages_and_a_submission_agree_on_who_may_rate(kind, project, reviewer_a, reviewer_b):
    for seen, rated, is_gold, named in product(SEEN, ("not", "here", "elsewhere"), (False, True), (0, 1, 2)):
        case, item = (seen, rated, is_gold, named), make_item(project)
        earlier, round = make_round(project, [item]), make_round(project, [item])
        if rated != "not":
            rate(round if rated == "here" else earlier, item, reviewer_a, SAFE)
        project.rounds.update(state=Round.State.CLOSED)
        project.rounds.filter(pk=round.pk).update(state=Round.State.OPEN, kind=kind)
        round.round_items.update(is_gold=is_gold)
        round.reviewers.set([reviewer_b, reviewer_a][:named])
        Disclosure.objects.create(user=reviewer_b, item=item)
        if SEEN[seen] is not None:
            seen_at = round.created_at + timedelta(seconds=SEEN[seen])
            Disclosure.objects.create(user=reviewer_a, item=item, seen_at=seen_at)
        claim = Claim.objects.create(
            project=project,
            round_item=RoundItem.objects.get(round=round),
            reviewer=reviewer_a,
            version=round.version,
            place=0,
            state=Claim.State.RELEASED,
            expires_at=round.created_at,
        )

        queued = bool(survey(reviewer_a, project, None, resume=False).offers)
        hidden = Item.objects.filter(on_offer(reviewer_a, project), pk=item.pk).exists()
        with lock_claim(reviewer_a, claim.pk, None) as held:
            saw_answers = held.saw_answers

        forgiven = seen == "never" or kind == "practice" or (kind, seen) == ("relabel", "before the round")
        unrated = rated == "not" or (rated == "elsewhere" and not is_gold)
        assert saw_answers == (not forgiven), case
        assert queued == (forgiven and unrated and named != 1), case
        # Practice changes no label, so nothing is hidden for its sake.
        assert hidden == (queued and kind != "practice"), case
