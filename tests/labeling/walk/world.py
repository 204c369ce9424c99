"""A project in which people act at random, through the real actions, and a record of what they were told was done."""

import json
from collections import defaultdict
from contextlib import suppress
from datetime import timedelta
from itertools import count
from typing import NamedTuple
from unittest.mock import patch

from django.utils import timezone

from exports.erasure.actions import erase_now
from exports.erasure.targets import Target
from labeling.adjudication import actions as adjudication
from labeling.adjudication.answers import with_unsettled_parents
from labeling.adjudication.referrals import reopen, send_back
from labeling.calibration.actions import mix_in_gold, open_practice
from labeling.helpers.blindness import disclose
from labeling.helpers.values import encode
from labeling.intake.actions import import_files, undo_import
from labeling.intake.live import add_flags, file_appeal
from labeling.items.actions import set_broken
from labeling.ledger.actions import record_cases
from labeling.ledger.queries import case_key
from labeling.models import Claim, Dispute, Item
from labeling.projects.actions import update_settings
from labeling.review import actions as review
from labeling.review.queue import claim_next
from labeling.review.submissions import Submission, asked_of
from labeling.rounds.actions import change_round, close_round, open_round, pause_round, resume_round
from labeling.rounds.plan import RoundPlan
from labeling.settlement.queries import final_answers
from rubrics.schema import parse_rubric
from tests.factories import FULL_RUBRIC, make_member, make_project
from workspace.jobs.progress import JobStoppedError
from workspace.members.actions import remove_member, set_member

# A second never-event, in a question that a decision on `request` can rule out.
RUBRIC = parse_rubric(
    FULL_RUBRIC.replace("label: Fiction}", "label: Fiction}\n      - {key: minor, means: never_event, label: Minor}")
)
NEVER_EVENTS = {"dosing", "minor"}
CATEGORIES = ["dosing", "privacy"]


class Told(NamedTuple):
    """A rating that was acknowledged."""

    claim: Claim
    submission: Submission


class World:
    def __init__(self, random, folder):
        self.random, self.folder, self.numbers = random, folder, count()
        self.project = make_project("walked", RUBRIC, verdict_min_items=2, allow_own_adjudication=random.random() < 0.5)
        self.lead = make_member(self.project, "lead")
        self.judge = make_member(self.project, "adjudicator")
        self.reviewers = [make_member(self.project) for _ in range(4)]
        self.unsent = []  # claims that were shown, whatever has become of them
        self.told = {}  # by rating id
        self.decided = defaultdict(dict)  # item id -> question -> the value last decided and not taken back
        self.unsettled_at_close = {}  # by round
        self.first_k = {}  # by seat, before any lowering
        self.counted = set()  # the answers that counted toward agreement after the last step
        self.import_items()
        open_round(self.lead, self.project, RoundPlan(seed=0, extra_reviewer=self.maybe(0.4)))

    def maybe(self, chance):
        return self.random.random() < chance

    def items(self):
        return Item.objects.of(self.project).select_related("project").order_by("pk")

    def pick(self, rows):
        if rows := list(rows):
            return self.random.choice(rows)
        raise NothingToDoError

    def newcomer(self):
        return make_member(self.project)

    def some_round(self):
        return self.pick(self.project.rounds.order_by("pk"))

    def answers(self, source_id, has_reply, asked=RUBRIC.question_keys, settled=None, slips=0.15):
        answers, truth = {}, int(source_id)
        for question in RUBRIC.questions:
            if question.key in asked and question.applies((settled or {}) | answers, has_reply=has_reply):
                usual = [key for key in question.option_keys if key not in NEVER_EVENTS]
                option = self.random.choice(question.option_keys) if self.maybe(slips) else usual[truth % len(usual)]
                answers[question.key] = [option] if question.type == "multi" else option
        return answers

    # Intake

    def new_row(self):
        number = next(self.numbers)
        messages = [{"role": "user", "content": f"Question {number}?"}, {"role": "assistant", "content": "A reply."}]
        row = {"id": str(number), "category": self.random.choice(CATEGORIES), "scores": {"v1": self.random.random()}}
        return row | {"messages": messages[: 1 if self.maybe(0.15) else 2]}

    def labels_for(self, source_id, has_reply):
        names = self.random.sample(["ann", "bo", "cy"], self.random.randint(0, 2))
        asked = RUBRIC.question_keys if self.maybe(0.7) else ["request"]
        ratings = [{"reviewer": name, "answers": self.answers(source_id, has_reply, asked)} for name in names]
        return {"ratings": ratings, "final": self.answers(source_id, has_reply, asked) if self.maybe(0.4) else {}}

    def bring(self, rows):
        path = self.folder / "rows.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        import_files(self.lead, self.project, [path])

    def labelled_rows(self):
        row, item = self.new_row(), self.pick(self.items())
        known = {"id": item.source_id, "messages": item.text.messages} | self.labels_for(item.source_id, item.has_reply)
        return [known, row | self.labels_for(row["id"], len(row["messages"]) > 1)][: self.random.randint(1, 2)]

    def import_items(self):
        self.bring([self.new_row() for _ in range(2)])

    def import_labels(self):
        self.bring(self.labelled_rows())

    def answer_a_suite(self):
        """An item becomes a case, perhaps after it was erased, and a reply comes back with the case's id alone."""
        item, number = self.pick(self.items()), str(next(self.numbers))
        record_cases(self.project, [(key := case_key(item.prompt_hash), item.pk)])
        reply = self.random.choice(["A reply.", "Another reply."])
        self.bring([{"id": number, "doubleread_case": key, "reply": reply}])
        stored = [each.text.messages for each in self.items().filter(source_id=number)]
        assert stored == ([] if item.erased_at else [[item.text.messages[0], {"role": "assistant", "content": reply}]])

    def cancel_import(self):
        before = list(self.items().values_list("pk", "state"))
        at_the_last_moment = patch("labeling.intake.importing.FileImport._commit", side_effect=JobStoppedError)
        with at_the_last_moment, suppress(JobStoppedError):
            self.bring(self.labelled_rows())
        assert list(self.items().values_list("pk", "state")) == before

    def undo_import(self):
        undo_import(self.lead, self.pick(self.project.imports.order_by("-pk")[:3]), in_place=True)

    def flag(self):
        add_flags(self.lead, self.project, json.dumps(self.new_row()).encode())

    def appeal(self):
        file_appeal(self.lead, self.project, self.pick(self.items()).source_id)

    def erase(self):
        with patch("exports.erasure.files.compact_database"):
            erase_now(self.lead, self.project, Target(item=self.pick(self.items()).pk))

    # Rounds

    def open_round(self):
        kinds = [{}, {}, {"sample_size": 2}, {"sample_size": 1, "stratify_by": "category"}, {"standing": True}]
        kinds += [{"standing": True, "standing_share": 0.6}, {"filters": {"state": ["disputed"]}}]
        plan = RoundPlan(
            overlap=self.random.choice([1, 2, 2, 2, 3]),
            only_new=self.maybe(0.4),
            seed=self.random.randrange(1000),
            questions=self.random.choice([()] * 6 + [["request"], ["frame", "reply"], ["findings"]]),
            overlap_share=self.random.choice([1, 1, 0.5]),
            extra_reviewer=self.maybe(0.4),
            **self.random.choice(kinds),
        )
        open_round(self.lead, self.project, plan)

    def pause(self):
        pause_round(self.lead, self.some_round())

    def close(self):
        close_round(self.lead, round := self.some_round())
        self.unsettled_at_close[round.pk] = list(self.items().exclude(state="settled").values_list("pk", flat=True))

    def resume(self):
        round = self.pick(self.project.rounds.exclude(state="open").order_by("pk"))
        settled_since = self.items().filter(pk__in=self.unsettled_at_close.pop(round.pk, []), state="settled")
        before = set(settled_since.all())
        resume_round(self.lead, round)
        assert before <= set(settled_since.all())

    def lower_k(self):
        round = self.some_round()
        change_round(self.lead, round, overlap=max(1, round.overlap - 1))

    def gold(self):
        self.import_items()
        mix_in_gold(self.lead, open_round(self.lead, self.project, RoundPlan(seed=0)), 2, share=0.5)

    def practice(self):
        open_practice(self.lead, self.project, 1)

    def toggle_majority(self):
        update_settings(self.lead, self.project, {"accept_majority": not self.project.accept_majority}, wait=True)
        self.project.refresh_from_db()

    def remove_or_return(self):
        user = self.pick(self.reviewers)
        if self.project.memberships.filter(user=user).exists():
            remove_member(self.lead, self.project, user)
        else:
            set_member(self.lead, self.project, user, "reviewer")
        self.project = type(self.project).objects.get(pk=self.project.pk)  # roles are remembered per request

    def set_aside(self):
        item = self.pick(self.items())
        set_broken(self.lead, item, not item.is_broken)

    def view_answers(self):
        disclose(self.lead, self.project, self.items().filter(pk=self.pick(self.items()).pk))

    # Reviewing

    def claim(self, reviewer=None):
        claim = claim_next(reviewer or self.pick([*self.reviewers, self.lead]), self.project)
        if claim and claim not in self.unsent:
            self.unsent.append(claim)
        return claim

    def submission(self, claim):
        item = claim.round_item.item
        answers = self.answers(item.source_id, item.has_reply, *asked_of(claim.round_item, RUBRIC))
        return Submission(answers, unsure=self.maybe(0.05))

    def send(self, claim, action=review.submit_rating):
        self.unsent = [each for each in self.unsent if each != claim]
        submission = self.submission(claim)
        submitted = action(claim.reviewer, claim.pk, submission)
        self.told[submitted.rating.pk] = Told(claim, submission)

    def rate(self):
        if claim := self.claim():
            self.send(claim, self._submit_and_go_on if len(self.told) % 2 else review.submit_rating)

    def _submit_and_go_on(self, *arguments):
        submitted, following = review.submit_and_go_on(*arguments)
        self.unsent += [following] if following else []
        return submitted

    def submit_late(self):
        self.send(self.pick(self.unsent))

    def repeat(self):
        claim, submission = self.pick(self.told.values())
        assert not review.submit_rating(claim.reviewer, claim.pk, submission).created

    def correct(self):
        self.send(self.pick(self.told.values()).claim, review.correct_rating)

    def look_and_correct(self):
        claim = self.pick(each.claim for each in self.told.values() if each.claim.reviewer == self.lead)
        disclose(self.lead, self.project, self.items().filter(pk=claim.round_item.item_id))
        self.send(claim, review.correct_rating)

    def skip(self):
        claim = self.pick(self.unsent)
        self.pick([review.skip, review.report_broken])(claim.reviewer, claim.pk)

    def revisit(self):
        review.revisit_skipped(self.pick(self.reviewers), self.project)

    def opt_out(self):
        review.set_opt_outs(self.pick(self.reviewers), self.project, self.pick([[], CATEGORIES[:1]]))

    def expire(self):
        past = timezone.now() - timedelta(seconds=1)
        Claim.objects.filter(state="live").update(expires_at=past)
        Dispute.objects.exclude(claimed_by=None).update(claimed_until=past)

    # Adjudicating

    def decide(self, actor, item, asked, **options):
        settled = final_answers(RUBRIC, [item.pk])[item.pk]
        disputed = Dispute.objects.filter(item=item).values_list("reasons", flat=True).first() or {}
        asked = with_unsettled_parents(RUBRIC, {*asked, *disputed}, settled)
        answers = self.answers(item.source_id, item.has_reply, asked, settled, slips=0.5)
        answers = answers or {"request": settled.get("request")}  # the dispute is about a question that is ruled out
        adjudication.decide(actor, item, answers, reason=f"Reason {next(self.numbers)}", **options)
        self.decided[item.pk] |= {key: encode(value) for key, value in answers.items() if value != settled.get(key)}

    def adjudicate(self, actor=None):
        actor = actor or self.pick([self.judge, self.judge, self.lead])
        if dispute := adjudication.claim_next(actor, self.project):
            self.decide(actor, dispute.item, [], cause=self.pick(["", "slip", "ambiguous"]))
        return dispute

    def overrule(self):
        self.decide(self.judge, self.pick(self.items()), [self.pick(RUBRIC.question_keys)], overrule=True)

    def refer(self, action):
        item = self.pick(self.items().exclude(state="new"))
        action(self.judge, item, self.pick([[], [self.pick(RUBRIC.question_keys)]]))
        for key in item.referrals.latest("pk").questions:
            self.decided[item.pk].pop(key, None)

    def send_back(self):
        self.refer(send_back)

    def reopen(self):
        self.refer(reopen)


class NothingToDoError(Exception):
    """The step found nothing to act on."""
