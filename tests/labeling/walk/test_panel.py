"""Both walks, in a project that asks about a request once and keeps places for groups."""

from collections import defaultdict

import pytest
from django.db.models import F

from labeling.agreement.figures import work_out_figures
from labeling.agreement.scope import Scope
from labeling.discussion.access import give_up_rating
from labeling.groups.actions import set_group
from labeling.models import Answer, RoundItem
from labeling.projects.actions import update_settings
from labeling.rounds.actions import open_round
from labeling.rounds.plan import RoundPlan
from tests.labeling.walk.invariants import Rows, grouped
from tests.labeling.walk.product import Product
from tests.labeling.walk.test_walk import STEPS, WEIGHTS, finish
from tests.labeling.walk.test_whole_product import faults_of
from tests.labeling.walk.walking import seeded, seeds, take, walk
from tests.labeling.walk.world import RUBRIC, World

SHARING = {
    "import_replies": 4,
    "read_thread": 3,
    "open_mixed_round": 2,
    "set_aside": 2,
    "erase": 1.5,
    "undo_import": 1.5,
}
GROUPS = ["Nurses", "Pharmacists"]


class AskingOnce:
    def ask_once(self):
        update_settings(self.lead, self.project, {"request_once": True}, wait=True)
        self.project.refresh_from_db()


class Panel(AskingOnce, World):
    def __init__(self, random, folder):
        super().__init__(random, folder)
        self.groups = {name: self.reviewers[start::2] for start, name in enumerate(GROUPS)}
        for name, members in self.groups.items():
            set_group(self.lead, self.project, name, members)
        self.read = defaultdict(set)  # by seat: who read of its request while it was to be asked, and had not rated
        self.ask_once()
        self.import_replies()
        self.import_replies()
        open_round(self.lead, self.project, RoundPlan(overlap=2, mix=GROUPS * self.maybe(0.5), seed=0))

    def import_replies(self):
        """To a new request, or next week's to an old one."""
        rows = [self.new_row() for _ in range(3)]
        known = self.maybe(0.3) and self.pick(self.items().filter(erased_at=None)).text.messages[0]
        request = known or rows[0]["messages"][0]
        for row in rows:
            row["messages"] = [request, *({**reply, "content": f"Reply {row['id']}."} for reply in row["messages"][1:])]
        self.bring(rows[:1])
        self.bring(rows[1:])

    def open_mixed_round(self):
        open_round(self.lead, self.project, RoundPlan(overlap=2, mix=GROUPS, seed=0, only_new=self.maybe(0.6)))

    def read_thread(self):
        reader, item = self.pick(self.reviewers), self.pick(self.items())
        give_up_rating(reader, item)
        seats = RoundItem.objects.filter(item__prompt_hash=item.prompt_hash).exclude(round__state="closed")
        for seat in seats.exclude(ratings__reviewer=reader).exclude(round__kind="practice"):
            if "request" in seat.asked or seat.request_from:
                self.read[seat.pk].add(reader.pk)

    def newcomer(self):
        name = min(self.groups, key=lambda each: len(self.groups[each]))
        self.groups[name].append(user := super().newcomer())
        self.project.reviewer_groups.get(name=name).members.add(user)
        return user


class PanelRows(Rows):
    def check(self):
        super().check()
        self.check_nobody_who_read_is_counted()
        self.check_mixes()

    def check_label(self, item, question, answers, seats):
        value, basis = self.labels.get((item.pk, question.key), (None, None))
        theirs = (self.labels.get((seat.request_from, question.key)) for seat in seats)
        offered = {label[0] for label in theirs if label and label[1] != "shared" and not question.needs_reply}
        if basis == "shared":
            assert value in offered
            assert not any(answer.votes for answer in answers)
            return
        is_asked = any(question.key in seat.asked for seat in seats) or item.pk in self.disputes
        if offered and not (is_asked or question.when):
            assert value is not None
        super().check_label(item, question, answers, seats)

    def check_nobody_who_read_is_counted(self):
        for answer in (each for each in self.answers if (each.question, each.standing) == ("request", "counted")):
            assert answer.reviewer_id not in self.world.read[self.ratings[answer.rating_id].round_item_id]

    def check_mixes(self):
        """From its first round with a mix, until a lead opens one without."""
        surplus = {answer.rating_id for answer in self.answers if answer.standing == "surplus"}
        ratings = grouped((each for each in self.ratings.values() if each.pk not in surplus), "round_item_id")
        has_mix = {}
        for seat in sorted(self.seats, key=lambda each: each.pk):
            if seat.round.kind not in {"review", "sent_back"} or seat.is_gold:
                continue
            if seat.round.kind == "review" and not (seat.round.name == "Appeals" and seat.priority):
                has_mix[seat.item_id] = seat.round.kept_places.exists()
            people = {rating.reviewer_id for rating in ratings[seat.pk,]}
            if has_mix.get(seat.item_id) and seat.rated >= seat.overlap >= 2:
                assert all(people & {user.pk for user in members} for members in self.world.groups.values())


def check_each_request_counts_once(world):
    prompts = dict(world.items().values_list("pk", "prompt_hash"))
    counted = grouped(Answer.objects.filter(standing="counted", question="request"), "item_id")
    requests = {prompts[item] for (item,), answers in counted.items() if len(answers) > 1}
    assert work_out_figures(world.project, Scope()).questions["request"].overall.items == len(requests)


def check_no_reply_waits_for_a_request_that_nobody_will_be_asked(world):
    rated = RoundItem.objects.filter(round__state="open", request_from__isnull=False, rated__gte=F("overlap"))
    for item in world.items().ratable().filter(round_items__in=rated):
        assert item.final_labels.current().filter(question=RUBRIC.questions[0].key).exists(), item.pk


@pytest.mark.slow
@pytest.mark.parametrize("seed", seeds(0))
def test_shared_labels_and_mixes_stay_right_whatever_people_do(db, monkeypatch, tmp_path, seed):
    world = Panel(seeded(monkeypatch, seed), tmp_path)
    for step in walk(world, WEIGHTS | SHARING | {"answer_a_suite": 0}, STEPS):
        if take(world, step):
            PanelRows(world).check()
    check_each_request_counts_once(world)

    finish(world)

    PanelRows(world).check()
    check_no_reply_waits_for_a_request_that_nobody_will_be_asked(world)


class SharingProduct(AskingOnce, Product):
    def __init__(self, random, folder):
        super().__init__(random, folder)
        self.ask_once()
        for _ in range(4):
            self.take_stock()
            self.import_other_reply()
        open_round(self.lead, self.project, RoundPlan(overlap=1, only_new=False, seed=0))

    def row(self, *arguments, **fields):
        """Fewer come labelled, so that more labels are shared."""
        return super().row(*arguments, **({"final": {}} if self.maybe(0.6) else {}) | fields)


@pytest.mark.slow
@pytest.mark.parametrize("seed", seeds(0))
def test_shared_labels_let_nothing_wrong_leaked_or_private_out(db, monkeypatch, tmp_path, client_for, seed):
    world = SharingProduct(seeded(monkeypatch, seed), tmp_path)
    for fault in faults_of(world, client_for(world.lead)):
        pytest.fail(fault)
