"""Agreement as tables for a terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from labeling.agreement.figures import Figures
from labeling.agreement.words import VERDICTS
from labeling.stats.cells import Cell
from workspace.terminal.commands import table

COLUMNS = ("Items", "Alpha", "95% interval", "Raw", "AC1", "Disputed", "Verdict")


def figures_text(figures: Figures) -> str:
    parts = []
    verdicts = set()
    for key, each in figures.questions.items():
        if not (each.overall.items or each.earlier):
            parts.append(f"{key}: no item has two ratings yet.\n")
            continue
        cells = [("(all items)", each.overall), *each.by.items()]
        cells += [(f"option {option}, as yes/no", cell) for option, cell in each.options.items()]
        parts.append(table([figures.by.capitalize(), *COLUMNS], [_row(*pair) for pair in cells], title=key))
        merged = {name for name, earlier in each.earlier.items() if earlier.change == "merge"}
        parts += [f"{name}: {cell.note}" for name, cell in each.by.items() if _needs_a_note(cell) or name in merged]
        parts.append("")
        verdicts |= {cell.verdict for _, cell in cells}
    parts += [
        f"{key}, on {each.items:,} items that the learner picked: alpha {_number(each.alpha) or 'undefined'}, "
        f"{each.disputed:,} disputed. This sets no verdict."
        for key, each in figures.picked.items()
    ]
    if figures.rounds_with_precedents:
        parts.append(f"Reviewers were shown precedents in: {', '.join(figures.rounds_with_precedents)}.")
    legend = [f"{name}: {words.meaning} {words.advice}" for name, words in VERDICTS.items() if name in verdicts]
    return "\n".join([*parts, *legend]).strip() or "The rubric has only free-text questions, which have no agreement."


def diagnosis_text(cell: Cell, document: Mapping[str, Any]) -> str:
    confusions = [(" / ".join(each["options"]), each["items"], each["rubric_gaps"]) for each in document["confusions"]]
    reviewers = [
        (each["reviewer"], each["items"], _number(each["alpha_without"]), _number(each["lean"]), each["leans"])
        for each in document["reviewers"]
    ]
    pairs = [
        (" and ".join(each["reviewers"]), each["items"], _number(each["raw"]), _number(each["kappa"]))
        for each in document["pairs"]
    ]
    tables: dict[tuple[str, ...], Sequence[Sequence[object]]] = {
        ("", *COLUMNS): [_row("Agreement", cell)],
        ("Confused options", "Items", "Rubric gaps"): confusions,
        ("Reviewer", "Items", "Alpha without them", "Lean", "Leans"): reviewers,
        ("Pair", "Items", "Raw", "Cohen's kappa"): pairs,
    }
    return "\n".join([*(table(headers, rows) for headers, rows in tables.items() if rows), cell.note]).rstrip()


def _needs_a_note(cell: Cell) -> bool:
    return bool(cell.note) and (
        cell.verdict == "revise" or (cell.verdict in {"skewed", "too_few"} and cell.disputed > 0)
    )


def _row(name: str, cell: Cell) -> Sequence[object]:
    interval = cell.alpha_ci and f"{cell.alpha_ci[0]:.2f} to {cell.alpha_ci[1]:.2f}"
    verdict = f"{cell.verdict} ({cell.option})" if cell.option and cell.items else cell.verdict
    return name, cell.items, _number(cell.alpha), interval, _number(cell.raw), _number(cell.ac1), cell.disputed, verdict


def _number(value: float | None) -> str | None:
    return None if value is None else f"{value:.4f}"
