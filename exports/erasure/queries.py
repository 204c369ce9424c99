from datetime import datetime
from typing import TypedDict

from exports.models import Erasure
from workspace.models import AuditEvent

BEYOND_REACH = "Backups, and copies of exports that were downloaded, still hold the text. Replace or delete them."
LEFT_SCRAPS = (
    "The database was in use throughout, so its files may still hold scraps of the text. "
    "A running server clears them within minutes. Without one, erase the same items again."
)
UNDECIDED = (
    "Nobody can confirm or dismiss a never-event once its text is erased, and the report cannot call the target met "
    "while it counts one. If you can, have an adjudicator decide first."
)


class Carrier(TypedDict):
    id: int
    format: str
    created_at: datetime
    downloaded_by: list[str]


def carriers(erasure: Erasure) -> list[Carrier]:
    """The exports that carried the erased text, each with those who took a copy."""
    exports = {f"export:{export.pk}": export for export in erasure.exports.order_by("pk")}
    events = AuditEvent.objects.filter(project=erasure.project_id, action="export.downloaded", target__in=exports)
    downloads = sorted({(event.target, str(event.actor)) for event in events.select_related("actor")})
    return [
        {
            "id": export.pk,
            "format": export.format,
            "created_at": export.created_at,
            "downloaded_by": [name for downloaded, name in downloads if downloaded == target],
        }
        for target, export in exports.items()
    ]
