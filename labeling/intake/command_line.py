"""What the commands that read files share."""

import shutil
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from django.core.files.storage import FileSystemStorage, default_storage
from django.core.management.base import CommandParser

from labeling.formats.values import listing
from labeling.intake.problems import IN_A_MESSAGE, describe
from labeling.models import Import
from workspace.jobs.progress import Watcher
from workspace.terminal.commands import table
from workspace.terminal.streams import without_control_codes

_COLUMNS = ("read", "added", "duplicates", "conflicts", "rejected", "ratings", "final_labels", "model_labels", "scores")

_ACCOUNT = {"warnings": "warnings", "field_uses": "fields", "left_over": "left_over"}
_MOST_NAMED = 12


def add_reading_options(parser: CommandParser) -> None:
    parser.add_argument("--mapping", default="", metavar="FILE", help="a mapping file, or the name of a saved mapping")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="FIELD=VALUE",
        help="a value for every item (model=v2), or a way of reading the file (dates=day_first)",
    )
    parser.add_argument("--skip-bad", action="store_true", help="take the good records of a file that has bad ones")


@contextmanager
def progress_bar() -> Iterator[Watcher | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Opening", total=None)
        yield lambda done, total, step: bar.update(
            task, completed=done, total=total, description=escape(without_control_codes(step))
        )


def report(imports: Sequence[Import], warn: Callable[[str], None]) -> tuple[dict[str, object], str]:
    """The totals as a JSON document, and a table. Notes and problems go to `warn`."""
    totals: Counter[str] = Counter()
    for each in imports:
        totals.update(each.counts)
        for note in each.notes:
            warn(f"{each.name}: {note}")
        for problem in each.problems[:IN_A_MESSAGE]:
            warn(describe(each.name, problem))
    files = [
        {"id": each.pk, "name": each.name, "format": each.format, "population": each.population, "notes": each.notes}
        | {key: each.account.get(name, []) for key, name in _ACCOUNT.items()}
        | each.counts
        for each in imports
    ]
    rows = [[each.name, each.format, *(f"{each.counts[key]:,}" for key in _COLUMNS)] for each in imports]
    headers = ["File", "Format", *(key.replace("_", " ").capitalize() for key in _COLUMNS)]
    text = "\n".join([table(headers, rows), *filter(None, map(_account_of, imports))])
    return {**{key: totals[key] for key in _COLUMNS}, "files": files}, text


def _account_of(source_import: Import) -> str:
    by_use = defaultdict(list)
    for each in source_import.account.get("fields", []):
        by_use[each["became"]].append(each["field"])
    by_use["left over"] = source_import.account.get("left_over", [])
    rows = [[use, listing(names, _MOST_NAMED)] for use, names in by_use.items() if names]
    return table(["Became", f"Fields of {source_import.name}"], rows) if rows else ""


def write_rejects(imports: Sequence[Import], target: Path | None) -> str | None:
    """Says where the rejects of all the files are, after copying them to one place if need be."""
    names = [each.rejects for each in imports if each.rejects]
    if not names:
        return None
    if target is None and len(names) == 1 and isinstance(default_storage, FileSystemStorage):
        return default_storage.path(names[0])
    target = target or Path(f"import-{imports[0].pk}.rejects.jsonl")
    with target.open("wb") as copy:
        for name in names:
            with default_storage.open(name) as stored:
                shutil.copyfileobj(stored, copy)
    return str(target)
