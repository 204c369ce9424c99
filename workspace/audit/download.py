import csv
import io
import json
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

from workspace.audit.actions import audit
from workspace.audit.queries import search
from workspace.db import batched, stream
from workspace.models import Project, User
from workspace.text.csvsafe import safe_cell

COLUMNS = ("id", "time", "actor", "actor_name", "action", "target", "details")


def download_log(actor: User, project: Project | None, filters: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Every entry that matches, by `COLUMNS`. The download is itself an entry."""
    fields = ("pk", "created_at", "actor__username", "actor__display_name", "action", "target", "details")
    events = search(actor, project, filters).values_list(*fields)
    audit(actor, "audit_log.downloaded", project)
    return (dict(zip(COLUMNS, (pk, at.isoformat(), *rest), strict=True)) for pk, at, *rest in stream(events))


def as_csv(entries: Iterator[dict[str, Any]]) -> Iterator[str]:
    rows = ((entry | {"details": json.dumps(entry["details"], ensure_ascii=False)}).values() for entry in entries)
    for batch in batched(chain([COLUMNS], rows), 1000):
        text = io.StringIO()
        csv.writer(text).writerows(map(safe_cell, row) for row in batch)
        yield text.getvalue()
