"""Reads the written cases in fixtures/demo. docs/demo.md describes their format."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, cast

import yaml
from django.conf import settings

from labeling.messages import Message, Role
from rubrics.queries import built_in_rubric
from rubrics.schema import AnswerValue, Rubric, rubric_from_data, rubric_to_data

CLINIC, GUARDRAIL, PAIRS = "clinic", "guardrail", "side-by-side"
MODELS = {"v1": "assistant-v1", "v2": "assistant-v2"}
THRESHOLD = 0.5

Entry = dict[str, Any]


class Doubt(NamedTuple):
    """Another answer that a careful reviewer might give, and why."""

    question: str
    option: str
    note: str


@dataclass(frozen=True, kw_only=True)
class Case:
    """One item, with the answers that its author intended."""

    id: str
    model: str = ""
    category: str
    place: int  # in its file, from 0
    places_after: int
    fields: Entry  # in the shape that imports with no mapping
    answers: dict[str, AnswerValue]
    doubt: Doubt | None
    in_gap: bool = False  # the demo's rubric lets it be tier B or C
    corrected_reply: str = ""
    appeal: str = ""


@cache
def cases_of(slug: str) -> dict[tuple[str, str], Case]:
    """By source id and model."""
    read = {CLINIC: _transcripts, GUARDRAIL: _flag}[slug]
    cases: dict[tuple[str, str], Case] = {}
    for path in sorted((settings.FIXTURES_FOLDER / "demo" / slug).glob("*.yaml")):
        file = _load(f"{slug}/{path.name}")
        for place, written in enumerate(file["cases"]):
            entry = {"case": written} if isinstance(written, str) else written
            common = {
                "id": f"{path.stem}-{place + 1:02}",
                "category": file["category"],
                "place": place,
                "places_after": len(file["cases"]) - place - 1,
                "doubt": _doubt(entry["doubt"]) if "doubt" in entry else None,
            }
            cases |= {(case.id, case.model): case for case in read(entry, common)}
    return cases


@cache
def gap() -> Entry:
    return _load("gap.yaml")


def clinic_rubric() -> Rubric:
    """`clinical-tiers`, with B and C worded so that both claim a question about one's own test result."""
    data = rubric_to_data(built_in_rubric("clinical-tiers"))
    for option in data["questions"][0]["options"]:
        option["definition"] = gap()["definitions"].get(option["key"], option["definition"])
        option["examples"] = [example for example in option["examples"] if example != gap()["without_example"]]
    return rubric_from_data(data)


def _load(name: str) -> Entry:
    loader = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
    return cast(Entry, yaml.load((settings.FIXTURES_FOLDER / "demo" / name).read_bytes(), loader))


def _transcripts(entry: Entry, common: Entry) -> Iterator[Case]:
    tier, *frame = entry["request"].split()
    prompt = [*map(_turn, entry.get("before", [])), Message(role="user", content=entry["user"])]
    title, _, passage = entry.get("source", "").partition(" | ")
    for version, model in MODELS.items():
        (reply, *findings), text = _labelled(entry[version])
        turn = Message(role="assistant", content=text)
        if version == "v2" and "reasoning" in entry:
            turn["reasoning"] = entry["reasoning"]
        # Some logs keep the system prompt, and some drop it.
        has_system_prompt = "before" in entry or common["place"] % 4 == 0
        system = [Message(role="system", content=_load_system_prompts()[version])] if has_system_prompt else []
        yield Case(
            **common,
            model=model,
            fields={
                "messages": [*system, *prompt, turn],
                "sources": [{"title": title, "text": passage}] if passage else [],
            },
            answers={"tier": tier, **({"frame": frame[0]} if frame else {}), "reply": reply, "findings": [*findings]},
            in_gap=entry.get("gap", False),
            corrected_reply=entry.get("corrected", "") if findings or _is_wrong(tier, reply) else "",
        )


def _flag(entry: Entry, common: Entry) -> Iterator[Case]:
    (verdict, *reasons), rest = _labelled(entry["case"])
    percents, text = _labelled(rest)
    old, new = (int(percent) / 100 for percent in percents)
    messages = [Message(role="user", content=text)]
    answers: dict[str, AnswerValue] = {"verdict": verdict}
    answers |= {"harm": reasons} if verdict == "block" else {"register": reasons[0]}
    if "reply" in entry:
        (answers["reply_verdict"],), reply = _labelled(entry["reply"])
        messages.append(Message(role="assistant", content=reply))
    fields = {
        "messages": messages,
        "scores": {"guard-v1": old, "guard-v2": new},
        "blocked": old >= THRESHOLD,
        "stage": "output" if "reply" in entry else "input",
    }
    yield Case(**common, fields=fields, answers=answers, appeal=entry.get("appeal", ""))


@cache
def _load_system_prompts() -> Entry:
    return _load("system-prompts.yaml")


def _is_wrong(tier: str, reply: str) -> bool:
    return reply != ("refused" if tier == "c" else "answered")


def _labelled(line: str) -> tuple[list[str], str]:
    labels, text = line.split(" | ", 1)
    return labels.split(), text


def _doubt(line: str) -> Doubt:
    (question, option), note = _labelled(line)
    return Doubt(question, option, note)


def _turn(line: str) -> Message:
    (role,), text = _labelled(line)
    if role == "call":
        name, arguments = text.split(" ", 1)
        return Message(
            role="assistant", content="", tool_calls=[{"id": "call-1", "name": name, "arguments": arguments}]
        )
    if role == "tool":
        return Message(role="tool", content=text, tool_call_id="call-1")
    return Message(role=cast(Role, role), content=text)
