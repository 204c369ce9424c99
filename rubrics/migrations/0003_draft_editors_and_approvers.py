from typing import Any

from django.conf import settings
from django.db import migrations, models


def read_editors_from_the_audit_log(apps: Any, schema_editor: Any) -> None:
    """An approval by one of the editors stays, and covers the others' edits alone."""
    events = apps.get_model("workspace", "AuditEvent").objects.filter(action="rubric.draft_saved")
    for draft in apps.get_model("rubrics", "RubricDraft").objects.all():
        saves = events.filter(project=draft.project_id, target=f"rubricdraft:{draft.pk}")
        editors = {draft.edited_by_id, *saves.values_list("actor", flat=True)}
        draft.editors.set(editors)
        if draft.approved_by_id:
            draft.approvers.add(draft.approved_by_id)
        if draft.approved_by_id in editors:
            draft.approved_by = None
            draft.save(update_fields=["approved_by"])


class Migration(migrations.Migration):
    dependencies = [
        ("rubrics", "0002_initial"),
        ("workspace", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="rubricdraft",
            name="approvers",
            field=models.ManyToManyField(related_name="+", to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name="rubricdraft",
            name="editors",
            field=models.ManyToManyField(related_name="+", to=settings.AUTH_USER_MODEL),
        ),
        migrations.RunPython(read_editors_from_the_audit_log, migrations.RunPython.noop),
    ]
