from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("labeling", "0012_groups_threads_meetings_and_inbox")]

    operations = [migrations.AddField("trainingmark", "rescored", models.JSONField(default=list))]
