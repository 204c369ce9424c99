"""The dataset card. It holds no date or export number, so that unchanged data gives the same card."""

import re
from collections.abc import Iterable, Mapping, Sequence

import yaml

from exports.formats.manifest import ACCOUNT, Manifest, explain_filters, explain_left_out
from rubrics.schema import Rubric, dump_rubric

_BASES = {
    "unanimous": "Every reviewer agreed",
    "majority": "Most reviewers agreed",
    "single": "One reviewer",
    "group": "The deciding group of reviewers agreed",
    "shared": "Settled on another item with the same request",
    "imported": "Imported from a file, or taken over from a suite's case",
    "adjudicated": "Decided by an adjudicator",
}
_MASKED = (
    "Detected emails, phone numbers, card, bank, national id and record numbers and birth dates, and words that "
    "reviewers marked or a lead listed, are replaced by placeholders such as `[EMAIL]`. Items changed: {count:,}. "
    "Names, addresses and other details that no one marked or listed are still there."
)


def dataset_card(
    manifest: Manifest, header: Mapping[str, object], title: str, about: str, usage: str, rubric: Rubric
) -> str:
    front = yaml.safe_dump({"pretty_name": title, **header}, sort_keys=False, allow_unicode=True)
    masking = (
        _MASKED.format(count=manifest["masked_items"]) if manifest["options"]["mask"] else "**Nothing is masked.**"
    )
    sections = [
        f"---\n{front}---",
        f"# {_inline(title)}",
        f"{about} Rows: {manifest['rows']:,}. Made by Doubleread; `manifest.json` has the checksums.",
        *(f"> {_inline(warning)}" for warning in manifest["warnings"]),
        usage,
        "## Balance",
        _table(("Class", "Rows"), manifest["classes"].items()),
        _table(("Category", "Rows"), manifest["categories"].items()),
        "## Who labelled",
        *_who_labelled(manifest),
        "## Agreement per category",
        _agreement(manifest),
        "## What was left out",
        f"Of {manifest['items']:,} items, {manifest['exported_items']:,} are here. `{ACCOUNT}` accounts for each.",
        _inline(explain_filters(manifest)),
        _table(("Reason", "Meaning", "Items"), explain_left_out(manifest)),
        "## Personal data",
        masking,
        f"## Rubric, version {manifest['rubric_version']}",
        _fenced(dump_rubric(rubric)),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _who_labelled(manifest: Manifest) -> list[str]:
    labellers = [(group["role"], group["people"], group["ratings"]) for group in manifest["labellers"]]
    bases = [(_BASES.get(basis, basis), count) for basis, count in manifest["label_bases"].items()]
    return [
        _table(("Role in the project", "Accounts", "Ratings"), labellers) or "No one has rated in this project.",
        _table(("How the exported labels were settled", "Labels"), bases),
        "Labels from model judges are stored apart, and are never final labels. Who or what made an imported "
        "label is not known here.",
    ]


def _agreement(manifest: Manifest) -> str:
    rows = [
        (cell["question"], cell["category"], cell["items"], _alpha(cell["alpha"]), cell["verdict"])
        for cell in manifest["agreement"]
    ]
    headers = ("Question", "Category", "Items rated twice or more", "Krippendorff's alpha", "Verdict")
    return _table(headers, rows) or "Not measured: no item has two independent ratings on the questions used here."


def _alpha(alpha: float | None) -> str:
    return "undefined" if alpha is None else f"{alpha:.3f}"


def _table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    body = [[f"{cell:,}" if isinstance(cell, int) else _inline(str(cell)) for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [headers, ["---"] * len(headers), *body]) if body else ""


def _inline(text: str) -> str:
    return re.sub(r"[\\|<\[]", r"\\\g<0>", " ".join(text.split()))


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}yaml\n{text.rstrip()}\n{fence}"
