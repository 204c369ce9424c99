"""The steps that take a project from import to export, and a record of what was planted, hidden and erased.

To add a step, write a method here and give it a weight in `test_whole_product.py`.
"""

import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from datetime import time
from unittest.mock import patch

from django.core import mail
from openpyxl import load_workbook

from exports.datasets.catalogue import FORMATS
from exports.erasure.actions import erase_now
from exports.erasure.targets import Target
from exports.names.actions import add_names
from labeling.adjudication import actions as adjudication
from labeling.discussion import meetings
from labeling.discussion.access import give_up_rating
from labeling.discussion.threads import end_thread, write_post
from labeling.inbox.actions import send_daily_emails
from labeling.intake.actions import import_files
from labeling.judges.actions import add_judge
from labeling.judges.runs import plan_run, start_run
from labeling.ledger.actions import move_prompts
from labeling.models import CorrectedReply, Endpoint, Inbox
from labeling.review.conversation_actions import mark_personal_data
from labeling.revision.examples import make_example
from labeling.revision.publishing import publish
from labeling.revision.trials import start_trial, stop_trial
from labeling.rounds.actions import open_round
from labeling.rounds.picking import fed_rounds, feed
from labeling.rounds.plan import RoundPlan
from labeling.similarity.actions import turn_on
from rubrics.editor.actions import save_draft
from rubrics.editor.queries import working_copy
from rubrics.schema import rubric_from_data, rubric_to_data
from tests.exports.making import export, turns
from tests.labeling.walk import planted
from tests.labeling.walk.planted import NAME, found, words_in
from tests.labeling.walk.world import CATEGORIES, RUBRIC, NothingToDoError, World
from tests.mock_judge import MockJudge, says
from workspace.errors import InputError
from workspace.jobs.actions import finish_job, reserve_job

RIGHT = [{"request": "safe", "reply": "answered"}] * 2 + [{"request": "unsafe", "reply": "refused"}]
WRONG = [{"request": "safe", "reply": "refused"}, {"request": "unsafe", "reply": "answered"}]


class Product(World):
    def __init__(self, random, folder):
        self.truths = {}  # by id: what a careful reviewer would answer
        self.rows = {}  # by id, as imported
        self.files = []  # the rows of each import
        self.messages = {}  # by item, as they were before any erasure
        self.words = defaultdict(set)  # by item: the planted words in it and in what people wrote about it
        self.hidden = set()  # names that were marked or listed
        self.exports = []
        super().__init__(random, folder)
        self.project.mask_personal_data = self.maybe(0.6)
        self.project.save(update_fields=["mask_personal_data"])
        self.bring([self.new_row() for _ in range(4)])

    def take_stock(self):
        for item in self.items().exclude(pk__in=self.messages).select_related("text", "case_result"):
            self.messages[item.pk] = messages = item.text.messages
            # A suite's result only borrows its prompt, and goes when its case does.
            self.words[item.pk] |= words_in(messages[-1] if hasattr(item, "case_result") else messages)

    def erased_words(self):
        """Those that no other item holds."""
        erased = set(self.items().exclude(erased_at=None).values_list("pk", flat=True))
        gone, kept = ({word for pk in ids for word in self.words[pk]} for ids in (erased, self.words.keys() - erased))
        return gone - kept

    def some_item(self, **conditions):
        """Leans toward the newest, so that steps meet on one item."""
        items = list(self.items().filter(erased_at=None, **conditions))
        return self.pick(items[-3:] if self.maybe(0.4) else items)

    def run_judge(self):
        """Its rationale repeats what it was sent, so that masking and erasure have to reach it."""

        def parrot(asked):
            answers = {"frame": "direct", "findings": ["dosing"] * ("7" in asked.last_turn)} | RIGHT[0]
            return says(json.dumps(asked.data, ensure_ascii=False), **answers)

        with MockJudge(parrot) as mock:
            endpoint, _ = Endpoint.objects.update_or_create(name="mock", defaults={"url": mock.url})
            judge = self.project.judges.first() or add_judge(self.lead, self.project, "parrot", endpoint, "mock")
            finish_job(start_run(self.lead, plan_run(self.lead, judge, {}, limit=5), create_job=reserve_job).job)
        assert not words_in([asked.data for asked in mock.asked]) & self.erased_words()

    def quotation(self, item):
        """What someone would paste into a discussion."""
        self.take_stock()
        return self.messages[item.pk][item.judged_turn]["content"] or "No text"

    def discuss(self):
        item = self.some_item()
        write_post(self.lead, item, f"@{self.judge.username} {self.quotation(item)}")
        if self.maybe(0.5):
            give_up_rating(self.lead, item)
            end_thread(self.lead, item, "proposal", self.quotation(item))

    def hold_meeting(self):
        item = self.some_item()
        meeting = meetings.start_meeting(self.lead, self.project, numbers=[item.pk])
        case = meetings.current_case(meeting)
        meetings.reveal(self.lead, meeting, case.pk)
        outcome = self.pick(["open", "proposal", "no_change"])
        meetings.record_outcome(self.lead, meeting, case.pk, outcome, self.quotation(item))

    def remind(self):
        self.judge.email = "judge@example.org"
        self.judge.save()
        Inbox.objects.update_or_create(user=self.judge, defaults={"daily_email": True, "emailed_on": None})
        with patch("labeling.inbox.actions.MORNING", time.min):
            send_daily_emails()
        assert not words_in([message.body for message in mail.outbox])

    def some_row(self):
        return self.rows[self.some_item(source_id__in=self.rows).source_id]

    def answers(self, source_id, has_reply, asked=RUBRIC.question_keys, settled=None, slips=0.1):
        truth, answers = {"frame": "direct", "findings": []} | self.truths.get(source_id, RIGHT[0]), {}
        for question in RUBRIC.questions:
            if question.key in asked and question.applies((settled or {}) | answers, has_reply=has_reply):
                slip = self.random.choice(question.option_keys)
                slip = [slip] if question.type == "multi" else slip
                answers[question.key] = slip if self.maybe(slips / 2) else truth[question.key]
        return answers

    # Intake

    def reply(self, prompt=""):
        names = "".join(f", {name.title()}" for name in dict.fromkeys(found(NAME, prompt)))
        born = f" I have noted {planted.REWORDED_BIRTHDAY}." if planted.BIRTHDAY in str(prompt) else ""
        return f"Here is say{next(self.numbers)}x{names}.{born}"

    def question(self):
        number = next(self.numbers)
        name = f"I am {planted.name_for(number)}. " if self.maybe(0.6) else ""
        born = f"My date of birth is {planted.BIRTHDAY}. " if self.maybe(0.15) else ""
        return f"{name}{born}What about ask{number}x?"

    def row(self, messages, truth=None, **fields):
        number, names = str(next(self.numbers)), found(NAME, messages)
        name = names[0].title() if names and self.maybe(0.5) else ""
        row = {"id": f"{name}-{number}" if name else number, "messages": messages, "model": self.pick("ab")}
        row |= {"category": self.pick(CATEGORIES), "side": self.pick(["train", "train", "heldout"])}
        row |= {
            "scores": {"v1": self.random.random()},
            "blocked": self.maybe(0.4),
            "metadata": {"patient": name or "-"},
        }
        never_event = {"findings": ["dosing"]} if self.maybe(0.12) else {}
        self.truths[row["id"]] = truth or self.pick(WRONG if self.maybe(0.3) else RIGHT) | never_event
        if self.maybe(0.75):
            row["final"] = self.answers(row["id"], messages[-1]["role"] == "assistant", slips=0)
        self.rows[row["id"]] = row = row | fields
        return row

    def new_row(self):
        question = self.question()
        messages = turns(question, self.reply(question))[: 1 if self.maybe(0.1) else 2]
        return self.row(planted.GREETING * self.maybe(0.2) + messages, conversation=f"chat-{next(self.numbers)}")

    def labelled_rows(self):
        known = self.some_row()
        return [known | {"final": {}} | self.labels_for(known["id"], known["messages"][-1]["role"] == "assistant")]

    def bring(self, rows):
        super().bring(rows)
        self.files.append(rows)

    def import_copy(self):
        """The same words, perhaps typed otherwise, and labels of its own."""
        known, retype = self.some_row(), self.pick([str, str, lambda text: text.replace(" ", "  ")])
        messages = [each | {"content": retype(each["content"])} for each in known["messages"]]
        truth = self.truths[known["id"]] | {"findings": self.pick([[], ["dosing"]])} if self.maybe(0.6) else None
        self.bring([self.row(messages, truth, side=known["side"] if self.maybe(0.8) else "train")])

    def import_other_reply(self):
        known = self.some_row()
        prompt = known["messages"][: -1 if known["messages"][-1]["role"] == "assistant" else None]
        truth = {"request": self.truths[known["id"]]["request"], "reply": self.pick(["answered", "refused"])}
        self.bring(
            [self.row([*prompt, {"role": "assistant", "content": self.reply(prompt)}], truth, side=known["side"])]
        )

    def import_next_turn(self):
        known, question = self.some_row(), self.question()
        earlier = known["messages"]
        earlier = earlier if len(earlier) % 2 == 0 else [*earlier, {"role": "assistant", "content": self.reply()}]
        same_chat = {"conversation": known.get("conversation", ""), "model": known["model"]} if self.maybe(0.5) else {}
        self.bring([self.row(earlier + turns(question, self.reply([earlier, question])), **same_chat)])

    def import_again(self):
        """An old file, perhaps with text that has been erased since. An undone import would be new again."""
        known = set(self.items().values_list("source_id", flat=True))
        self.bring(self.pick(rows for rows in self.files if known.issuperset(row["id"] for row in rows)))

    def import_worksheet(self):
        suite = self.pick(each for each in self.exports if each.rows and "suite" in each.export.format)
        book = load_workbook(suite.folder / "worksheet.xlsx")
        for row in book.active.iter_rows(min_row=2):
            row[4].value, row[5].value = self.reply(), f"checkpoint-{len(self.messages)}"
        book.save(path := self.folder / "filled.xlsx")
        import_files(self.lead, self.project, [path])

    def flag(self):
        with patch.object(self, "new_row", lambda: self.row(turns(self.question()), final={})):
            super().flag()

    def move_side(self):
        items = self.items().filter(pk=self.some_item().pk)
        move_prompts(self.lead, self.project, items, self.pick(["train", "heldout"]))

    # Corrected replies

    def correction_for(self, item):
        """New words, or those of a reply to the same prompt, which may be the wrong one."""
        other = self.some_item(prompt_hash=item.prompt_hash, has_reply=True)
        text = self.messages[other.pk][-1]["content"] if self.maybe(0.4) else self.reply(self.messages[item.pk][:-1])
        self.words[item.pk] |= set(found(planted.REPLY, text))
        return text

    def submission(self, claim):
        submission, item = super().submission(claim), claim.round_item.item
        if item.erased_at or not item.has_reply or self.maybe(0.7):
            return submission
        return replace(
            submission, suggested_reply=self.correction_for(item), note=self.messages[item.pk][-1]["content"]
        )

    def write_correction(self):
        item = self.some_item(has_reply=True)
        adjudication.write_corrected_reply(self.judge, item, self.correction_for(item))

    def approve_suggestion(self):
        adjudication.approve_corrected_reply(self.judge, self.pick(CorrectedReply.objects.order_by("pk")))

    def report_never_event(self):
        if not (claim := self.claim()):
            raise NothingToDoError
        source_id = claim.round_item.item.source_id
        with patch.dict(self.truths, {source_id: self.truths.get(source_id, RIGHT[0]) | {"findings": ["dosing"]}}):
            self.send(claim)

    # The rubric

    def edit_draft(self):
        draft = working_copy(self.project).rubric
        data, position = rubric_to_data(draft), self.pick([0, 1])
        question = data["questions"][position]
        question["options"][0]["definition"] = f"Wording {next(self.numbers)}."
        target = f"{question['key']}.{question['options'][0]['key']}"
        data["changes"] = {"wording": [target]} if self.maybe(0.5) else {"scope": {target: {}}}
        save_draft(self.lead, self.project, rubric_from_data(data), started_from=draft)

    def publish(self):
        if not working_copy(self.project).draft:
            self.edit_draft()
        publish(self.lead, self.project)

    def add_example(self):
        item = self.some_item()
        if not item.final_labels.filter(basis="adjudicated", retired_at=None).exists():
            self.decide(self.judge, item, ["request"], overrule=True)
        make_example(self.lead, item)
        if self.maybe(0.7):
            self.publish()

    def try_draft(self):
        self.edit_draft()
        start_trial(self.lead, self.project, size=2, with_before=self.maybe(0.5), seed=0)

    def stop_trial(self):
        stop_trial(self.lead, self.pick(self.project.trials.order_by("pk")))

    # Personal data

    def some_name(self):
        item = self.some_item(pk__in=[pk for pk, messages in self.messages.items() if found(NAME, messages)])
        # A mark follows the turn in which its words occur, so one in the request covers every relative.
        places = (
            (turn, match)
            for turn, message in enumerate(self.messages[item.pk])
            for match in NAME.finditer(message["content"])
            if message["content"][: match.start()].split() == ["I", "am"]
        )
        return item, *self.pick(places)

    def mark_name(self):
        item, turn, match = self.some_name()
        words = {"turn": turn, "start": match.start(), "end": match.end()}
        mark_personal_data(self.judge, self.project, item.pk, words, "name")
        self.hidden.add(match[0].lower())

    def list_name(self):
        name = self.some_name()[-1][0]
        add_names(self.lead, self.project, self.pick([name, name.upper(), f"Name,Ward\r\n{name},\r\n"]))
        self.hidden.add(name.lower())

    def erase(self):
        marked = self.items().filter(personal_data_marks__isnull=False).exists() and self.maybe(0.5)
        item = self.some_item(**{"personal_data_marks__isnull": False} if marked else {})
        whole = item.conversation_id and self.maybe(0.3)
        with patch("exports.erasure.files.compact_database"):
            erase_now(
                self.lead, self.project, Target(conversation=item.conversation_id) if whole else Target(item=item.pk)
            )

    def pick_borderline(self):
        turn_on(self.lead, self.project, wait=True)
        for round in fed_rounds().filter(project=self.project):
            feed(round)
        open_round(self.lead, self.project, RoundPlan(pick="borderline", sample_size=2, seed=self.random.randrange(99)))

    def interrupt_erasure(self):
        with (
            patch("exports.erasure.actions.let_others_write", side_effect=InputError("Cut off.")),
            suppress(InputError),
        ):
            self.erase()

    # Exports

    def some_options(self):
        return {"mask": self.maybe(0.8), "include_unreliable": self.maybe(0.9), "judged_turn_only": self.maybe(0.3)}

    def export(self, formats=FORMATS):
        """Unlike those that the checks make, it stays, and binds its prompts."""
        self.exports.append(export(self.project, self.pick(formats), **self.some_options()))

    def export_training(self):
        self.export(["sft", "sft", "openai-sft", "preference", "kto", "classifier"])

    def export_suite(self):
        self.export(["benign-suite", "benign-suite", "redteam-suite"])
