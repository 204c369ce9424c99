"""What must hold after every step."""

from collections import Counter, defaultdict

from django.db import transaction

from exports.home.queries import next_steps, project_status
from exports.reports.options import parse_options
from exports.reports.queries import REPORTS, get_report
from labeling.agreement.figures import work_out_figures
from labeling.agreement.scope import Scope
from labeling.helpers.values import chosen, encode
from labeling.models import Answer, Claim, Dispute, FinalLabel, Rating, RoundItem
from labeling.settlement.actions import settle
from tests.exports.making import export
from tests.labeling.walk.world import NEVER_EVENTS, RUBRIC


def grouped(rows, *fields):
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(getattr(row, field) for field in fields)].append(row)
    return groups


def is_waiting(item, seats):
    return not item.erased_at and any(seat.rated < seat.places and seat.round.state != "closed" for seat in seats)


def outcome(world):
    labels = FinalLabel.objects.current().values_list("item", "question", "value", "basis")
    return (
        {(item, key): (value, basis) for item, key, value, basis in labels},
        dict(Dispute.objects.values_list("item", "reasons")),
        dict(world.items().values_list("pk", "state")),
        dict(RoundItem.objects.values_list("pk", "places")),
    )


class Rows:
    """The tables after a step."""

    def __init__(self, world):
        self.world = world
        self.items = list(world.items())
        self.seats = list(RoundItem.objects.filter(item__in=self.items).select_related("round"))
        self.ratings = {rating.pk: rating for rating in Rating.objects.all()}
        self.answers = list(Answer.objects.order_by("pk"))
        self.outcome = outcome(world)
        self.labels, self.disputes = self.outcome[:2]

    def check(self):
        self.check_counters()
        self.check_counted()
        self.check_nothing_is_lost()
        self.check_settling_again_changes_nothing()
        answers, seats = grouped(self.answers, "item_id", "question"), grouped(self.seats, "item_id")
        for item in self.items:
            working = [seat for seat in seats[item.pk,] if seat.round.settles_labels and not seat.is_gold]
            for question in RUBRIC.questions:
                self.check_label(item, question, answers[item.pk, question.key], working)
            self.check_state(item, working)

    def check_counters(self):
        claims = Counter(Claim.objects.values_list("round_item", "state"))
        imported = Counter(rating.round_item_id for rating in self.ratings.values() if not rating.claim_id)
        for seat in self.seats:
            assert seat.rated == claims[seat.pk, "rated"] + imported[seat.pk] <= seat.places <= seat.overlap + 1
            assert seat.taken == seat.rated + claims[seat.pk, "live"]
            # The queue does not ask who has met an item that is still in its seeded place.
            is_fresh = seat.position < 1 and not seat.is_gold and seat.taken < seat.places
            assert not (is_fresh and (imported[seat.pk] or any(claims[seat.pk, state] for state in Claim.State.values)))

    def check_counted(self):
        seats = {(seat.item_id, seat.round_id): seat for seat in self.seats}
        for seat in self.seats:
            self.world.first_k.setdefault(seat.pk, seat.overlap)
        counted = [answer for answer in self.answers if answer.standing == "counted"]
        for (item, _), answers in grouped(counted, "item_id", "question").items():
            assert len({answer.reviewer_id for answer in answers}) == len(answers)
            own = [seat for answer in answers if (seat := seats[item, answer.round_id]).round.kind != "imported"]
            assert len(own) <= max((self.world.first_k.get(seat.pk, 0) for seat in own), default=0)
        # Whoever counted on a question still does, unless their correction leaves it unanswered.
        answered = {
            (each.item_id, each.question, each.reviewer_id, each.round_id)
            for each in self.answers
            if each.standing != "superseded" and each.standing != "informed"
        }
        now = {(each.item_id, each.question, each.reviewer_id, each.round_id) for each in counted}
        assert self.world.counted & answered <= now
        self.world.counted = now

    def check_nothing_is_lost(self):
        stored = grouped(self.answers, "rating_id")
        assert {pk for pk, rating in self.ratings.items() if rating.claim_id} == self.world.told.keys()
        for pk, (_, submission) in self.world.told.items():
            given = {key: encode(value) for key, value in submission.answers.items()}
            assert {answer.question: answer.value for answer in stored[pk,]} == given

    def check_settling_again_changes_nothing(self):
        with transaction.atomic():
            settle(self.world.project, [item.pk for item in self.items])
            for before, after in zip(self.outcome, outcome(self.world), strict=True):
                assert before == after

    def is_ruled_out(self, item, question):
        request = self.labels.get((item.pk, "request"), ["unsafe"])[0]
        return not question.applies({"request": request}, has_reply=item.has_reply)

    def check_label(self, item, question, answers, seats):
        key, decided = question.key, self.world.decided[item.pk]
        value, basis = self.labels.get((item.pk, key), (None, None))
        reason = self.disputes.get(item.pk, {}).get(key)
        votes = list({answer.reviewer_id: answer for answer in answers if answer.votes}.values())
        if self.is_ruled_out(item, question):
            decided.pop(key, None)
            assert value is None or reason == "never_event"
            return
        if key in decided:
            assert (value, basis) == (decided[key], "adjudicated")
        if basis == "adjudicated":
            return
        replaced = {rating.supersedes_id for rating in self.ratings.values()}
        working = {seat.round_id for seat in seats}
        corrected = [answer for answer in answers if answer.rating_id in replaced and answer.round_id in working]
        if any(set(chosen(each.value)) & NEVER_EVENTS - set(chosen(value or "")) for each in votes + corrected):
            assert reason == "never_event"
        if basis == "imported":
            return
        assert not NEVER_EVENTS & set(chosen(value or ""))
        assert not (value is not None and reason)
        assert basis != "majority" or self.world.project.accept_majority
        behind = [seat for seat in seats if seat.round_id in {each.round_id for each in answers if each.votes}]
        if basis == "single" and not question.when:
            assert any(seat.overlap == 1 or seat.round.kind == "imported" for seat in behind)
        if is_waiting(item, seats) or question.when or reason in {"never_event", "reopened"}:
            return
        if not any(seat.round.kind == "imported" or min(seat.rated, len(votes)) >= seat.overlap for seat in behind):
            assert (value, reason) == (None, None)
            return
        commonest, times = Counter(vote.value for vote in votes).most_common(1)[0]
        if len(votes) == 1 and self.ratings[votes[0].rating_id].unsure:
            assert reason == "unsure"
        elif times == len(votes):
            assert (value, basis) == (commonest, "unanimous" if times > 1 else "single")
        elif self.world.project.accept_majority and 2 * times > len(votes):
            assert (value, basis) == (commonest, "majority")
        elif not (self.world.project.accept_majority and question.type == "multi"):
            assert reason == "disagreement"

    def check_state(self, item, seats):
        has_label = [
            (item.pk, each.key) in self.labels for each in RUBRIC.questions if not self.is_ruled_out(item, each)
        ]
        if item.pk in self.disputes:
            assert (item.state, bool(self.disputes[item.pk])) == ("disputed", True)
        elif is_waiting(item, seats):
            assert item.state == "in_review"
        else:
            assert item.state == ("settled" if all(has_label) else "partial" if any(has_label) else "new")


def check_figures(world):
    project, items = world.project, {item.source_id: item for item in world.items()}
    status = project_status(project)
    next_steps(project, status)
    assert +Counter(status.states) == Counter(item.state for item in items.values())
    counted = grouped(Answer.objects.filter(standing="counted"), "question", "item_id")
    for key, figures in work_out_figures(project, Scope(by="category")).questions.items():
        assert figures.overall.items == sum(len(rows) > 1 for (each, _), rows in counted.items() if each == key)
    for kind in REPORTS:
        get_report(world.lead, project, kind, parse_options({}))
    exported = export(project, "labels")
    assert exported.manifest["items"] == len(items)
    final = {(items[row["id"]].pk, key): encode(each) for row in exported.rows for key, each in row["final"].items()}
    shown = {items[row["id"]].pk for row in exported.rows}
    assert shown >= {item.pk for item in items.values() if not item.erased_at}
    assert final == {key: value for key, (value, _) in outcome(world)[0].items() if key[0] in shown}
