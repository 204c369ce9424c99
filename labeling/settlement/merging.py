"""Maps what is stored to merged options. A step of publishing: call it inside `changing_labels`."""

from collections.abc import Mapping
from datetime import datetime

from django.db import connection
from django.utils import timezone

from labeling.helpers.values import chosen, encode
from labeling.models import Answer, FinalLabel, ModelLabel
from rubrics.models import RubricVersion


def mapped(stored: str, merged: Mapping[str, str]) -> str:
    return encode(list({merged.get(key, key) for key in chosen(stored)}))


def merge_options(version: RubricVersion, question: str, merged: Mapping[str, str]) -> None:
    """Answers keep the value that was given beside the mapped one, and a replaced final label is retired, not lost."""
    if not merged:
        return
    answers = Answer.objects.filter(project=version.project_id, question=question)
    for value in set(answers.values_list("mapped_value", flat=True).distinct()):
        if mapped(value, merged) != value:
            answers.filter(mapped_value=value).update(mapped_value=mapped(value, merged))
    by_models = ModelLabel.objects.filter(version__project=version.project_id, question=question)
    for value in set(by_models.values_list("value", flat=True).distinct()):
        if mapped(value, merged) != value:
            by_models.filter(value=value).update(value=mapped(value, merged), version=version)
    labels = FinalLabel.objects.current().filter(project=version.project_id, question=question)
    for value in set(labels.values_list("value", flat=True).distinct()):
        if mapped(value, merged) != value:
            now = timezone.now()
            labels.filter(value=value).update(retired_at=now)
            _copy_retired(version, question, value, mapped(value, merged), now)


def _copy_retired(version: RubricVersion, question: str, old: str, new: str, retired_at: datetime) -> None:
    """The copy keeps its date, which says what an adjudicator had seen."""
    table, kept = FinalLabel._meta.db_table, "project_id, item_id, question, basis, decision_id, created_at"
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {table} (version_id, value, {kept}) SELECT %s, %s, {kept} FROM {table} "
            "WHERE project_id = %s AND question = %s AND value = %s AND retired_at = %s",
            [version.pk, new, version.project_id, question, old, connection.ops.adapt_datetimefield_value(retired_at)],
        )
