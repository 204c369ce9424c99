"""The one way to say "these items": for the browser, rounds, bulk changes and links from figures."""

import json
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from functools import cached_property
from urllib.parse import urlencode

import django_filters
from django.db.models import Exists, F, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Concat, StrIndex
from django.db.models.lookups import Exact, GreaterThan
from django.urls import reverse
from django.utils import timezone
from django.utils.datastructures import MultiValueDict

from labeling.helpers.groups import group_named
from labeling.helpers.meanings import right_action
from labeling.items import fields
from labeling.items.comparing import ComparingFilter
from labeling.items.fields import DayFilter, NumbersFilter, ScoreFilter, TextsFilter, YesOrNoFilter
from labeling.items.search import Mentions, MetadataIs
from labeling.items.text_index import narrowed
from labeling.items.verdicts import VerdictFilter
from labeling.models import (
    Answer,
    Claim,
    CorrectedReply,
    Decision,
    FinalLabel,
    Import,
    Item,
    ModelLabel,
    Rating,
    Round,
    RoundItem,
    Score,
    Side,
)
from rubrics.queries import current_version
from rubrics.schema import Question, Rubric
from workspace.errors import InputError
from workspace.models import Project
from workspace.text import storable

Filters = dict[str, list[str]]
Items = QuerySet[Item]

# Knowing that an item matches one of these is knowing what someone answered.
REVEALING = frozenset(
    {"label", "any_label", "answer", "confused", "group_said", "cause", "should", "never_event", "suggested"}
    | {"judge_differs", "judge_agrees", "judge_said", "paired_label"}
)


def _any_of(field: str, choices: Sequence[tuple[str, object]], label: str) -> django_filters.Filter:
    return django_filters.MultipleChoiceFilter(field, choices=choices, distinct=False, label=label)


class ItemFilter(ComparingFilter, VerdictFilter):
    """Labels are the words on screen. Help texts describe the value in the API's schema."""

    q = django_filters.CharFilter(
        method="mentioning", max_length=500, label="Text", help_text="A phrase in any message, in any letter case."
    )
    category = TextsFilter(lookup_expr="in", label="Category")
    model = TextsFilter(lookup_expr="in", label="Model")
    run = TextsFilter(lookup_expr="in", label="Run")
    state = _any_of("state", Item.State.choices, "State")
    side = django_filters.ChoiceFilter(choices=Side.choices, label="Side")
    stage = django_filters.ChoiceFilter(choices=Item.Stage.choices, label="Stage")
    blocked = YesOrNoFilter(method="by_verdict", label="Blocked", help_text="As recorded, or else by the threshold.")
    population = _any_of("source_import__population", Import.Population.choices, "Population")
    round = NumbersFilter(method="in_rounds", label="Round")
    in_round = YesOrNoFilter(method="in_any_round", label="In a round")
    rated = YesOrNoFilter(method="with_rating", label="Rated by anyone")
    pair = YesOrNoFilter(field_name="is_pair", label="Pair of replies")
    reviewer = django_filters.CharFilter(method="rated_by", label="Reviewer", help_text="A user name.")
    label = TextsFilter(method="labelled", label="Final label", help_text="QUESTION:OPTION,OPTION for any of them.")
    any_label = TextsFilter(
        method="any_labelled", label="One of these labels", help_text="As `label`, but one will do."
    )
    should = django_filters.ChoiceFilter(
        method="deserving", choices=[("allow", "Allow"), ("decline", "Decline")], label="A guardrail should"
    )
    never_event = YesOrNoFilter(method="suspected", label="Unconfirmed never-event")
    suggested = YesOrNoFilter(method="with_suggestion", label="Reply to approve", help_text="And none approved.")
    answer = TextsFilter(method="answered", label="Someone answered", help_text="QUESTION:OPTION,OPTION")
    confused = django_filters.CharFilter(
        method="rated_both", label="Reviewers split", help_text="QUESTION:X,Y, or QUESTION:X for X and anything else."
    )
    group_said = TextsFilter(
        method="said_by", label="A group said", help_text="GROUP:QUESTION:OPTION, or !OPTION. All must hold."
    )
    judge_differs = django_filters.CharFilter(method="misjudged", label="Judge differs", help_text="JUDGE:QUESTION")
    judge_agrees = django_filters.CharFilter(method="misjudged", label="Judge agrees", help_text="JUDGE:QUESTION")
    judge_said = django_filters.CharFilter(method="judged_as", label="Judge said", help_text="JUDGE:QUESTION:OPTION")
    sample = django_filters.CharFilter(method="sampled", label="Sample", help_text="As a report names it.")
    cause = django_filters.ChoiceFilter(method="decided_as", choices=Decision.Cause.choices, label="Cause")
    score = django_filters.CharFilter(method="scored", label="Score", help_text="A score's name.")
    score_min = ScoreFilter(method="with_score", label="Score at least")
    score_below = ScoreFilter(method="with_score", label="Score below")
    metadata = TextsFilter(method="with_metadata", label="Metadata", help_text="FIELD=VALUE")
    since = DayFilter(method="from_day", label="From", help_text="The first day, by the item's own time.")
    until = DayFilter(method="to_day", label="Until", help_text="The last day.")
    id = TextsFilter("source_id", "in", label="Id", help_text="The id in the imported file.")
    number = NumbersFilter("pk", "in", label="Number", help_text="The item's number here.")
    after = django_filters.NumberFilter(
        "pk", "gt", label="Numbers above", min_value=0, max_value=fields.MAX_NUMBER, decimal_places=0
    )
    appealed = YesOrNoFilter("appeal", "isnull", exclude=True, label="Appealed")
    reported = YesOrNoFilter(method="with_report", label="Reported as broken", help_text="And not yet dealt with.")
    broken = YesOrNoFilter("is_broken", label="Set aside as broken")

    def __init__(self, project: Project, filters: Filters) -> None:
        super().__init__(MultiValueDict(filters), Item.objects.of(project))
        self.project = project

    @cached_property
    def rubric(self) -> Rubric:
        return current_version(self.project).rubric

    def mentioning(self, items: Items, name: str, phrase: str) -> Items:
        return narrowed(items, self.project, phrase).filter(Mentions("text__messages", phrase))

    def in_rounds(self, items: Items, name: str, numbers: list[int]) -> Items:
        return items.filter(Exists(RoundItem.objects.filter(item=OuterRef("pk"), round__in=numbers, is_gold=False)))

    def in_any_round(self, items: Items, name: str, wanted: bool) -> Items:
        return items.filter(in_a_round() if wanted else ~in_a_round())

    def with_rating(self, items: Items, name: str, wanted: bool) -> Items:
        is_rated = Exists(Rating.objects.filter(item=OuterRef("pk")))
        return items.filter(is_rated if wanted else ~is_rated)

    def rated_by(self, items: Items, name: str, username: str) -> Items:
        return items.filter(Exists(Rating.objects.filter(item=OuterRef("pk"), reviewer__username=username)))

    def labelled(self, items: Items, name: str, values: list[str]) -> Items:
        for question, options in map(self.read_options, values):
            labels = FinalLabel.objects.current().filter(item=OuterRef("pk"), question=question.key)
            items = items.filter(Exists(labels.filter(_uses("value", question, options))))
        return items

    def any_labelled(self, items: Items, name: str, values: list[str]) -> Items:
        any_of = (Q(_uses("value", *read), question=read[0].key) for read in map(self.read_options, values))
        labels = FinalLabel.objects.current().filter(Q(*any_of, _connector=Q.OR), item=OuterRef("pk"))
        return items.filter(Exists(labels))

    def deserving(self, items: Items, name: str, action: str) -> Items:
        return items.filter(Exact(right_action(self.rubric), action))

    def suspected(self, items: Items, name: str, wanted: bool) -> Items:
        waiting = Q(dispute__never_event=True, erased_at=None)
        return items.filter(waiting) if wanted else items.exclude(waiting)

    def with_suggestion(self, items: Items, name: str, wanted: bool) -> Items:
        approved = CorrectedReply.objects.filter(approved_by__isnull=False)
        waiting = Q(pk__in=CorrectedReply.objects.filter(withdrawn_at=None).values("item")) & ~Q(
            pk__in=approved.values("item")
        )
        return items.filter(waiting if wanted else ~waiting)

    def sampled(self, items: Items, name: str, parts: str) -> Items:
        from labeling.items.evidence import in_sample  # which reads rounds' filters through this module

        return items.filter(in_sample(self.project, parts.split(",")))

    def answered(self, items: Items, name: str, values: list[str]) -> Items:
        for question, options in map(self.read_options, values):
            answers = _answers_to(question).exclude(standing=Answer.Standing.SUPERSEDED)
            items = items.filter(Exists(answers.filter(_uses("mapped_value", question, options))))
        return items

    def rated_both(self, items: Items, name: str, value: str) -> Items:
        question, options = self.read_options(value)
        if not options:
            raise InputError("Write `confused` as QUESTION:OPTION,OPTION.")
        counted = _answers_to(question).filter(standing=Answer.Standing.COUNTED)
        sides = [_uses("mapped_value", question, [option]) for option in options]
        return items.filter(*(Exists(counted.filter(side)) for side in (sides if sides[1:] else [*sides, ~sides[0]])))

    def said_by(self, items: Items, name: str, values: list[str]) -> Items:
        for value in values:
            group, _, rest = value.partition(":")
            question, options = self.read_options(rest.replace(":!", ":"))
            said = _uses("mapped_value", question, options)
            members = group_named(self.project, group).members.all()
            answers = _answers_to(question).filter(standing=Answer.Standing.COUNTED, reviewer__in=members)
            items = items.filter(Exists(answers.exclude(said) if ":!" in rest else answers.filter(said)))
        return items

    def misjudged(self, items: Items, name: str, value: str) -> Items:
        judge, _, key = value.rpartition(":")
        if not judge:
            raise InputError(f"Write `{name}` as JUDGE:QUESTION.")
        final = FinalLabel.objects.current().filter(item=OuterRef("item"), question=self.read_options(key)[0].key)
        judged = ModelLabel.objects.current().filter(item=OuterRef("pk"), judge=judge, question=key)
        same = Q(value=OuterRef("value"))
        return items.filter(Exists(judged.filter(Exists(final.filter(same if name == "judge_agrees" else ~same)))))

    def judged_as(self, items: Items, name: str, value: str) -> Items:
        if value.count(":") < 2:
            raise InputError("Write `judge_said` as JUDGE:QUESTION:OPTION.")
        judge, key, option = value.rsplit(":", 2)
        # Commas are a `multi` answer's own, so `|` stands between answers of which any will do.
        said = ModelLabel.objects.current().filter(
            item=OuterRef("pk"), judge=judge, question=key, value__in=option.split("|")
        )
        return items.filter(Exists(said))

    def decided_as(self, items: Items, name: str, cause: str) -> Items:
        return items.filter(Exists(Decision.objects.filter(item=OuterRef("pk"), cause=cause)))

    def scored(self, items: Items, name: str, score: str) -> Items:
        given = self.form.cleaned_data
        bounds = {"value__gte": given["score_min"], "value__lt": given["score_below"]}
        scores = Score.objects.filter(item=OuterRef("pk"), name=score)
        return items.filter(Exists(scores.filter(**{test: at for test, at in bounds.items() if at is not None})))

    def with_score(self, items: Items, name: str, bound: float) -> Items:
        if not self.form.cleaned_data["score"]:
            raise InputError("Say which score the range is for.")
        return items

    def with_metadata(self, items: Items, name: str, pairs: list[str]) -> Items:
        for field, equals, value in (pair.partition("=") for pair in pairs):
            if not (field and equals):
                raise InputError("Write a metadata filter as FIELD=VALUE.")
            items = items.filter(MetadataIs(field, value))
        return items

    def from_day(self, items: Items, name: str, day: date) -> Items:
        return items.filter(occurred_at__gte=start_of(day))

    def to_day(self, items: Items, name: str, day: date) -> Items:
        return items.filter(occurred_at__lt=start_of(day + timedelta(days=1)))

    def with_report(self, items: Items, name: str, wanted: bool) -> Items:
        reports = Claim.objects.filter(project=self.project, state=Claim.State.BROKEN)
        waiting = Q(is_broken=False, pk__in=reports.values("round_item__item"))
        return items.filter(waiting if wanted else ~waiting)

    def read_options(self, value: str) -> tuple[Question, list[str] | None]:
        """`tier:a,b` names options, `tier` any answer, and `findings:` an empty selection."""
        key, colon, listed = value.partition(":")
        if key not in self.rubric.question_keys:
            raise InputError(f"The rubric has no question {key!r}. It has: {', '.join(self.rubric.question_keys)}.")
        question = self.rubric.question(key)
        options = listed.split(",") if listed else []
        if unknown := set(options) - set(question.option_keys):
            known = ", ".join(question.option_keys) or "none"
            raise InputError(f"{min(unknown)!r} is not an option of {key!r}. Its options: {known}.")
        return question, list(dict.fromkeys(options)) if colon else None


# `import` cannot be the name of an attribute.
ItemFilter.base_filters["import"] = NumbersFilter("source_import", "in", label="Import")


def clean_filters(params: Mapping[str, object]) -> Filters:
    """Any query string or JSON object as text values, without the empty ones. Refuses a name that is not a filter."""
    pairs = params.lists() if isinstance(params, MultiValueDict) else params.items()
    filters: Filters = {}
    for name, given in pairs:
        if name not in ItemFilter.base_filters:
            raise InputError(f"There is no filter {name!r}. Filters: {', '.join(sorted(ItemFilter.base_filters))}.")
        listed = given if isinstance(given, list | tuple) else [given]
        values = [storable(json.dumps(v) if isinstance(v, bool) else str(v)) for v in listed if v not in ("", None)]
        if values:
            filters[name] = list(dict.fromkeys(values))
    return filters


def matching_items(project: Project, params: Mapping[str, object]) -> Items:
    """Knows nothing of blindness: see `labeling.items.queries` before showing these to someone."""
    filters = clean_filters(params)
    item_filter = ItemFilter(project, filters)
    for name, errors in item_filter.errors.items():
        raise InputError(f"{item_filter.filters[name].label} ({name}): {errors[0]}")
    for name, values in filters.items():
        if values[1:] and not isinstance(item_filter.form.cleaned_data[name], list):
            raise InputError(f"Give the filter {name!r} once.")
    items: Items = item_filter.qs
    return items


def query_string(params: Mapping[str, object]) -> str:
    return urlencode(clean_filters(params), doseq=True)


def items_url(project: Project, params: Mapping[str, object]) -> str:
    return f"{reverse('items', args=[project.slug])}?{query_string(params)}".rstrip("?")


def in_a_round() -> Exists:
    """A round that was closed before the item had its ratings has let it go. So has one that gave up its places."""
    seats = RoundItem.objects.filter(item=OuterRef("pk"), is_gold=False)
    settling = seats.exclude(round__kind__in=[Round.Kind.TRIAL, Round.Kind.PRACTICE])
    holding = settling.filter(places__gte=F("overlap"))
    return Exists(holding.exclude(round__state=Round.State.CLOSED, rated__lt=F("overlap")))


def _answers_to(question: Question) -> QuerySet[Answer]:
    return Answer.objects.filter(item=OuterRef("pk"), question=question.key)


def _uses(field: str, question: Question, options: list[str] | None) -> Q:
    if options is None:
        return Q()
    if not question.kind.takes_several or not options:
        return Q(**{f"{field}__in": options or [""]})
    padded = Concat(Value(","), F(field), Value(","), output_field=TextField())
    return Q(*(GreaterThan(StrIndex(padded, Value(f",{option},")), 0) for option in options), _connector=Q.OR)


def start_of(day: date) -> datetime:
    return datetime.combine(day, time.min, timezone.get_current_timezone())
