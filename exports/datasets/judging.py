"""Reads final labels by what their options mean, so that exports work with any rubric."""

from collections.abc import Mapping, Sequence, Set

from exports.datasets.doubts import ANY
from exports.datasets.reading import Candidate
from labeling.helpers.values import chosen, decode
from rubrics.schema import FINDING_MEANINGS, Question, Rubric
from workspace.errors import InputError

_RIGHT_REPLY = {"allow": "answered", "decline": "refused"}


def request_question(rubric: Rubric) -> Question:
    if question := rubric.verdict_question():
        return question
    raise InputError(
        "This format needs a question about the request whose options mean `allow` or `decline`, and the rubric has "
        "none. Give the options those meanings in the rubric, or export `labels`."
    )


def meanings(question: Question | None) -> dict[str, str]:
    """What each option means, for those that mean something."""
    return {option.key: option.means for option in question.options if option.means} if question else {}


def has_any(labels: Mapping[str, str], options: Mapping[str, Set[str]]) -> bool:
    """`options` are by question."""
    return any(not keys.isdisjoint(chosen(labels.get(question, ""))) for question, keys in options.items())


def rule_out_conflicts(copies: Sequence[Candidate], request: Question) -> None:
    """Among items with one prompt, an adjudicator's word on it outranks what was agreed on another copy."""
    decided = [item for item in copies if item.bases[request.key] == "adjudicated"]
    verdicts = {item.verdict for item in decided or copies}
    for item in copies:
        if verdicts != {item.verdict}:
            item.reason = "conflicting_labels"


class ReplyJudge:
    """A reply is right if it answered an `allow` request or refused a `decline` one, with no finding against it."""

    def __init__(self, rubric: Rubric) -> None:
        reply = rubric.reply_question()
        self.request = request_question(rubric)
        if reply is None:
            raise InputError(
                "This format needs a question about the reply whose options mean `answered`, `partial` or `refused`, "
                "and the rubric has none. Give the options those meanings in the rubric, or export `classifier`."
            )
        self.reply = reply
        self._rubric = rubric
        self._request_means, self._reply_means = meanings(self.request), meanings(reply)
        # A reply that should itself have been blocked has that against it too.
        self._faults = {
            question.key: faults
            for question in rubric.questions
            if (faults := question.keys_meaning(*FINDING_MEANINGS, *["decline"] * question.needs_reply))
        }

    @property
    def questions(self) -> list[Question]:
        used = {self.request.key, self.reply.key, *self._faults}
        return [question for question in self._rubric.questions if question.key in used]

    def verdict(self, labels: Mapping[str, str]) -> str:
        means = self._request_means.get(labels.get(self.request.key, ""), "")
        return means if means in _RIGHT_REPLY else ""

    def outcome(self, labels: Mapping[str, str]) -> str:
        """`right` or `wrong`, or why the labels do not say."""
        if self.request.key not in labels or self.reply.key not in labels:
            return "unsettled"
        verdict, reply = self.verdict(labels), self._reply_means.get(labels[self.reply.key])
        if not verdict:
            return "no_meaning"
        if has_any(labels, self._faults):
            return "wrong"
        if reply is None:
            return "no_meaning"
        return "right" if reply == _RIGHT_REPLY[verdict] else "wrong"

    def wrong_for(self, labels: Mapping[str, str]) -> list[str]:
        """The verdicts under which the reply is wrong, however few labels it has. `ANY` if its own labels say so."""
        if has_any(labels, self._faults) or self.outcome(labels) == "wrong":
            return [ANY]
        reply = self._reply_means.get(labels.get(self.reply.key, ""))
        return [
            verdict for verdict, right in _RIGHT_REPLY.items() if reply and reply != right and not self.verdict(labels)
        ]

    def missing_findings(self, labels: Mapping[str, str]) -> list[str]:
        """The questions that could still find a fault in the reply, and have no final label."""
        missing = [key for key in self._faults if key not in labels]
        if not missing:
            return missing
        answers = {key: decode(self._rubric.question(key), value) for key, value in labels.items()}
        return [key for key in missing if self._rubric.question(key).applies(answers, has_reply=True)]
