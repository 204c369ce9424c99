"""Groups items by what their prompts are about."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from django.db.models import Q, QuerySet

from labeling.conversation.marks import project_marks
from labeling.conversation.masked_rubric import in_any_wording
from labeling.finding.excerpts import Excerpt, excerpts_of
from labeling.helpers.blindness import disclose, still_to_rate
from labeling.items.actions import categorise
from labeling.items.queries import found_for
from labeling.learner.fitting import topics_of
from labeling.models import Decision, Item
from labeling.models.items import UNCATEGORISED
from labeling.personal_data import mask
from labeling.similarity.encoder import encoder_for, require_packages
from labeling.similarity.queries import require_learner
from labeling.similarity.store import meanings_of
from labeling.similarity.vectors import Meanings
from workspace.access import Permission, require
from workspace.db import among
from workspace.errors import InputError
from workspace.models import Project, User

KINDS = {"wrong-blocks": "Wrong blocks", "disputes": "Disputes", "uncategorised": "Uncategorised items"}
MOST_GROUPED = 5000
MOST_THEMES = 12
READ_FOR_WORDS = 60  # of each theme
MOST_WEIGHED = 100  # of each theme's words
WORDS, EXAMPLES = 5, 3

_WORD = re.compile(r"[^\W\d_]{3,}")
_PLACEHOLDER = re.compile(r"\[[A-Z_]+\]")  # of masked personal data


@dataclass(frozen=True)
class Theme:
    words: list[str]
    examples: list[Excerpt]
    numbers: list[int]

    @property
    def name(self) -> str:
        return ", ".join(self.words[:3]).capitalize()


@dataclass(frozen=True)
class Themes:
    of: str
    matching: int
    grouped: int  # the newest that have an embedding, up to `MOST_GROUPED`
    themes: list[Theme]  # largest first


def find_themes(viewer: User, project: Project, kind: str) -> Themes:
    require(viewer, Permission.MANAGE, project)
    require_packages()
    model = require_learner(project).model
    items = _of_kind(viewer, project, kind).filter(erased_at=None, is_broken=False)
    newest = items.filter(embedding__isnull=False).order_by("-pk").values_list("pk", flat=True)[:MOST_GROUPED]
    groups = _grouped(meanings_of(list(newest)))
    excerpts = excerpts_of(project, [number for group in groups for number in _spread(group)])
    read = [[excerpts[number] for number in _spread(group)] for group in groups]
    typical = _typical_words(_masked(project, read))
    themes = [
        Theme(_best(words, some, model), list({each.prompt: each for each in some}.values())[:EXAMPLES], sorted(group))
        for group, some, words in zip(groups, read, typical, strict=True)
    ]
    if kind == "wrong-blocks":  # to be among them is to have been labelled harmless
        disclose(viewer, project, Item.objects.filter(pk__in=[each.number for one in themes for each in one.examples]))
    return Themes(kind, items.count(), sum(map(len, groups)), themes)


def make_category(actor: User, project: Project, of: str, numbers: Sequence[int], category: str) -> int:
    """Of a theme's items as they were shown. An uncategorised one that has got a category since keeps that."""
    if not 0 < len(numbers) <= MOST_GROUPED:
        raise InputError(f"A theme has from 1 to {MOST_GROUPED:,} items.")
    items = Item.objects.of(project).filter(pk__in=among(numbers))
    return categorise(
        actor, project, items.filter(category=UNCATEGORISED) if of == "uncategorised" else items, category
    )


def _of_kind(viewer: User, project: Project, kind: str) -> QuerySet[Item]:
    if kind == "wrong-blocks":
        return found_for(viewer, project, {"blocked": ["true"], "should": ["allow"]})
    if kind == "uncategorised":
        return Item.objects.of(project).filter(category=UNCATEGORISED)
    if kind == "disputes":
        is_or_was = Q(state=Item.State.DISPUTED) | Q(pk__in=Decision.objects.values("item"))
        return Item.objects.of(project).filter(is_or_was).exclude(still_to_rate(viewer, project))
    raise InputError(f"Themes are of {', '.join(KINDS)}.")


def _grouped(meanings: Meanings) -> list[list[int]]:
    """Largest first, and in each, the most typical item first."""
    if not len(meanings):
        return []
    count = min(MOST_THEMES, math.ceil(math.sqrt(len(meanings) / 2)))
    topics, distances = topics_of(Meanings(meanings.ids, meanings.prompts, meanings.prompts), count, seed=0)
    order = np.argsort(distances, kind="stable")
    groups = (meanings.ids[order[topics[order] == topic]].tolist() for topic in np.unique(topics))
    return sorted(groups, key=len, reverse=True)


def _spread(group: list[int]) -> list[int]:
    return group[:: math.ceil(len(group) / READ_FOR_WORDS)]


def _masked(project: Project, themes: Sequence[Sequence[Excerpt]]) -> list[list[Excerpt]]:
    """Whatever the project shows on screen: a theme's words become a category, which no export masks."""
    marks = in_any_wording(project_marks(project.pk))
    return [[replace(each, prompt=mask(each.prompt or "", marks)) for each in excerpts] for excerpts in themes]


def _typical_words(themes: Sequence[Sequence[Excerpt]]) -> list[dict[str, float]]:
    """A word scores high if many of a theme's prompts use it, and few of the other themes'."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    def words_in(excerpt: Excerpt) -> set[str]:
        return set(_WORD.findall(_PLACEHOLDER.sub(" ", excerpt.prompt or "").casefold())) - set(ENGLISH_STOP_WORDS)

    counts = [Counter(word for excerpt in excerpts for word in words_in(excerpt)) for excerpts in themes]
    everywhere = sum(counts, Counter[str]())

    def typical(own: Counter[str]) -> dict[str, float]:
        # A word that one prompt uses is typical of nothing, and serves only where no word recurs.
        words = [word for word in own if own[word] > 1] or own
        return {word: own[word] ** 2 / (everywhere[word] + 1) for word in sorted(words)}

    return [typical(own) for own in counts]


def _best(scores: dict[str, float], theme: Sequence[Excerpt], model: str) -> list[str]:
    """In a small theme most words score the same. Those that are nearest to it in meaning then come first."""
    words = sorted(scores, key=lambda word: -scores[word])[:MOST_WEIGHED]
    meanings = meanings_of(each.number for each in theme)
    if len(words) < 2 or not len(meanings):
        return words[:WORDS]
    nearness = dict(zip(words, encoder_for(model).encode(words) @ meanings.prompts.mean(axis=0), strict=True))
    return sorted(words, key=lambda word: (-scores[word], -nearness[word]))[:WORDS]
