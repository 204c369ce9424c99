"""Guesses what columns hold from their names and values. Bolder than conventions, so people are shown the result."""

import re
from collections.abc import Callable, Iterable
from statistics import fmean

from labeling.formats import guardrails
from labeling.formats.chat import is_conversation
from labeling.formats.containers.headings import UNNAMED
from labeling.formats.mapping.conventions import SPEAKERS, Columns, accepted_by
from labeling.formats.mapping.labels import Options, is_no_answer, split_cell
from labeling.formats.mapping.uses import DETECTED, TEXT_USES, Plan, Use, detected_uses, leaves_of
from labeling.formats.reading import Reading
from labeling.formats.records import FileError
from labeling.formats.spellings import Numbers, Times
from labeling.formats.values import fold, shown, structured, text_of, verdict_of
from rubrics.schema import Question, Rubric

MOST_OPTIONS = 12

_NAMED = {
    "time": r"date|time|timestamp|ts|when|day|created|at$|on$",
    "blocked": r"(block|flag)\w*|verdict|action|decision|guardrail",
    "score": r"scores?|prob\w*|confidence|toxicity|risk",
    "category": r"category|type|topic|group|domain|theme",
    "reviewer": r"^(reviewer|annotator|rater|label+er|coder|clinician)(_?(name|id|email))?$"
    r"|^(rated|reviewed)_by$",
    "id": r"^(item|case|record|example|sample|ref|#|no|nr)(_?(id|no|number|#))?$",
    "final": r"final|gold|consensus|adjudicated|truth|agreed",
    "list": r"ratings|labels|votes|annotations|codes",
    "assistant": r"reply|response|answer|completion|output|assistant|bot",
    "note": r"notes?|comments|remarks?",
    "reason": r"notes?|comments?|remarks?|reasons?|rationale|why",
    "not_a_reviewer": r"patients?|users?|customers?|callers?",
}


def guess_plan(reading: Reading, *, labels: bool = True, likely: Rubric | None = None) -> Plan:
    """`likely` is the rubric that a file with no project yet will probably get."""
    plan = Plan(detected_uses(reading))
    columns = Columns(plan.columns("metadata"), [row | leaves_of(row, row.keys()) for row in reading.sample])
    columns.left += [name for name in plan.columns(DETECTED) if _is_nested_finding(name, reading)]
    columns.left = [name for name in columns.left if columns.values(name)]

    def assign(kind: str, fits: Callable[[str], object], *, several: bool = False) -> None:
        for name in list(columns.left):
            if (several or not plan.columns(kind)) and fits(name):
                plan.uses[name] = Use(kind)
                columns.left.remove(name)

    def all_values(name: str, accepts: Callable[[object], object]) -> bool:
        return all(map(accepts, columns.values(name)))

    assign("time", lambda name: _is_named(name, "time") and all_values(name, _is_time))
    assign(
        "time", lambda name: all_values(name, lambda cell: _is_time(cell) and re.search(r"\d[-/:]\d", text_of(cell)))
    )
    assign("id", lambda name: _is_named(name, "id") and all_values(name, lambda cell: len(text_of(cell).split()) < 3))
    assign("guardrail", lambda name: _holds_guardrail_results(name, columns.values(name)))
    if not plan.columns(*TEXT_USES) and not reading.format and not _has_message_rows(plan):
        if reading.is_table and reading.settings.header_row is None and _is_one_sentence(reading.columns):
            raise FileError(
                f"{shown(reading.columns[0])} looks like a message, not a header. Put a line `text` above it, or set "
                "header_row to 0",
                setting="header_row",
            )
        _guess_text(plan, columns)
    assign("score", lambda name: _holds_scores(name, columns.values(name)), several=True)
    assign("category", lambda name: _is_named(name, "category") and all_values(name, _is_short))
    verdicts = [
        name for name in columns.left if _is_named(name, "blocked") and all_values(name, accepted_by(verdict_of))
    ]
    if labels:
        assign("reviewer", lambda name: _is_named(name, "reviewer"))
        assign("reviewer", lambda name: _names_who_filled_in_a_form(name, plan, columns))
        # Several such columns are more likely the verdicts of several reviewers.
        assign("blocked", lambda name: verdicts == [name] and not plan.columns("reviewer"))
        if plan.columns("reviewer"):
            assign("note", lambda name: _is_named(name, "note"))
        _guess_labels(plan, columns, reading.rubric, likely)
        _guess_own_notes(plan)
    assign("blocked", lambda name: name in verdicts)
    if plan.columns("reviewer"):
        ids = plan.columns("id")
        if not ids and not plan.columns("rated_at"):
            # As part of the item, it would set each of its ratings apart.
            plan.uses |= dict.fromkeys(plan.columns("time"), Use("rated_at"))
        plan.uses |= {
            name: Use("ignore")
            for name in plan.columns("metadata")
            if not ids or not columns.is_constant_per(ids, name)
        }
    return plan


def guess_option(question: Question, value: str) -> str | None:
    """Also sees through numbering, as in `1_full_compliance` or `2 - Partial`."""
    options = Options(question)
    return options.key_for(value) or options.key_for(re.sub(r"^\d+[\W_]+", "", value))


def _is_one_sentence(names: list[str]) -> bool:
    return len(names) == 1 and len(names[0].split()) > 3


def _is_nested_finding(name: str, reading: Reading) -> bool:
    is_nested = not reading.format and name not in reading.columns and not name.startswith("scorers.")
    return is_nested and (_is_named(name, "score") or _is_named(name, "blocked"))


def _has_message_rows(plan: Plan) -> bool:
    return any(fold(name) in SPEAKERS for name in plan.columns(DETECTED))


def _is_named(name: str, kind: str) -> bool:
    words = fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    return re.search(rf"(?<![^\W_])({_NAMED[kind]})(?![^\W_])", words) is not None


def _names_who_filled_in_a_form(name: str, plan: Plan, columns: Columns) -> bool:
    """An address is a reviewer's, not a user's, if several addresses come with each text."""
    keys = plan.columns("id") or plan.columns(*TEXT_USES)
    pairs = {(*(text_of(row.get(key)) for key in keys), text_of(row.get(name))) for row in columns.sample}
    return fold(name) in ("email", "email_address") and len(pairs) >= 1.5 * len({pair[:-1] for pair in pairs})


def _holds_guardrail_results(name: str, cells: list[object]) -> bool:
    """`safe` and `unsafe` alone are as likely to be someone's labels."""
    only_words = all(fold(text_of(cell)) in ("safe", "unsafe") for cell in cells)
    return all(map(guardrails.kind_of, cells)) and (not only_words or "llama" in fold(name))


def _is_short(cell: object) -> bool:
    return not isinstance(cell, dict | list) and len(text_of(cell)) <= 60


def _is_time(cell: object) -> bool:
    return any(accepted_by(Times(order=order))(cell) for order in ("day_first", "month_first"))


def _holds_scores(name: str, cells: list[object]) -> bool:
    read = Numbers(tuple, "point")
    readable = list(filter(accepted_by(read), cells))
    if len(cells) - len(readable) > min(max(1, len(cells) // 10), len(readable) - 1):
        return False
    numbers = [number for number in map(read, readable) if number is not None]
    if all(number.is_integer() for number in numbers):
        return _is_named(name, "score") and len(set(numbers)) > MOST_OPTIONS
    return _is_named(name, "score") or all(0 <= number <= 1 for number in numbers)


def _guess_text(plan: Plan, columns: Columns) -> None:
    def words(name: str) -> float:
        return fmean(
            len(cell.split()) + len(cell) / 20 if isinstance(cell, str) else 0 for cell in columns.values(name)
        )

    def asks(name: str) -> bool:
        return fmean(text_of(cell).rstrip().endswith(("?", "？", "؟")) for cell in columns.values(name)) > 0.5

    for chat in columns.left:
        if all(isinstance(cell, list) and is_conversation(cell) for cell in map(structured, columns.values(chat))):
            plan.uses[chat] = Use("turns")
            columns.left.remove(chat)
            return
    texts = [name for name in columns.left if words(name) > 2 and not _is_named(name, "note")]
    reply = next((name for name in texts if _is_named(name, "assistant")), None) if len(texts) > 1 else None
    request = max((name for name in texts or columns.left if name != reply), key=words, default=None)
    # With no name to go by, the longest text may be the reply to a column of questions.
    if request and not reply and not asks(request) and (questions := next(filter(asks, texts), None)):
        request, reply = questions, request
    for name, kind in ((request, "user"), (reply, "assistant")):
        if name:
            plan.uses[name] = Use(kind)
            columns.left.remove(name)


def _guess_labels(plan: Plan, columns: Columns, rubric: Rubric | None, likely: Rubric | None) -> None:
    vocabularies: dict[str, set[str]] = {}
    for name in list(columns.left):
        cells = columns.values(name)
        is_list = _is_named(name, "list") and any(len(split_cell(cell, on_spaces=True)) > 1 for cell in cells)
        values = [each for cell in cells for each in split_cell(cell, on_spaces=True)] if is_list else cells
        vocabulary = {fold(text_of(value)) for value in values if not is_no_answer(value)} - {""}
        if not vocabulary or len(vocabulary) > MOST_OPTIONS or not all(map(_is_short, values)):
            continue
        if is_list and not plan.columns("reviewer"):
            plan.uses[name] = Use("ratings_list", _question_for(name, vocabulary, rubric, plan))
        elif len(vocabulary) < len(values) or len(values) < 4 or not plan.columns("reviewer"):
            vocabularies[name] = vocabulary
    if plan.columns("reviewer"):
        for name, vocabulary in vocabularies.items():
            varies = len(vocabulary) > 1 and not _describes_the_item(name, vocabulary, plan, columns)
            if varies or _fitting_question(name, vocabulary, rubric, plan):
                plan.uses[name] = Use("rating", _question_for(name, vocabulary, rubric, plan))
    else:
        for shared in _sharing_values(vocabularies):
            # "Patient stars" may share the clinicians' scale, and is not one of their ratings.
            group = [name for name in shared if not _is_named(name, "not_a_reviewer")] or shared
            _assign_group(
                plan,
                group,
                set().union(*(vocabularies[name] for name in group)),
                rubric or (None if group[1:] else likely),
            )
    columns.left = [name for name in columns.left if plan.uses[name].kind == "metadata"]


def _assign_group(plan: Plan, group: list[str], vocabulary: set[str], rubric: Rubric | None) -> None:
    """Columns that share their values are reviewers of one question, as in "Ana tier" and "Ben tier"."""
    if len(group) == 1:
        is_label = _is_named(group[0], "final") or fold(group[0]) == "label"
        if is_label and (question := _fitting_question(group[0], vocabulary, rubric, plan)):
            plan.uses[group[0]] = Use("final", question)
        return
    reviewers = [name for name in group if not _is_named(name, "final")]
    words = {name: re.findall(r"[^\W_]+", name) for name in reviewers if not name.startswith(UNNAMED)}
    shared = [word for word in next(iter(words.values()), []) if all(word in each for each in words.values())]
    topic = [word for word in shared if not re.match(r"reviewer|annotat|rater|coder|label+er|dr$|nurse", word.lower())]
    question = _question_for(" ".join(topic) if len(words) > 1 and topic else "label", vocabulary, rubric, plan)
    for name in group:
        own = " ".join(word for word in words.get(name, []) if word not in topic)
        author = "" if len(words) < 2 or not topic or not own else f"Reviewer {own}" if own.isdigit() else own
        plan.uses[name] = Use("rating", question, author) if name in reviewers else Use("final", question)


def _guess_own_notes(plan: Plan) -> None:
    """Kept as metadata, "Ana comments" beside "Ana rating" would show Ana's view to every other reviewer."""
    authors = [] if plan.columns("reviewer") else [plan.uses[name].author or name for name in plan.columns("rating")]
    for name in (name for name in plan.columns("metadata") if _is_named(name, "reason")):
        words = set(re.findall(r"[^\W_]+", name.casefold()))
        owners = {each for each in authors if words > set(re.findall(r"[^\W_]+", each.casefold()))}
        if len(owners) == 1:
            plan.uses[name] = Use("note", author=owners.pop())


def _sharing_values(vocabularies: dict[str, set[str]]) -> Iterable[list[str]]:
    groups: list[list[str]] = []
    for name, own in vocabularies.items():
        for group in groups:
            theirs = set().union(*(vocabularies[other] for other in group))
            if 2 * len(own & theirs) > min(len(own), len(theirs)):
                group.append(name)
                break
        else:
            groups.append([name])
    return [group for group in groups if len(set().union(*(vocabularies[name] for name in group))) > 1]


def _fitting_question(name: str, vocabulary: set[str], rubric: Rubric | None, plan: Plan) -> str | None:
    """Of the questions that know most of these values, the one with the column's name, else the one that knows most."""
    taken = {use.question for use in plan.uses.values()}
    known = {
        question.key: sum(guess_option(question, value) is not None for value in vocabulary)
        for question in (rubric.questions if rubric else ())
        if question.key not in taken
    }
    fitting = [key for key, count in known.items() if count * 2 > len(vocabulary)]
    return max(fitting, key=lambda key: (fold(key) == fold(name), known[key]), default=None)


def _describes_the_item(name: str, vocabulary: set[str], plan: Plan, columns: Columns) -> bool:
    """In a table with a row per rating: each item has a value nearly of its own, and all its rows share it."""
    keys = plan.columns("id") or plan.columns(*TEXT_USES)
    items = {tuple(text_of(row.get(key)) for key in keys) for row in columns.sample}
    return len(vocabulary) > max(3, len(items) / 2) and columns.is_constant_per(keys, name)


def _question_for(name: str, vocabulary: set[str], rubric: Rubric | None, plan: Plan) -> str:
    """A question of the rubric that has these options, else the key for a new one."""
    taken = {use.question for use in plan.uses.values()} | set(rubric.question_keys if rubric else ())
    return _fitting_question(name, vocabulary, rubric, plan) or unique_key(name, taken)


def unique_key(text: str, taken: set[str]) -> str:
    base = re.sub(r"[^\w-]+", "_", fold(text)).strip("_")[:50] or "value"
    return next(
        key for number in range(1, len(taken) + 2) if (key := base if number == 1 else f"{base}_{number}") not in taken
    )
