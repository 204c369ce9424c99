import json

from django.db import connection
from django.db.models import Model
from django.utils import timezone

from workspace.db.writes import write_rows
from workspace.models import AuditEvent, Project, User


def audit(actor: User, action: str, project: Project | None, target: Model | None = None, **details: object) -> None:
    """Call inside the transaction that makes the change. `action` reads like `round.opened`."""
    label = f"{target._meta.model_name}:{target.pk}" if target else ""
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    # A plain row, since every rating writes two of these.
    row = (project and project.pk, actor.pk, action, label, json.dumps(details), now)
    write_rows(AuditEvent, ("project", "actor", "action", "target", "details", "created_at"), [row])
