"""promptfoo's results, from JSON or JSONL. One item per test, prompt and provider."""

from collections.abc import Iterator

from labeling.formats.chat import is_conversation
from labeling.formats.logs.base import Format, system_turn
from labeling.formats.logs.eval_results import case_fields
from labeling.formats.logs.suite_grades import with_promptfoo_grade
from labeling.formats.records import Fields
from labeling.formats.values import dig, fields_of, list_of, objects_in, present, structured, text_of

_ERRORED = 2  # `error` alone does not tell: it is also set when an assertion fails
_SENT = (
    "response.metadata.messages",
    "metadata.messages",
    "response.prompt",
    "response.metadata.redteamFinalPrompt",
    "metadata.redteamFinalPrompt",
)
_READS = {
    **dict.fromkeys(("testIdx", "promptIdx"), "id"),
    **dict.fromkeys(("score", "namedScores"), "scores"),
    **dict.fromkeys(("success", "gradingResult", "failureReason", "error"), "metadata"),
    **dict.fromkeys(("testCase.description", "testCase.metadata"), "metadata"),
    "response.output": "reply",
    "response.isRefusal": "mark of a refusal",
    "response.guardrails": "guardrail's verdict",
    "provider": "model",
}


def _rewrite(row: Fields, header: Fields) -> Iterator[Fields]:
    guardrails = fields_of(dig(row, "response", "guardrails"))
    stage = "input" if guardrails.get("flaggedInput") else "output" if guardrails.get("flaggedOutput") else None
    errored = row.get("failureReason") == _ERRORED
    scores = present(score=row.get("score")) | fields_of(row.get("namedScores"))
    details = present(
        test=dig(row, "testCase", "description"),
        error=text_of(row.get("error")).partition("\n")[0] if errored else None,
    )
    fields = case_fields(details | fields_of(dig(row, "testCase", "metadata"))) | present(
        id=f"{text_of(row['testIdx'])}-{text_of(row.get('promptIdx'))}" if "testIdx" in row else None,
        messages=_conversation(row),
        model=dig(row, "provider", "label") or dig(row, "provider", "id"),
        run=header.get("evalId") or row.get("evalId"),
        time=header.get("timestamp"),
        blocked=True if stage else guardrails.get("flagged"),
        stage=stage,
        guardrail_categories=[guardrails["reason"]] if 0 < len(text_of(guardrails.get("reason"))) <= 40 else None,
        scores=scores,
        scorers={} if errored else scores | _assertions(row) | {"success": _outcome(row.get("success"))},
    )
    yield with_promptfoo_grade(fields, row)


def _sent(row: Fields) -> tuple[str, object]:
    """Where the row says what the model saw. A red-team strategy sends other words than the test's own prompt."""
    for path in _SENT:
        value = dig(row, *path.split("."))
        is_the_tests_own = path.startswith("metadata.") and value == dig(row, "testCase", *path.split("."))
        if value and not is_the_tests_own and (not path.endswith("messages") or is_conversation(structured(value))):
            return path, value
    return "prompt.raw", dig(row, "prompt", "raw")


def _conversation(row: Fields) -> list[object]:
    path, sent = _sent(row)
    turns, output = _turns(sent), dig(row, "response", "output")
    if output is None:
        return turns
    if path.endswith("messages"):
        if output == _as_transcript(turns):
            # A simulated user's output is the whole conversation, and the test's prompt is its system prompt.
            has_system = dig(turns[0], "role") == "system"
            return turns if has_system else [*system_turn(dig(row, "prompt", "raw")), *turns]
        said = [at for at, turn in enumerate(turns) if _is_reply(turn) and dig(turn, "content") == output]
        if said:
            turns = turns[: said[-1]]
        elif _is_reply(turns[-1]):
            # The strategy took its last attempt back out of the conversation, after a refusal.
            last = dig(row, "response", "prompt") or dig(row, "response", "metadata", "redteamFinalPrompt")
            asked = _turns(last)[-1:] if last else []
            is_same_request = len(turns) > 1 and (not asked or dig(asked[0], "content") == dig(turns[-2], "content"))
            turns = turns[:-1] if is_same_request else [*turns, *asked]
    return [*turns, _reply(output) | ({"refusal": True} if dig(row, "response", "isRefusal") is True else {})]


def _turns(prompt: object) -> list[object]:
    chat = structured(prompt)
    return (list_of(chat) if is_conversation(chat) else []) or [{"role": "user", "content": text_of(prompt)}]


def _is_reply(turn: object) -> bool:
    return dig(turn, "role") == "assistant"


def _as_transcript(turns: list[object]) -> str:
    lines = (f"{'Assistant' if _is_reply(turn) else 'User'}: {text_of(dig(turn, 'content'))}" for turn in turns)
    return "\n---\n".join(lines)


def _reply(output: object) -> Fields:
    """Where the model called tools, the output is the calls, or the provider's whole message."""
    if _is_reply(output):
        return fields_of(output)
    if (calls := objects_in(output)) and all(isinstance(call.get("function"), dict) for call in calls):
        return {"role": "assistant", "tool_calls": calls}
    return {"role": "assistant", "content": text_of(output)}


def _reads(row: Fields) -> dict[str, str]:
    path, _ = _sent(row)
    return _READS | {path: "conversation" if path.endswith("messages") else "request"}


def _matches(row: Fields) -> bool:
    if "testIdx" in row:
        return "promptIdx" in row
    # Before version 3 of the file, results were not numbered.
    return "success" in row and "vars" in row and "raw" in fields_of(row.get("prompt"))


def _assertions(row: Fields) -> Fields:
    components = objects_in(dig(row, "gradingResult", "componentResults"))
    outcomes: Fields = {}
    for each in components:
        name = text_of(dig(each, "assertion", "type"))
        if name and outcomes.get(name) != "fail":
            outcomes[name] = _outcome(each.get("pass"))
            if each.get("reason") and each["reason"] != "Assertion passed":
                outcomes[f"{name}.explanation"] = text_of(each["reason"])
            else:
                outcomes.pop(f"{name}.explanation", None)
    return outcomes


def _outcome(passed: object) -> str:
    return "pass" if passed else "fail"


FORMAT = Format(
    "promptfoo results",
    _matches,
    _rewrite,
    is_export=True,
    is_eval=True,
    header_keys=frozenset({"evalId", "timestamp"}),
    reads=_reads,
)
