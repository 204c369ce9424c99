"""What a file would do to items that the project already has, said before it is done."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from labeling.formats.records import Answers, Record
from labeling.formats.values import listing
from labeling.helpers.values import encode
from labeling.intake.earlier_version import EarlierVersion, twice_warning
from labeling.intake.rows import identity_of, new_item
from labeling.models import FinalLabel, Item
from workspace.db import among
from workspace.models import Project

_BY_REVIEWERS = (FinalLabel.Basis.UNANIMOUS, FinalLabel.Basis.MAJORITY, FinalLabel.Basis.SINGLE)


class Known(NamedTuple):
    looked_at: int
    items: int
    replaced: str
    twice: str


def what_is_known(project: Project, records: Sequence[Record], name: str, rows: int) -> Known:
    earlier = EarlierVersion(project)
    final: dict[str, Answers] = {}
    for each in [*earlier.as_stored(records), *(each for each in records if not each.messages)]:
        identity = (
            new_item(each, project).identity if each.messages else identity_of(each.run, each.source_id, each.model)
        )
        final[identity] = final.get(identity, {}) | each.final
    known = dict(Item.objects.of(project).filter(identity__in=among(final)).values_list("pk", "identity"))
    replaced = settled_otherwise({pk: final[identity] for pk, identity in known.items()})
    warning = f"In the first {len(final):,} items, these final labels would replace what reviewers settled: "
    way_out = "To keep the reviewers’ labels, leave that column out."
    twice = twice_warning(earlier.suspects(records, name), rows)
    return Known(len(final), len(known), f"{warning}{by_question(replaced)}. {way_out}" if replaced else "", twice)


def settled_otherwise(final: Mapping[int, Answers]) -> Counter[str]:
    """For each question, how many of these labels differ from one that reviewers' votes settled."""
    settled = FinalLabel.objects.current().filter(item__in=among(final), basis__in=_BY_REVIEWERS)
    return Counter(
        question
        for item, question, value in settled.values_list("item", "question", "value")
        if question in final[item] and encode(final[item][question]) != value
    )


def by_question(counts: Counter[str]) -> str:
    return listing(f"{count:,} for {question!r}" for question, count in counts.most_common())
