"""Which stored rows an import's file held too, so that undoing another import leaves them."""

from collections.abc import Iterable, Iterator

from django.db.models import QuerySet

from labeling.models import Holding, Import


def hold(source_import: Import, kind: Holding.Kind, ids: Iterable[int]) -> None:
    runs: list[list[int]] = []
    for pk in sorted(set(ids)):
        if runs and runs[-1][1] == pk - 1:
            runs[-1][1] = pk
        else:
            runs.append([pk, pk])
    if runs:
        Holding.objects.create(source_import=source_import, kind=kind, runs=runs)


def held(holdings: QuerySet[Holding]) -> Iterator[tuple[int, int]]:
    """Each row's primary key, with the import that held it."""
    for import_id, runs in holdings.values_list("source_import", "runs"):
        yield from ((pk, import_id) for first, last in runs for pk in range(first, last + 1))


def heirs(source_import: Import, kind: Holding.Kind) -> dict[int, int]:
    """For each row, the first of the project's other imports that held it."""
    others = source_import.project.imports.filter(state=Import.State.COMMITTED).exclude(pk=source_import.pk)
    return dict(held(Holding.objects.filter(source_import__in=others, kind=kind).order_by("-source_import")))
