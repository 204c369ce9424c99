"""The item filter on screen: its fields, and its values in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from django import forms
from django.db.models import Exists, OuterRef
from django.http import QueryDict

from labeling.items.comparing import NEEDS
from labeling.items.filters import Filters, ItemFilter, clean_filters, query_string
from labeling.ledger.checkpoints import ORIGINALS, Checkpoint
from labeling.models import Import, Item, Score, SuiteCase
from labeling.models.ratings import visible_ratings
from labeling.models.rounds import visible_rounds
from rubrics.queries import current_version
from rubrics.schema import Rubric
from workspace.models import Project, User

RECENT_ITEMS = 20_000
MOST_CHOICES = 200
MAIN = ("q", "category", "model", "state", "label", "reviewer")
MORE = (
    *("run", "import", "round", "in_round", "rated", "population", "side", "blocked", "stage", "appealed", "cause"),
    *("suggested", "reported", "broken", "pair"),
    *("score", "score_min", "score_below", "disagrees_with", "threshold", "other_threshold"),
    *("checkpoint", "compared_with", "since", "until", "metadata", "id"),
)
_TWO_SCORES = ("disagrees_with", "threshold", "other_threshold")
_CHECKPOINTS = ("checkpoint", "compared_with")
YES_NO = [("true", "Yes"), ("false", "No")]

Choices = list[tuple[str, str]]


@dataclass(frozen=True)
class KnownValues:
    """What the newest items hold. Unless `is_complete`, older ones may hold more."""

    categories: list[str]
    models: list[str]
    runs: list[str]
    scores: list[str]
    is_complete: bool
    checkpoints: Sequence[str] = ()


class Chip(NamedTuple):
    text: str
    without: str  # the query string that lacks this value


def known_values(project: Project) -> KnownValues:
    items = Item.objects.filter(project=project)
    edge = items.order_by("-pk").values_list("pk", flat=True)[RECENT_ITEMS : RECENT_ITEMS + 1].first()
    recent = Item.objects.of(project).filter(pk__gt=edge or 0)
    combinations = set(recent.values_list("category", "model", "run").distinct())
    categories, models, runs = (sorted({row[index] for row in combinations} - {""}) for index in range(3))
    # Without the repeated bound, PostgreSQL reads every score.
    scored = Score.objects.filter(item__gt=edge or 0, item__in=recent.values("pk"))
    scores = sorted(scored.values_list("name", flat=True).distinct())
    is_complete = edge is None and max(map(len, (categories, models, runs, scores))) <= MOST_CHOICES
    first = slice(MOST_CHOICES)
    points = sorted({Checkpoint(model, run).name for _, model, run in combinations if model or run})[first]
    points += [ORIGINALS.key] * SuiteCase.objects.filter(project=project).exists()
    return KnownValues(categories[first], models[first], runs[first], scores[first], is_complete, points)


class FilterForm(forms.Form):
    """Only shows the filters; `ItemFilter` reads them. Values that no field can show are `carried` along unseen."""

    def __init__(self, project: Project, filters: Filters) -> None:
        shown = {name: values[0] for name, values in filters.items() if name in MAIN + MORE and not values[1:]}
        super().__init__(initial=shown, auto_id="filter_%s")
        self.carried = {name: values for name, values in filters.items() if name not in shown}
        self.uses_more = bool(shown.keys() & MORE)
        known, rubric = known_values(project), current_version(project).rubric
        named = {"category": known.categories, "model": known.models, "run": known.runs, "score": known.scores}
        named |= {"disagrees_with": known.scores} | {name: [*known.checkpoints] for name in _CHECKPOINTS}
        self._idle = {
            *(_TWO_SCORES if len(known.scores) < 2 else ()),
            *(_CHECKPOINTS if len(known.checkpoints) < 2 else ()),
        }
        self.suggestions = {} if known.is_complete else named
        choices = _choices(project, rubric) | {name: [(value, value) for value in named[name]] for name in named}
        for name in MAIN + MORE:
            widget = self._widget(name, choices.get(name), rubric)
            self.fields[name] = forms.Field(label=ItemFilter.base_filters[name].label, widget=widget, required=False)

    def main(self) -> list[forms.BoundField]:
        return [self[name] for name in MAIN]

    def more(self) -> list[forms.BoundField]:
        return [self[name] for name in MORE if name in self.initial or name not in self._idle]

    def _widget(self, name: str, choices: Choices | None, rubric: Rubric) -> forms.Widget:
        if name in self.suggestions:
            return forms.TextInput({"list": f"known-{name}", "placeholder": "Any"})
        if choices is not None or name == "label":
            groups, value = _labels_by_question(rubric) if name == "label" else [], self.initial.get(name)
            listed = dict(chain(choices or (), *(options for _, options in groups)))
            extra = [(value, _in_words(rubric, name, value))] if value and value not in listed else []
            return forms.Select(choices=[("", "Any"), *extra, *(choices or ()), *groups])
        if name in {"since", "until"}:
            return forms.TextInput({"type": "date"})
        if name.startswith("score_") or name.endswith("threshold"):
            return forms.NumberInput({"step": "any"})
        hints = {"q": "Search the messages", "metadata": "field=value", "id": "As in the file"}
        return forms.TextInput({"placeholder": hints[name], "type": "search" if name == "q" else "text"})


def filters_among(data: QueryDict) -> Filters:
    """From a form that holds other fields too."""
    return clean_filters({name: values for name, values in data.lists() if name in ItemFilter.base_filters})


def chips(project: Project, filters: Filters, keep: Filters | None = None) -> list[Chip]:
    """One for each value. `keep` is all the filters in force, where `filters` is a part of them."""
    if not filters:
        return []
    rubric, found = current_version(project).rubric, []
    named = _choices(project, rubric)
    for name, values in filters.items():
        for value in values:
            words = dict(named.get(name, ())).get(value) or _in_words(rubric, name, value)
            rest = (keep or filters) | {name: [other for other in values if other != value]}
            for dependent, needed in NEEDS.items():
                rest |= {} if rest.get(needed) else {dependent: []}
            found.append(Chip(f"{ItemFilter.base_filters[name].label}: {words}", query_string(rest)))
    return found


def _choices(project: Project, rubric: Rubric) -> dict[str, Choices]:
    raters = User.objects.filter(Exists(visible_ratings(project).filter(reviewer=OuterRef("pk"))))
    imports = project.imports.filter(state=Import.State.COMMITTED).order_by("-pk")
    fixed = {name: each.extra["choices"] for name, each in ItemFilter.base_filters.items() if "choices" in each.extra}
    return fixed | {
        **dict.fromkeys(
            ("blocked", "appealed", "reported", "broken", "in_round", "rated", "never_event", "suggested", "pair"),
            YES_NO,
        ),
        "reviewer": [(user.username, str(user)) for user in raters.order_by("username")[:MOST_CHOICES]],
        "import": [(str(pk), name) for pk, name in imports.values_list("pk", "name")[:MOST_CHOICES]],
        "round": [
            (str(pk), name)
            for pk, name in visible_rounds(project).order_by("-pk").values_list("pk", "name")[:MOST_CHOICES]
        ],
    }


def _labels_by_question(rubric: Rubric) -> list[tuple[str, Choices]]:
    return [
        (question.prompt, [(f"{question.key}:{option.key}", option.label) for option in question.options])
        for question in rubric.questions
        if question.options
    ]


def _in_words(rubric: Rubric, name: str, value: str) -> str:
    key, colon, listed = value.partition(":")
    if name not in {"label", "paired_label", "any_label", "answer", "confused"} or key not in rubric.question_keys:
        return value
    labels = {option.key: option.label for option in rubric.question(key).options}
    options = (" and " if name == "confused" else " or ").join(labels.get(each, each) for each in listed.split(","))
    return f"{options or ('None' if colon else 'Any')} ({key.replace('_', ' ')})"
