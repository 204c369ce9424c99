"""Ratings, decisions, trials and publishings in random order, checked against the model after every step."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from random import Random

import pytest
from django.db.models import F
from django.utils import timezone

from labeling.adjudication.actions import decide
from labeling.adjudication.answers import with_unsettled_parents
from labeling.agreement.figures import work_out_figures
from labeling.agreement.scope import Scope
from labeling.helpers.values import chosen
from labeling.models import Answer, Claim, Dispute, FinalLabel, Item, Round, RoundItem
from labeling.review.actions import submit_rating
from labeling.review.submissions import Submission, asked_of
from labeling.revision.publishing import dry_run, publish
from labeling.revision.trials import fresh_items, start_trial
from labeling.settlement.queries import final_answers
from labeling.stats.alpha import alpha
from labeling.stats.patterns import Patterns
from rubrics.queries import current_version
from tests.exports.making import export
from tests.factories import make_item, make_member, make_project, make_round
from tests.labeling.revision.chains import CATEGORIES, FIRST, Step, as_rubric, edit

MIN_ITEMS = 3


@dataclass
class Given:
    """An answer in the model."""

    item: Item
    question: str
    options: frozenset
    in_doubt: bool = False
    is_current: bool = True

    def take_through(self, step):
        self.in_doubt |= self.question not in step.after
        self.in_doubt |= step.reopens(self.question, self.options, self.item.category)
        self.is_current &= not step.changes_meaning(self.question, self.item.category)
        self.options = step.map(self.question, self.options)


class World:
    def __init__(self, seed):
        self.random = Random(seed)
        self.project = make_project("chained", as_rubric(FIRST), verdict_min_items=MIN_ITEMS)
        self.lead = make_member(self.project, "lead")
        self.reviewers = [make_member(self.project) for _ in range(3)]
        self.text, self.known_texts, self.steps = FIRST, [FIRST], []
        self.items, self.claims, self.given = [], {}, {}
        self.held = {}  # question and category -> the items that had ratings when its meaning changed
        self.add_items()

    def add_items(self):
        items = [make_item(self.project, category=name) for name in CATEGORIES for _ in range(MIN_ITEMS)]
        self.items += items
        make_round(self.project, items)

    def claim(self, reviewer):
        """Takes a place as the queue does, but in an order that does not depend on the ids."""
        free = RoundItem.objects.filter(round__state=Round.State.OPEN, taken__lt=F("places"))
        seats = list(free.exclude(ratings__reviewer=reviewer).order_by("-priority", "round", "item"))
        if reviewer in self.claims or not seats:
            return
        seat = self.random.choice(seats[:2] + seats[-1:])
        RoundItem.objects.filter(pk=seat.pk).update(taken=F("taken") + 1)
        claim = Claim.objects.create(
            project=self.project,
            round_item=seat,
            reviewer=reviewer,
            version=seat.round.version,
            place=seat.claims.count(),
            expires_at=timezone.now() + timedelta(days=1),
        )
        self.claims[reviewer] = claim, asked_of(seat, claim.version.rubric)

    def submit(self, reviewer):
        if reviewer not in self.claims:
            return
        claim, (asked, settled) = self.claims.pop(reviewer)
        item = claim.round_item.item
        answers = self.answers(item, claim.version.rubric, asked, settled)
        assert answers
        rating = submit_rating(reviewer, claim.pk, Submission(answers)).rating
        for answer in rating.answers.all():
            self.given[answer.pk] = given = Given(item, answer.question, frozenset(chosen(answer.value)))
            if claim.version.number:
                for step in self.steps[claim.version.number - 1 :]:
                    given.take_through(step)
            else:
                self.follow_trial(answer)
            if not self.given[answer.pk].is_current:
                # It is evidence on the earlier meaning, whose verdict it may tip.
                for category in CATEGORIES:
                    self.held.pop((answer.question, category), None)

    def follow_trial(self, answer):
        """A trial's answer begins its life in the model when the trial is published."""
        trial = answer.rating.version.trial
        since = trial.published_as or trial.base
        given = self.given[answer.pk] = Given(answer.item, answer.question, frozenset(chosen(answer.value)))
        tried = trial.version.rubric.question(answer.question)
        if tried not in since.rubric.questions:
            since = trial.base
            given.in_doubt, given.is_current = True, tried in since.rubric.questions
        for step in self.steps[since.number - 1 :]:
            given.take_through(step)

    def answers(self, item, rubric, asked, settled):
        """Reviewers mostly agree, and less so on dosing."""
        answers = {}
        for question in rubric.questions:
            if question.key in asked and question.applies(settled | answers, has_reply=True):
                slips = self.random.random() < (0.5 if item.category == "dosing" else 0.1)
                pick = self.random.randrange(60) if slips else self.items.index(item)
                option = question.option_keys[pick % len(question.options)]
                answers[question.key] = [option] * (pick % 4 > 0) if question.type == "multi" else option
        return answers

    def rate(self):
        for _ in range(self.random.randint(1, 4)):
            for reviewer in self.random.sample(self.reviewers, 2):
                self.submit(reviewer)
                self.claim(reviewer)

    def adjudicate(self):
        rubric = current_version(self.project).rubric
        for dispute in Dispute.objects.order_by("item")[:2]:
            settled = final_answers(rubric, [dispute.pk])[dispute.pk]
            asked = with_unsettled_parents(rubric, dispute.reasons, settled)
            answers = self.answers(dispute.item, rubric, asked, settled)
            decide(self.lead, dispute.item, answers)

    def try_out(self):
        text, category = edit(self.text, self.random), self.random.choice(CATEGORIES)
        if any(self.text.get(key) != options for key, options in text.items()):
            self.add_items()
            size = fresh_items(self.project).filter(category=category).count()
            start_trial(self.lead, self.project, as_rubric(text), category=category, size=size, with_before=False)
            self.known_texts += [text] * 3

    def publish(self):
        text = self.random.choice(self.known_texts) if self.random.random() < 0.4 else edit(self.text, self.random)
        if text == self.text:
            return
        step = Step(self.text, text).choose(self.random)
        labels, figures, rubric = self.labels(), self.figures(), as_rubric(text, step.declared)
        used = [*labels.items(), *(((each.item, each.question), each.options) for each in self.votes())]
        reopened = {(item, key) for (item, key), options in used if step.reopens(key, options, item.category)}
        foreseen = dry_run(self.lead, self.project, rubric).summary()

        impact, version = publish(self.lead, self.project, rubric)

        assert impact.summary() == foreseen
        assert impact.reopened_items == len({item for item, _ in reopened})
        self.text = text
        self.known_texts.append(text)
        self.steps.append(step)
        for given in self.given.values():
            given.in_doubt |= (given.item, given.question) in reopened
            given.take_through(step)
        tried = Answer.objects.filter(rating__version__trial__published_as=version)
        for answer in tried:
            self.follow_trial(answer)
        self.check_carried(step, labels, reopened, {answer.item for answer in tried})
        for key, question in figures.items():
            for category, cell in question.by.items():
                if cell.verdict == "revise" and step.changes_meaning(key, category):
                    rated = Answer.objects.filter(question=key).exclude(round__selection="random")
                    self.held[key, category] = set(rated.values_list("item", flat=True))

    def check_carried(self, step, before, reopened, tried):
        after = self.labels()
        for (item, key), options in before.items():
            if item not in tried:
                is_gone = (item, key) in reopened or key not in step.after
                waits_for_parent = key == "frame" and (item, "request") not in after and (item, key) not in after
                assert after.get((item, key)) == (None if is_gone or waits_for_parent else step.map(key, options))

    def labels(self):
        current = FinalLabel.objects.current().select_related("item")
        return {(label.item, label.question): frozenset(chosen(label.value)) for label in current}

    def votes(self):
        return [self.given[pk] for pk in Answer.objects.filter(votes=True).values_list("pk", flat=True)]

    def figures(self):
        return work_out_figures(self.project, Scope(by="category")).questions

    def check_labels(self):
        """No vote is one that a change put in doubt, and a label that nobody decided is what two or more said."""
        votes = defaultdict(dict)
        for answer in Answer.objects.filter(votes=True).order_by("pk"):
            given = self.given[answer.pk]
            assert (given.in_doubt, given.options) == (False, set(chosen(answer.mapped_value)))
            votes[answer.item_id, answer.question][answer.reviewer_id] = given.options
        for label in FinalLabel.objects.current():
            assert set(chosen(label.value)) <= self.text[label.question].keys()
            if label.basis != "adjudicated":
                assert len(votes[label.item_id, label.question]) >= 2

    def check_agreement(self):
        """An item that was rated in two rounds under two pooled meanings counts with its first round alone."""
        figures, by_item, counted = self.figures(), defaultdict(list), defaultdict(dict)
        for answer in Answer.objects.filter(standing="counted").select_related("item").order_by("round"):
            if self.given[answer.pk].is_current:
                by_item[answer.item, answer.question].append(answer)
        for (item, key), answers in by_item.items():
            if len({each.meaning for each in answers}) > 1:
                answers = [each for each in answers if each.round_id == answers[0].round_id]
            if len({each.reviewer_id for each in answers}) > 1:
                counted[key, item.category][item.pk] = [self.given[each.pk].options for each in answers]
        for key, question in figures.items():
            for category, cell in question.by.items():
                rated = counted[key, category]
                assert (cell.items, cell.ratings) == (len(rated), 2 * len(rated)), (key, category)
                if key != "findings":
                    options = [frozenset(each) for each in sorted(self.text[key])]
                    level = "ordinal" if key == "reply" else "nominal"
                    assert cell.alpha == alpha(Patterns.from_labels(rated.values(), options), level), (key, category)
                if (key, category) in self.held:
                    if len(rated.keys() - self.held[key, category]) < MIN_ITEMS:
                        assert cell.verdict == "revise", (key, category)
                    else:
                        del self.held[key, category]

    def finish(self):
        for _ in range(300):
            for reviewer in self.reviewers:
                self.submit(reviewer)
                self.claim(reviewer)
            if not self.claims:
                if not Dispute.objects.exists():
                    return
                self.adjudicate()
        pytest.fail("The work never ends.")


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 36, 123, 149])
def test_labels_agreement_and_exports_follow_the_model_through_any_chain_of_versions(db, monkeypatch, seed):
    monkeypatch.setattr("labeling.stats.alpha.RESAMPLES", 10)  # no interval is read
    world = World(seed)
    for _ in range(4):
        world.rate()
    steps = [world.rate, world.publish, world.adjudicate, world.try_out]
    for step in world.random.choices(steps, [8, 8, 2, seed % 2], k=16):
        step()
        world.check_labels()
        world.check_agreement()

    world.finish()

    world.check_labels()
    world.check_agreement()
    labels = world.labels()
    for item in world.items:
        expected = world.text.keys() - ({"frame"} if labels.get((item, "request")) != {"b"} else set())
        assert {key for each, key in labels if each == item} == expected
    assert set(Item.objects.values_list("state", flat=True)) == {"settled"}
    by_id = {item.source_id: item for item in world.items}
    exported = {
        (by_id[row["id"]], key): frozenset(answer)
        for row in export(world.project, "labels").rows
        for key, answer in row["final"].items()
    }
    assert exported == labels
