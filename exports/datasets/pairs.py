"""Chooses the pairs for `preference` and `openai-dpo`."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, product
from typing import NamedTuple

import orjson

from exports.datasets.judging import rule_out_conflicts
from exports.datasets.reading import Candidate, remaining
from exports.datasets.selection import prompt_of
from exports.datasets.training import ReplySelection, corrected_reply, split_of
from exports.formats.chat import for_openai
from exports.formats.examples import Pair
from labeling.messages import Message

# Past this, each reply to a conversation is used in turn, so that one common prompt cannot swamp the set.
MOST_COMBINATIONS = 16


@dataclass
class Reply:
    message: Message
    items: list[Candidate] = field(default_factory=list)


class Ranking(NamedTuple):
    chosen: Reply
    rejected: Reply
    kind: str


class PairSelection(ReplySelection[Pair]):
    by_prompt = True

    def write(self, candidates: Iterator[Candidate]) -> None:
        for _, same_prompt in groupby(candidates, lambda candidate: candidate.group):
            conversations = defaultdict(list)
            for candidate in same_prompt:
                if candidate.reason and not candidate.contested:
                    self.account(candidate)
                else:
                    conversations[fingerprint(prompt_of(candidate))].append(candidate)
            for conversation in conversations.values():
                self._write_conversation(conversation)

    def _write_conversation(self, items: list[Candidate]) -> None:
        places: dict[int, list[str]] = defaultdict(list)
        for chosen, rejected, kind in self.rankings(items):
            first = rejected.items[0]
            pair = Pair(
                first.source_id, first.category, split_of(first), prompt_of(first), chosen.message, rejected.message
            )
            unfit = self.clearance.against_ranking(pair) or self.writer.unfit(pair)
            place = None if unfit else self.put(pair, first.category, kind)
            for item in {item.pk: item for item in (*chosen.items, *rejected.items)}.values():
                item.reason = unfit or item.reason
                places[item.pk] += [place] if place else []
        for item in items:
            item.reason = item.reason or "no_pair"
            self.account(item, places[item.pk])

    def rankings(self, items: list[Candidate]) -> Iterator[Ranking]:
        right: dict[bytes, Reply] = {}
        wrong: dict[bytes, Reply] = {}
        is_contested = any(item.contested for item in items)
        rule_out_conflicts(items, self.judge.request)
        for item in remaining(items):
            if message := self.original_reply(item):
                replies = right if item.right else wrong
                replies.setdefault(fingerprint([message]), Reply(message)).items.append(item)
        if is_contested or right.keys() & wrong.keys():
            for item in items:
                item.reason = "conflicting_labels"
            return
        for original, rejected in wrong.items():
            used = {original, *right}
            for item in rejected.items:
                if (correction := corrected_reply(item)) and (text := fingerprint([correction])) not in used:
                    used.add(text)
                    yield Ranking(Reply(correction, [item]), rejected, "corrected against original")
        for chosen, rejected in _combinations(list(right.values()), list(wrong.values())):
            yield Ranking(chosen, rejected, "right against wrong")


def _combinations(right: list[Reply], wrong: list[Reply]) -> Iterator[tuple[Reply, Reply]]:
    if len(right) * len(wrong) <= MOST_COMBINATIONS:
        return product(right, wrong)
    return ((right[n % len(right)], wrong[n % len(wrong)]) for n in range(max(len(right), len(wrong))))


def fingerprint(messages: list[Message]) -> bytes:
    return orjson.dumps([for_openai(message) for message in messages])
