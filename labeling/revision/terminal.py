"""The documents of publishing and trials, as text for a terminal."""

from typing import Any

from labeling.revision.trial_results import OUTCOMES
from workspace.terminal.commands import table
from workspace.text.numbers import percent

Document = dict[str, Any]


def impact_text(document: Document) -> str:
    if not document["changes"]:
        return f"Nothing differs from version {document['version']}, so there is nothing to publish."
    rows = [
        (change["target"] or "(rubric)", change["kind"], ", ".join(change["edits"]), change["items"], change["effect"])
        for change in document["changes"]
    ]
    lines = [
        table(["Part", "Class", "Edited", "Items", "Effect"], rows),
        f"Items carried: {document['carried_items']:,}. Reopened: {document['reopened_items']:,}."
        + (f" Asked something new: {document['asked_items']:,}." if document["asked_items"] else ""),
    ]
    if document["ratings"]:
        lines.append(
            f"Ratings needed: {document['ratings']:,}, at {document['overlap']} per item. "
            f"Reviewer time: about {document['hours']:.1f} hours."
        )
    lines.append(f"Published as version {document['version']}." if document["published"] else "Nothing was published.")
    return "\n".join(lines)


def trial_text(trial: Document) -> str:
    samples = [(name, trial[name]) for name in ("before", "after") if trial[name]]
    progress = "; ".join(f"{name}: {each['finished']} of {each['items']} items rated" for name, each in samples)
    heading = f"Trial {trial['id']} on {trial['category'] or 'all categories'} ({progress})"
    if trial["running"]:
        return f"{heading}\nIts figures appear when it has ended."
    rows = [
        (
            ".".join(filter(None, (finding["question"], finding["option"]))),
            _cell_text(finding["before"]),
            _cell_text(finding["after"]),
            _with_interval(finding["difference"], finding["difference_ci"]),
            finding["reason"] or OUTCOMES[finding["outcome"]],
        )
        for finding in trial["findings"]
    ]
    return table(["Question", "Alpha before", "Alpha after", "Difference", "Outcome"], rows, heading)


def check_text(check: Document) -> str:
    missed = check["missed"]
    text = f"{missed['n']} of {check['items']} items rated, drawn from {check['population']:,} carried."
    if not missed["n"]:
        return text
    rate, low, high = map(percent, (missed["rate"], *missed["ci"]))
    return f"{text} {missed['count']} now get another label: {rate} ({low} to {high})."


def _cell_text(cell: Document | None) -> str | None:
    return f"{_with_interval(cell['alpha'], cell['alpha_ci']) or 'undefined'}, {cell['verdict']}" if cell else None


def _with_interval(value: float | None, interval: tuple[float, float] | None) -> str | None:
    if value is None:
        return None
    return f"{value:.2f}" + (f" ({interval[0]:.2f} to {interval[1]:.2f})" if interval else "")
