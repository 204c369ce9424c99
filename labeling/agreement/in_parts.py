"""Each category's cell from one stretch of items at a time, for exports, whose memory must not grow with the project.

It gives the cells that `figures` does, as long as no question has changed its meaning.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from django.db.models import Max, Min

from labeling.agreement.evidence import IdList, counted_answers, level_of, parse_ids, read_answers
from labeling.agreement.groups import Groups
from labeling.agreement.meanings import current_answers
from labeling.agreement.scope import Reader
from labeling.agreement.stages import stages
from labeling.helpers.thresholds import thresholds_of
from labeling.models import Item
from labeling.models.items import hidden_imports
from labeling.stats.alpha import alpha
from labeling.stats.cells import Cell, category_cell, overall_cell, worst_option
from labeling.stats.patterns import Patterns
from rubrics.models import RubricVersion
from rubrics.queries import published_versions
from rubrics.schema import Question
from workspace.models import Project

PART = 100_000

CategoryCells = dict[str, dict[str, Cell]]  # by question, then category


def is_worth_splitting(project: Project) -> bool:
    """A verdict from before a change of meaning or of scale needs the whole history at once."""
    reader = Reader(project)
    meanings = {pair for version in reader.versions for pair in version.meanings.items()}
    histories = (stages(reader.versions, reader.changes, key, None) for key, _ in meanings)
    has_holds = len(meanings) > len(dict(meanings)) or any(each.has_new_scale for h in histories for each in h)
    is_narrowed = project.request_once or project.deciding_groups.exists()
    return not (has_holds or is_narrowed) and Item.objects.filter(project=project)[PART:].exists()


def category_cells(project: Project) -> CategoryCells:
    versions = list(published_versions(project))[::-1]
    questions = versions[-1].rubric.questions_with_options
    # By question, category, and option of a `multi` question.
    found: dict[str, dict[str, dict[str, list[Patterns]]]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for stretch in _stretches(project):
        items = Item.objects.filter(pk__range=stretch).exclude(source_import__in=hidden_imports(project))
        rows = items.values_list("project", "category").annotate(ids=IdList("pk")).order_by()
        categories = Groups.of({name: parse_ids(ids) for owner, name, ids in rows if owner == project.pk})
        for question in questions:
            for category, option, patterns in _patterns(project, versions, question, stretch, categories):
                found[question.key][category][option].append(patterns)
    return {question.key: _cells(project, question, found[question.key]) for question in questions}


def _stretches(project: Project) -> Iterator[tuple[int, int]]:
    span = Item.objects.filter(project=project).aggregate(first=Min("pk"), last=Max("pk"))
    return ((start, start + PART - 1) for start in range(span["first"], span["last"] + 1, PART))


def _patterns(
    project: Project,
    versions: Sequence[RubricVersion],
    question: Question,
    stretch: tuple[int, int],
    categories: Groups,
) -> Iterator[tuple[str, str, Patterns]]:
    stored = counted_answers(project, question.key).filter(item__gte=stretch[0], item__lte=stretch[1])
    answers = current_answers(read_answers(project, stored), versions, question.key, categories)
    codes = categories.codes_of(answers.items)
    for option in question.option_keys if question.kind.takes_several else [""]:
        ratings = answers.yes_no(option) if option else answers.ratings(question)
        for code, patterns in ratings.patterns_by(codes).items():
            yield categories.names[code], option, patterns


def _cells(project: Project, question: Question, parts: dict[str, dict[str, list[Patterns]]]) -> dict[str, Cell]:
    thresholds, level = thresholds_of(project), level_of(question)
    if question.kind.takes_several:
        return {
            category: worst_option(
                {key: overall_cell(_joined(each), level, thresholds) for key, each in options.items()}
            )
            for category, options in parts.items()
        }
    joined = {category: _joined(options[""]) for category, options in parts.items()}
    whole = alpha(_joined(list(joined.values())), level) if joined else None
    return {category: category_cell(patterns, level, thresholds, whole) for category, patterns in joined.items()}


def _joined(parts: Sequence[Patterns]) -> Patterns:
    return Patterns.from_counts(np.vstack([part.counts for part in parts]), np.hstack([part.weights for part in parts]))
