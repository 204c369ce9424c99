"""The whole product's walk, in a project whose rubric also compares replies."""

import pytest

from exports.pairs.actions import pair_checkpoints
from labeling.review.queue import claim_next
from labeling.revision.publishing import publish
from labeling.rounds.actions import open_round
from labeling.rounds.plan import RoundPlan
from rubrics.queries import current_version
from rubrics.schema import rubric_from_data, rubric_to_data
from tests.exports.readers import json_lines
from tests.factories import give_final
from tests.labeling.walk.outputs import Outputs
from tests.labeling.walk.planted import REPLY, exchanges_in, found
from tests.labeling.walk.product import Product
from tests.labeling.walk.test_whole_product import ADDING, OTHERS
from tests.labeling.walk.walking import seeded, seeds, take, walk
from tests.labeling.walk.world import RUBRIC
from workspace.jobs.actions import finish_owed

STEPS = 25
PAIRING = {"import_pair": 12, "pair_checkpoints": 8, "compare": 14, "settle_pair": 12, "export_preferences": 6}
ANSWERS = ["a", "a", "b", "b", "both_fine", "both_bad"]


class Pairing(Product):
    def __init__(self, random, folder):
        super().__init__(random, folder)
        data = rubric_to_data(current_version(self.project).rubric)
        data["questions"].append({"key": "better", "prompt": "Which is better?", "type": "compare"})
        publish(self.lead, self.project, rubric_from_data(data))

    def take_stock(self):
        super().take_stock()
        for pair in self.items().filter(compared_replies__isnull=False):
            self.words[pair.pk] = set()  # it only borrows them, and goes when either reply does

    def answers(self, source_id, has_reply, asked=RUBRIC.question_keys, settled=None, slips=0.1):
        is_asked = "better" in asked and str(source_id).startswith("pair")
        preference = {"better": self.pick(ANSWERS)} if is_asked else {}
        return super().answers(source_id, has_reply, asked, settled, slips) | preference

    def import_pair(self):
        """A known reply beside a new one."""
        known = self.rows[self.some_item(source_id__in=self.rows, has_reply=True).source_id]
        *prompt, reply = known["messages"]
        chosen, rejected = self.random.sample([reply["content"], self.reply(prompt)], 2)
        row = {"id": f"pair{next(self.numbers)}", "messages": prompt, "chosen": chosen, "rejected": rejected}
        self.bring([row | {"side": known["side"] if self.maybe(0.8) else "train"}])

    def pair_checkpoints(self):
        known = self.rows[self.some_item(source_id__in=self.rows, has_reply=True).source_id]
        prompt, other = known["messages"][:-1], "ba"["ab".index(known["model"])]
        self.bring(
            [self.row([*prompt, {"role": "assistant", "content": self.reply(prompt)}], model=other, side=known["side"])]
        )
        pair_checkpoints(self.lead, self.project, "a", "b")

    def compare(self):
        plan = RoundPlan(filters={"pair": "true"}, questions=["request", "better"], seed=0, only_new=self.maybe(0.5))
        round = open_round(self.lead, self.project, plan)
        for reviewer in self.reviewers[:2] * 2:
            if claim := claim_next(reviewer, self.project, round.pk):
                self.send(claim)

    def settle_pair(self):
        give_final(self.some_item(is_pair=True), {"better": self.pick(ANSWERS)})

    def export_preferences(self):
        self.export(["preference", "preference", "openai-dpo"])


class PairedOutputs(Outputs):
    def doubted_exchanges(self, facts):
        pairs = set(self.world.items().filter(is_pair=True).values_list("pk", flat=True))
        doubted = {pk for pk in pairs if pk in facts["disputes"] or facts["labels"].get((pk, "better")) == "both_bad"}
        replies = (each for pk in doubted for each in exchanges_in(self.world.messages[pk])[-2:])
        return super().doubted_exchanges(facts) | dict.fromkeys(replies, "bad or undecided pair's")

    def in_export(self, made, *, stays):
        yield from super().in_export(made, stays=stays)
        rows = [row for name in ("train", "validation") for row in json_lines(made.folder / f"{name}.jsonl")]
        taught = {tuple(found(REPLY, [row["chosen"], row["rejected"]])) for row in rows if "chosen" in row}
        for pair in self.world.items().filter(is_pair=True, erased_at=None):
            a, b = found(REPLY, self.world.messages[pair.pk][-2:])
            answer = self.before["labels"].get((pair.pk, "better"))
            if answer and taught & ({(a, b), (b, a)} - {{"a": (a, b), "b": (b, a)}.get(answer)}):
                yield f"ranked against its label: {a} {b} {answer}"


@pytest.mark.slow
@pytest.mark.parametrize("seed", seeds(0))
def test_pairs_give_out_nothing_wrong_leaked_or_private(db, monkeypatch, tmp_path, client_for, seed):
    world = Pairing(seeded(monkeypatch, seed), tmp_path)
    outputs = PairedOutputs(world, client_for(world.lead))
    assert list(outputs.faults()) == []
    for step in ["import_pair", "settle_pair", *walk(world, ADDING | OTHERS | PAIRING, STEPS), "export_preferences"]:
        if take(world, step):
            finish_owed(world.project)
            assert list(outputs.faults()) == []
    assert list(outputs.faults(at_the_end=True)) == []
