from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("labeling", "0013_scores_replaced_after_training")]

    operations = [migrations.AddField("rounditem", "places_from", models.BigIntegerField(null=True))]
