from typing import Any

from django.db import migrations, models


def close_tokens_of_former_members(apps: Any, schema_editor: Any) -> None:
    """Otherwise the tokens of someone who was removed earlier would work again when they rejoin."""
    members = set(apps.get_model("workspace", "Membership").objects.values_list("project", "user"))
    tokens = apps.get_model("workspace", "ApiToken").objects.filter(revoked_at=None, user__is_superuser=False)
    for removal in apps.get_model("workspace", "AuditEvent").objects.filter(action="member.removed"):
        user_id = int(removal.target.partition(":")[2])
        if (removal.project_id, user_id) in members:
            continue
        for token in tokens.filter(user=user_id, created_at__lte=removal.created_at):
            if token.project_id in (None, removal.project_id):
                token.closed_projects = sorted({*token.closed_projects, removal.project_id})
                token.save(update_fields=["closed_projects"])


class Migration(migrations.Migration):
    dependencies = [("workspace", "0004_job_not_before")]

    operations = [
        migrations.AddField(model_name="apitoken", name="closed_projects", field=models.JSONField(default=list)),
        migrations.RunPython(close_tokens_of_former_members, migrations.RunPython.noop),
    ]
