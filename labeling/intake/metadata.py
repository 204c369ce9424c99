"""A later file's metadata for items that are already known. It adds keys, and changes no value."""

from collections import Counter
from collections.abc import Mapping, Sequence

import orjson

from labeling.formats.logs.eval_results import CASE_KEY
from labeling.formats.records import Fields
from labeling.formats.values import fold, listing, text_of
from labeling.intake.rows import Known, NewItem
from labeling.models import Item
from workspace.db import among


def other_metadata(batch: Sequence[NewItem], known: Mapping[str, Known]) -> dict[str, Fields]:
    """By identity, the metadata of those known items for which the project has something else."""
    given = {known[item.identity].pk: item for item in batch if item.identity in known and item.metadata != "{}"}
    stored = Item.objects.filter(pk__in=among(given)).values_list("pk", "metadata")
    return {given[pk].identity: new for pk, old in stored if (new := orjson.loads(given[pk].metadata)) != old}


class MetadataAdder:
    def __init__(self) -> None:
        self.items = 0
        self._added: Counter[str] = Counter()
        self._kept: Counter[str] = Counter()

    def count(self, given: Mapping[int, Fields]) -> list[Item]:
        """Returns the items that gain keys, with them."""
        changed = []
        for item in Item.objects.filter(pk__in=among(given)).only("metadata"):
            held = {fold(key): text_of(value) for key, value in item.metadata.items()}
            new = {key: value for key, value in given[item.pk].items() if fold(key) not in held and key != CASE_KEY}
            self._kept.update(
                key for key, each in given[item.pk].items() if held.get(fold(key)) not in (None, text_of(each))
            )
            if new:
                self._added.update(new.keys())
                item.metadata |= new
                changed.append(item)
        self.items += len(changed)
        return changed

    def add(self, given: Mapping[int, Fields]) -> None:
        Item.objects.bulk_update(self.count(given), ["metadata"], batch_size=100)

    @property
    def notes(self) -> list[str]:
        return [f"Known items that gained metadata ({listing(self._added)}): {self.items:,}."] if self._added else []

    @property
    def warnings(self) -> list[str]:
        kept = (
            f"Values of metadata that differ from those stored, which were kept ({listing(self._kept)}): "
            f"{self._kept.total():,}. To store them too, give the column another name."
        )
        return [kept] if self._kept else []
