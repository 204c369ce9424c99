from django.apps.registry import Apps
from django.db import migrations
from django.db.models import Max

FOR_TRAINING = ["sft", "openai-sft", "preference", "openai-dpo", "kto", "classifier"]


def mark_past_exports(apps: Apps, schema_editor: object) -> None:
    """Which export carried a prompt was not recorded, so all are taken to have left with the first."""
    prompts = apps.get_model("labeling", "ExportedPrompt").objects.filter(side="train")
    exports = apps.get_model("exports", "Export").objects.filter(format__in=FOR_TRAINING)
    for project, last_prompt in prompts.values_list("project").annotate(Max("pk")).order_by():
        first = exports.filter(project=project, finished_at__isnull=False).order_by("finished_at").first()
        if first is None:
            continue
        imports = apps.get_model("labeling", "Import").objects.filter(project=project)
        later = imports.filter(created_at__gt=first.finished_at)
        # The newest scores of the older items are those that later imports added to them.
        added = sum(each.counts.get("scores", 0) for each in later if each.added_to)
        scores = apps.get_model("labeling", "Score").objects.filter(item__project=project)
        older = scores.exclude(item__source_import__in=later).order_by("-pk").values_list("pk", flat=True)
        apps.get_model("labeling", "TrainingMark").objects.create(
            project_id=project, last_prompt_id=last_prompt, last_score_id=next(iter(older[added : added + 1]), 0)
        )


class Migration(migrations.Migration):
    dependencies = [("exports", "0003_bound_turns_and_scraps"), ("labeling", "0006_frames_and_training_marks")]

    operations = [migrations.RunPython(mark_past_exports, migrations.RunPython.noop)]
