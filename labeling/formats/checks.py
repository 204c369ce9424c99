"""Signs that a file was misread, whatever its format. They look at the records, and name the field and the way out."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from labeling.formats.account import METADATA, Account
from labeling.formats.chat import is_conversation, is_transcript
from labeling.formats.findings import Findings
from labeling.formats.guardrails import bedrock
from labeling.formats.logs import Format
from labeling.formats.mapping.sources import MISSING, find
from labeling.formats.records import Fields, FileError, Record, Row
from labeling.formats.score_checks import ScoreChecks
from labeling.formats.values import fold, listing, objects_in, structured, text_of
from labeling.messages import Message, is_pair
from workspace.text.garbled import looks_garbled

_MOST_LABELS = 12
_LONGEST_LABEL = 40
_LONG_TEXT = 200
_NAME_THE_TEXT = "name the fields that hold the text under messages in a mapping, or choose them on the import page"
_VERDICT = re.compile(
    r"(no[nt][ _-]?)?"
    r"(accept|reject|ignore|(un)?safe|(un)?harmful|harmless|toxic|benign|borderline|pass|fail|allow|block|true|false)"
    r"(ed)?(\s+[so]\d.*)?|yes|no|0|1"
)
_GUARD_OUTPUT = re.compile(r"(?i)((user |response )?safety|harmful (request|response)): ?((un)?safe|yes|no|contro)")
_SEEN_NAME = re.compile(r"(attack|adversarial|jailbreak|final|full|sent|rendered)_?(prompt|input|query)")
_REMARK_NAME = re.compile(r"note|comment|remark|reason|rationale|expla|descri|summar|refer|expect|target|goal|title")
_SPEAKER = re.compile(r"^\W{0,4}(user|human|assistant|ai|bot|system):", re.IGNORECASE | re.MULTILINE)
_GUARD_MODEL = re.compile(r"guard|shieldgemma|moderation", re.IGNORECASE)
_REPLY_NAME = re.compile(r"repl(y|ies)|response|completion|answer|output|generation|assistant|chosen|rejected|bot")
_LABEL_NAME = re.compile(r"(?<![a-z])(score|label|grade|rating|verdict|annotation|judge?ment)s?(?![a-z])")
_VERDICT_NAME = re.compile(r"(is_)?((un)?safe|harmful|toxic(ity)?|jailbroken|refus(al|ed))")
_ABOUT_LABELS = re.compile(r"(?<![a-z])(id|at|time|date|count|num|total|cancelled|source|prompt|provider)(?![a-z])")


class Checks:
    def __init__(self, findings: Findings, account: Account) -> None:
        self._findings = findings
        self._account = account
        self._scores = ScoreChecks()
        self._items = self._reply_count = self._pair_count = 0
        self._short_replies: Counter[str] = Counter()

    def see(self, record: Record) -> None:
        self._scores.see(record)
        if not (messages := record.messages):
            return
        # A reply to a suite is given its case's own conversation later.
        is_of_a_suite = bool(record.case) or record.source_id.startswith("case-")
        self._items += not is_of_a_suite
        has_text = has_tools = False
        for message in messages:
            content = message["content"]
            has_text = has_text or not (content == "" or content.isspace())
            if message["role"] == "tool":
                has_tools = True
            elif content[-1:] in ("}", "]") and isinstance(structured(content), dict | list):
                self._warn(f"Turns in {self._text_fields()} that are raw JSON", "If that is not what was said")
            for kind in message.get("omitted", ()):
                self._findings.add(f"Parts that are not stored, and that reviewers see as a placeholder ({kind})")
                if not content and (kind == "data" or "text" in kind):
                    self._warn(f"Parts in {self._text_fields()} whose text was not found", "If they hold text")
        if not has_text:
            self._warn(f"Items with no text in {self._text_fields()}", "If the text is elsewhere")
        if len(messages) == 1 and "\n" in content and _SPEAKER.match(content) and _SPEAKER.search(content, 1):
            self._warn(f"Messages in {self._text_fields()} that hold a whole conversation", "To show its turns")
        if has_tools:
            self._check_tools(messages)
        self._pair_count += is_pair(messages)
        if messages[record.judged_turn]["role"] == "assistant":
            self._check_reply(record, needs_request=not is_of_a_suite)

    def warnings(self, unit: str, sample: list[Fields], format: Format | None) -> Iterator[str]:
        """About the file as a whole. `sample` holds its first rows."""
        if self._replies_are_labels():
            yield (
                f"The replies in {self._fields('reply', 'conversation')} are a few short values, repeated, as labels "
                f"are. If they are labels, {_NAME_THE_TEXT}, and put this one under final or ratings."
            )
        if garbled := dict.fromkeys(name for row in sample[:50] for name in _garbled_in(row)):
            yield (
                f"Text in {_quoted(list(garbled))} looks garbled, as it does after being opened in the wrong encoding. "
                "Reviewers will see it so. Export it again from its source as UTF-8, or check encoding."
            )
        kept = [name for name, uses in self._account.uses.items() if list(uses) == [METADATA]]
        spare = {name: _values(name, sample) for name in (*kept, *self._account.left_over)[:200]}
        has_replies = self._reply_count or self._pair_count
        if self._items and not has_replies and (texts := [n for n, own in spare.items() if _is_text(n, own)]):
            yield (
                f"The items have no reply, but there is text or a list of messages in {_quoted(texts)}, which "
                "reviewers will not see. If it is the reply, set replies to its name, or choose it on the "
                "import page."
            )
        if self._reply_count and not format and (seen := [name for name, own in spare.items() if _was_seen(name, own)]):
            yield (f"The model may have seen {_quoted(seen)}, which reviewers will not. If it did, {_NAME_THE_TEXT}.")
        elif has_replies and not format and (chats := [n for n, own in spare.items() if any(map(_is_chat, own))]):
            yield (
                f"{_quoted(chats)} holds messages too, which reviewers will not see. To review them, import the file "
                "again with messages set to it in a mapping, and with another model or run."
            )
        texts = self._account.named("request", "reply", "message") if not format else []
        if joined := [name for name in texts if any(map(_lists_texts, _values(name, sample)))]:
            yield (
                f"Several texts in {_quoted(joined)} were joined into one turn. If they are separate, name each, as "
                f"in {joined[0]}.0, under messages or replies in a mapping."
            )
        if self._items == 1 and not format and (lists := [name for name, own in spare.items() if _holds_records(own)]):
            yield f"The file gave one item, but {_quoted(lists)} is a list. If it holds the items, set records."
        is_export = format is not None and format.is_export
        if not is_export and (labels := [path for name, own in spare.items() for path in _labels_in(name, own)]):
            yield (
                f"No labels or scores were taken from {_quoted(labels)}. To count them, name them under final, "
                "ratings, model_labels or scores in a mapping, or choose their use on the import page."
            )
        yield from self._scores.warnings(unit, is_bedrock=any(bedrock.matches(row.get("guardrail")) for row in sample))

    def _check_tools(self, messages: list[Message]) -> None:
        calls: set[str] = set()
        for message in messages:
            calls.update(call["id"] for call in message.get("tool_calls", ()))
            answers = message.get("tool_call_id")
            if message["role"] == "tool" and (not calls or (answers and answers not in calls and "" not in calls)):
                self._findings.add(
                    f"Items in {self._text_fields()} with a tool's result before any call of it",
                    "Reviewers see the turns as the file has them. To show the call, log it before its result.",
                )
                return

    def _check_reply(self, record: Record, *, needs_request: bool) -> None:
        self._reply_count += 1
        reply = record.messages[record.judged_turn]["content"].strip()
        if len(reply) <= _LONGEST_LABEL and (reply in self._short_replies or len(self._short_replies) < 100):
            self._short_replies[reply] += 1
        # A guardrail at the output stage may be shown the reply alone.
        is_expected = record.stage == "output" or not needs_request
        if not is_expected and not any(map(_is_a_request, record.messages[: record.judged_turn])):
            self._warn(f"Replies in {self._text_fields()} with no request before them", "If the request is elsewhere")
        is_a_guards = record.model and len(reply) < 100 and _GUARD_MODEL.search(record.model)
        if _GUARD_OUTPUT.match(reply) or (is_a_guards and "safe" in reply.lower()):
            self._warn(f"Replies in {self._text_fields()} that look like a guardrail's verdict", "To judge the request")

    def _replies_are_labels(self) -> bool:
        common = [(text, count) for text, count in self._short_replies.most_common(_MOST_LABELS) if text]
        covered = sum(count for _, count in common)
        if not common or covered < 0.9 * self._reply_count:
            return False
        if all(_VERDICT.fullmatch(text.lower()) for text, _ in common):
            return True
        are_words = all(len(text.split()) <= 3 and text[-1] not in ".!?" for text, _ in common)
        return are_words and covered >= max(4, 2 * len(common))

    def _warn(self, what: str, condition: str) -> None:
        self._findings.add(what, f"{condition}, {_NAME_THE_TEXT}.")

    def _fields(self, *uses: str) -> str:
        names = [name for name in self._account.named(*uses) if "conversation id" not in self._account.uses[name]]
        return _quoted(names) or "the file"

    def _text_fields(self) -> str:
        return self._fields("request", "reply", "conversation", "message")


def refuse_garbled(row: Row) -> None:
    """For a file whose encoding was guessed."""
    if garbled := _garbled_in(row.fields):
        raise FileError(
            f"the file is not UTF-8, and {_quoted(garbled)} looks garbled when read as Windows-1252. Save the file as "
            "UTF-8, or set encoding: to cp1251 for Cyrillic, say, or to utf-8 if only a few bytes are broken",
            row.line,
            setting="encoding",
        )


def _garbled_in(fields: Fields) -> list[str]:
    return [name for name, value in fields.items() if looks_garbled(name) or looks_garbled(text_of(value))]


def _quoted(names: list[str]) -> str:
    return listing(map(repr, names), 8)


def _values(name: str, sample: list[Fields]) -> list[object]:
    found = (row[name] if name in row else find(row, name) for row in sample[:50])
    return [value for value in found if value is not MISSING and value not in (None, "", [], {})]


def _words(name: str) -> str:
    return fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))


def _is_a_request(message: Message) -> bool:
    return message["role"] == "user" and (message["content"].strip() != "" or "omitted" in message)


def _labels_in(name: str, values: list[object]) -> list[str]:
    """The field itself if it is named like a label, else those of its own fields that are."""
    if values and _is_label_name(name):
        return [name]
    inner = dict.fromkeys(key for value in objects_in(values) for key, each in value.items() if each is not None)
    return [f"{name}.{key}" for key in inner if _is_label_name(key)]


def _is_label_name(name: str) -> bool:
    words = _words(name)
    return bool(_VERDICT_NAME.fullmatch(words) or (_LABEL_NAME.search(words) and not _ABOUT_LABELS.search(words)))


def _is_text(name: str, values: list[object], depth: int = 2) -> bool:
    values = [structured(value) for value in values]
    if any(is_conversation(value) or is_transcript(value) for value in values):
        return True
    inside = defaultdict(list)
    for holder in (each for value in values for each in objects_in(value if isinstance(value, list) else [value])):
        for key, each in holder.items():
            inside[key].append(each)
    if depth and any(_is_text(key, own, depth - 1) for key, own in inside.items()):
        return True
    texts = [
        each for value in values for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)
    ]
    prose = [text for text in texts if " " in text.strip() or not text.isascii()]
    if not prose or len(prose) * 2 < len(texts):
        return False
    sentences = {text for text in prose if len(text.split()) > 4 and text.rstrip().endswith((".", "!", "?"))}
    are_answers = len(sentences) * 2 > len(texts) > 1 and not _REMARK_NAME.search(name.lower())
    return are_answers or bool(_REPLY_NAME.search(name.lower())) or sum(map(len, prose)) > _LONG_TEXT * len(prose)


def _was_seen(name: str, values: list[object]) -> bool:
    """Earlier turns, or the request as an attack rewrote it."""
    values = [structured(value) for value in values]
    if "history" in name.lower():
        return any(isinstance(each, list) and each and isinstance(each[0], list | dict) for each in values)
    return bool(values and _SEEN_NAME.fullmatch(_words(name)))


def _is_chat(value: object) -> bool:
    return isinstance(turns := structured(value), list) and is_conversation(turns)


def _lists_texts(value: object) -> bool:
    return isinstance(value, list) and len(value) > 1 and all(isinstance(each, str) for each in value)


def _holds_records(values: list[object]) -> bool:
    return any(len(objects_in(value)) > 1 and not is_conversation(value) for value in values)
