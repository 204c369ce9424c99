from django.db.models import Count, Max

from exports.models import Export
from labeling.models import Import, Item
from workspace.db.caches import local_cache
from workspace.models import AuditEvent, Project

MOST_CHOICES = 200
_NEW_MASKS = ("personal_data.marked", "names.added")


def filter_values(project: Project) -> dict[str, list[str]]:
    """The categories, models and runs to choose from. A live flag's new category may take a while to show."""
    imports = project.imports.filter(state=Import.State.COMMITTED).aggregate(last=Max("pk"), count=Count("pk"))
    key = f"export-filters:{project.pk}:{imports['last']}:{imports['count']}"
    values: dict[str, list[str]] | None = local_cache.get(key)
    if values is None:
        rows = list(Item.objects.of(project).values_list("category", "model", "run").distinct()[:20_000])
        names = ("categories", "models", "runs")
        values = {name: sorted({row[n] for row in rows})[:MOST_CHOICES] for n, name in enumerate(names)}
        local_cache.set(key, values, 600)
    return values


def outdated_masking(export: Export) -> str:
    """A warning, if words have been marked or listed that this export could not know of."""
    since = AuditEvent.objects.filter(project=export.project_id, created_at__gt=export.created_at)
    if export.state == "ready" and export.options["mask"] and since.filter(action__in=_NEW_MASKS).exists():
        return "Personal data has been marked or listed since this export was made. Make a new one to have it masked."
    return ""
