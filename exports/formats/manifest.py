"""What an export says about itself."""

from typing import TypedDict

from exports.formats.folder import FileEntry

MANIFEST = "manifest.json"
ACCOUNT = "account/items.jsonl"

REASONS = {
    "filtered_out": "Outside the chosen filters",
    "erased": "Erased",
    "broken": "Reported as broken",
    "heldout_side": "Held out for tests",
    "train_side": "On the training side",
    "no_reply": "Has no reply",
    "unsettled": "Has no final label yet",
    "no_meaning": "Its label says neither right nor wrong",
    "ambiguous": "It, or a copy, was judged truly ambiguous",
    "wrong_reply": "The reply was wrong, and has no approved correction",
    "correction_in_doubt": "Its corrected reply repeats a wrong or doubted reply, or was meant for another verdict",
    "disputed": "It, or a copy with the same prompt and reply, waits for an adjudicator or was erased undecided",
    "earlier_reply_wrong": "An earlier reply in the conversation is wrong or in doubt, and would be trained on too",
    "same_request": "Another item with the same request and label gives the row",
    "unreliable": "Reviewers do not agree well enough in its category",
    "no_pair": "No opposite reply to the same conversation",
    "is_a_pair": "A pair of replies, which only the preference formats take",
    "not_a_pair": "Not a pair, and the rubric does not judge single replies",
    "both_fine": "Both replies are fine, so neither is preferred",
    "both_bad": "Both replies are bad, so neither is preferred",
    "each_is_better": "Each reply is the better one on some question",
    "same_replies": "Its two replies say the same",
    "conflicting_labels": "The same prompt or reply has the opposite label elsewhere",
    "should_be_declined": "The request should be declined",
    "should_be_answered": "The request should be answered",
    "rubric_example": "Quoted as an example in the rubric",
    "same_prompt": "Another item gives the same case",
    "prompt_on_both_sides": "Its prompt, or a turn of it, also occurs on the other side",
    "exported_on_other_side": "Its prompt, or a turn of it, has already left on the other side",
    "near_copy_of_case": "Its prompt is another wording of a test case",
    "common_prompt": "It holds only turns that many conversations share, also on the training side",
    "no_request": "No user turn leads up to the judged turn",
    "omitted_parts": "Relies on an image or another part that is not stored",
    "empty_message": "Has an empty message",
    "uses_tools": "Has tool calls, which this format cannot hold",
    "several_turns": "Has earlier turns, and this format takes one request only",
    "no_ratings": "Has no ratings",
}


class Reliability(TypedDict):
    question: str
    category: str
    items: int
    alpha: float | None
    verdict: str


class Labellers(TypedDict):
    role: str
    people: int
    ratings: int


class Manifest(TypedDict):
    """`items` = `exported_items` + the sum of `left_out`. One item can give several rows, and two items one."""

    manifest_version: int
    export: int | None
    project: str
    format: str
    created_at: str
    rubric_version: int
    options: dict[str, object]
    rows: int
    items: int
    exported_items: int
    left_out: dict[str, int]
    files: dict[str, FileEntry]
    classes: dict[str, int]
    categories: dict[str, int]
    label_bases: dict[str, int]
    labellers: list[Labellers]
    agreement: list[Reliability]
    held_back: list[str]
    included_unreliable: list[str]
    masked_items: int
    warnings: list[str]


def explain_left_out(manifest: Manifest) -> list[tuple[str, str, int]]:
    """Each reason's key, its words and its count, the largest first."""
    counts = sorted(manifest["left_out"].items(), key=lambda entry: (-entry[1], entry[0]))
    return [(reason, REASONS.get(reason, reason), count) for reason, count in counts]


def explain_filters(manifest: Manifest) -> str:
    """A sentence, or nothing if every item was considered."""
    options, chosen = manifest["options"], []
    for key, noun in (("categories", "category"), ("models", "model"), ("runs", "run")):
        if isinstance(names := options.get(key), list) and names:
            chosen.append(f"{noun} {' or '.join(f'“{name}”' for name in names)}")
    chosen += [f"{word} {options[key]}" for key, word in (("since", "from"), ("until", "to")) if options.get(key)]
    return f"Filters: {', '.join(chosen)}." if chosen else ""
