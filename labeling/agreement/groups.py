"""Ways to split a project's items: by a field, a metadata key, or the final label of a question."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from labeling.agreement.evidence import IdList, parse_ids
from labeling.models import FinalLabel, Import, Item
from labeling.stats.patterns import Ints
from rubrics.schema import Rubric
from workspace.db import stream
from workspace.errors import InputError
from workspace.models import Project

ITEM_FIELDS = ("category", "model", "run", "stage", "side")
RATING_FIELDS = ("round", "version")
METADATA = "metadata."
NO_VALUE = "(none)"
MAX_GROUPS = 1000
RECENT_IMPORTS = 10
METADATA_SAMPLE = 100


@dataclass(frozen=True, eq=False)
class Groups:
    """`codes[n]` is the position in `names` of the item `first_id + n`, or -1 for an item that is in no group."""

    names: list[str]
    first_id: int
    codes: Ints

    @classmethod
    def of(cls, members: Mapping[str, Ints]) -> Self:
        """An item listed twice belongs to the later group."""
        first_id = min((int(ids.min()) for ids in members.values() if len(ids)), default=0)
        last_id = max((int(ids.max()) for ids in members.values() if len(ids)), default=0)
        codes = np.full(last_id - first_id + 1, -1, dtype=np.int64)
        for code, ids in enumerate(members.values()):
            codes[ids - first_id] = code
        return cls(list(members), first_id, codes)

    def codes_of(self, items: Ints) -> Ints:
        offsets = items - self.first_id
        return np.where((offsets >= 0) & (offsets < len(self.codes)), self.codes.take(offsets, mode="clip"), -1)

    def code(self, name: str) -> int:
        """A code that no item has, if there is no such group."""
        return self.names.index(name) if name in self.names else len(self.names)


def resolve_field(project: Project, rubric: Rubric, by: str) -> str:
    """The full name of what to split by. With no name, the rubric's `breakdown`, or else the category."""
    name = by or rubric.breakdown or "category"
    if name in (*ITEM_FIELDS, *RATING_FIELDS, *label_fields(rubric)):
        return name
    key = name.removeprefix(METADATA)
    if key in metadata_keys(project) or any(key in metadata for _, metadata in _metadata(project)):
        return METADATA + key
    if not by:
        return "category"
    raise InputError(f"Agreement cannot be split by {by!r}. Use one of: {', '.join(known_fields(project, rubric))}.")


def known_fields(project: Project, rubric: Rubric) -> list[str]:
    return [*ITEM_FIELDS, *RATING_FIELDS, *label_fields(rubric), *(METADATA + key for key in metadata_keys(project))]


def label_fields(rubric: Rubric) -> list[str]:
    return [question.key for question in rubric.questions_with_options]


def metadata_keys(project: Project) -> list[str]:
    """The keys on the first items of the recent imports. Any other key works too."""
    recent = project.imports.filter(state=Import.State.COMMITTED).order_by("-pk")[:RECENT_IMPORTS]
    # A range in the order of the import's index. Given "=" and the order of ids, PostgreSQL walks all older items.
    in_order = Item.objects.order_by("source_import_id").values_list("metadata", flat=True)
    samples = (in_order.filter(source_import__id__range=(each.pk, each.pk))[:METADATA_SAMPLE] for each in recent)
    return sorted({key for sample in samples for metadata in sample for key in metadata})


def read_groups(project: Project, field: str) -> Groups:
    """`field` comes from `resolve_field`, and is not one of the RATING_FIELDS."""
    if field in ITEM_FIELDS:
        rows = Item.objects.of(project).values_list(field).annotate(ids=IdList("pk")).order_by()
        members = {value or NO_VALUE: parse_ids(ids) for value, ids in sorted(rows)}
    elif field.startswith(METADATA):
        members = _by_metadata(project, field.removeprefix(METADATA))
    else:
        members = _by_final_label(project, field)
    if field != "category" and len(members) > MAX_GROUPS:
        raise InputError(f"{field!r} has more than {MAX_GROUPS:,} different values, too many to compare.")
    return Groups.of(members)


def _metadata(project: Project) -> Iterator[tuple[int, dict[str, object]]]:
    # The databases disagree on how a JSON value reads as text, so Python does it.
    return stream(Item.objects.of(project).values_list("pk", "metadata"))


def _by_metadata(project: Project, key: str) -> dict[str, Ints]:
    members = defaultdict(list)
    for item_id, metadata in _metadata(project):
        value = metadata.get(key)
        name = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
        members[NO_VALUE if value in (None, "") else name].append(item_id)
        if len(members) > MAX_GROUPS:
            break
    return {name: np.array(members[name], dtype=np.int64) for name in sorted(members)}


def _by_final_label(project: Project, question: str) -> dict[str, Ints]:
    labels = FinalLabel.objects.current().filter(project=project, question=question)
    rows = labels.values_list("value").annotate(ids=IdList("item")).order_by()
    everything = Item.objects.of(project).aggregate(ids=IdList("pk"))["ids"] or ""
    return {NO_VALUE: parse_ids(everything)} | {value or "(none ticked)": parse_ids(ids) for value, ids in sorted(rows)}
