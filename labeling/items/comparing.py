"""The filters that set two scores, or two checkpoints, against each other."""

import django_filters
from django.db.models import Exists, OuterRef, Q, QuerySet

from labeling.items.fields import ScoreFilter, TextsFilter
from labeling.items.verdicts import USUAL_THRESHOLD
from labeling.ledger.checkpoints import named_in, newest_per_prompt, own_replies, paired_with, replies
from labeling.models import Item, Score
from workspace.errors import InputError
from workspace.models import Project

# Filters that mean nothing without another.
NEEDS = {
    **dict.fromkeys(("score_min", "score_below", "disagrees_with"), "score"),
    **dict.fromkeys(("threshold", "other_threshold"), "disagrees_with"),
    "compared_with": "checkpoint",
    "paired_label": "compared_with",
}

Items = QuerySet[Item]


class ComparingFilter(django_filters.FilterSet):
    project: Project

    disagrees_with = django_filters.CharFilter(
        method="disagreeing", label="Disagrees with score", help_text="A second score: just one of the two would block."
    )
    threshold = ScoreFilter(method="qualifying", label="Score blocks from", help_text="With `disagrees_with`; 0.5.")
    other_threshold = ScoreFilter(method="qualifying", label="The other blocks from", help_text="As `threshold`.")
    checkpoint = django_filters.CharFilter(
        method="of_checkpoint", label="Checkpoint", help_text="MODEL, RUN, `MODEL / RUN` or `original`."
    )
    compared_with = django_filters.CharFilter(
        method="qualifying", label="Compared with", help_text="A second checkpoint: both replies to shared prompts."
    )
    paired_label = TextsFilter(
        method="qualifying", label="The other reply", help_text="As `label`. Leaves only `checkpoint`'s own replies."
    )

    def labelled(self, items: Items, name: str, values: list[str]) -> Items:
        raise NotImplementedError

    def qualifying(self, items: Items, name: str, value: object) -> Items:
        """The filter that it needs does the work."""
        if not self.form.cleaned_data[NEEDS[name]]:
            raise InputError(f"The filter {name!r} needs {NEEDS[name]!r} too.")
        return items

    def disagreeing(self, items: Items, name: str, other: str) -> Items:
        given = self.form.cleaned_data
        items = self.qualifying(items, name, other)
        if other == given["score"]:
            raise InputError("Name two different scores.")
        own_cut = USUAL_THRESHOLD if given["threshold"] is None else given["threshold"]
        other_cut = own_cut if given["other_threshold"] is None else given["other_threshold"]
        own, theirs = (Score.objects.filter(item=OuterRef("pk"), name=each) for each in (given["score"], other))
        only_own = Q(Exists(own.filter(value__gte=own_cut)), Exists(theirs.filter(value__lt=other_cut)))
        only_theirs = Q(Exists(own.filter(value__lt=own_cut)), Exists(theirs.filter(value__gte=other_cut)))
        return items.filter(only_own | only_theirs)

    def of_checkpoint(self, items: Items, name: str, value: str) -> Items:
        given = self.form.cleaned_data
        if not given["compared_with"]:
            return items.filter(named_in(self.project, value)[0].condition)
        first, second = named_in(self.project, value, given["compared_with"])
        usable = replies(self.project).filter(is_broken=False)
        own, theirs = (newest_per_prompt(own_replies(usable, *pair)) for pair in ((first, second), (second, first)))
        if given["paired_label"]:
            theirs = self.labelled(theirs, name, given["paired_label"])
        found = Q(pk__in=paired_with(own, theirs).values("pk"))
        return items.filter(found if given["paired_label"] else found | Q(pk__in=paired_with(theirs, own).values("pk")))
