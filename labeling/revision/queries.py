from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from django.db.models import Count, QuerySet

from labeling.agreement.queries import agreement_figures, category_verdicts
from labeling.agreement.scope import Scope
from labeling.agreement.supply import Supply, supply_of
from labeling.figures.slow_counts import SlowCount
from labeling.models import Publication, Trial
from labeling.revision.meanings import is_tried_in
from labeling.revision.trial_results import Results, results_of
from labeling.revision.trials import fresh_items
from rubrics.models import RubricVersion
from rubrics.queries import current_version
from rubrics.schema import Question, Rubric, change_words
from rubrics.schema.changes import Change
from workspace.models import Project, User


def publications_of(project: Project) -> QuerySet[Publication]:
    """Newest first."""
    publications = Publication.objects.filter(version__project=project).order_by("-version__number")
    return publications.select_related("version", "previous")


def trials_of(project: Project) -> QuerySet[Trial]:
    """Newest first."""
    related = ("base", "version", "published_as", "before_round", "after_round")
    return project.trials.select_related(*related).order_by("-pk")


def trials_of_draft(current: RubricVersion, draft: Rubric) -> list[Results]:
    """Those whose ratings would count if the draft were published as it is."""
    waiting = trials_of(current.project).filter(published_as=None)
    return [results_of(trial) for trial in waiting if is_tried_in(trial, draft)]


def fresh_by_category(project: Project) -> dict[str, int]:
    return dict(fresh_items(project).values_list("category").annotate(count=Count("pk")).order_by("category"))


FRESH_ITEMS = SlowCount("labeling.revision.queries.FRESH_ITEMS", dict[str, int], fresh_by_category)


def held_back(project: Project, viewer: User) -> list[str]:
    """The categories with the verdict `revise` on any question."""
    return sorted(set().union(*category_verdicts(project, viewer=viewer).held_back.values()))


class Hold(NamedTuple):
    category: str
    question: Question
    note: str
    # Where it waits for a fresh sample.
    supply: Supply | None


def holds(project: Project, viewer: User) -> list[Hold]:
    rubric, found = current_version(project).rubric, []
    for key, figures in agreement_figures(project, Scope(by="category"), viewer=viewer).value.questions.items():
        for name, cell in figures.by.items():
            if cell.verdict == "revise":
                was = figures.earlier.get(name)
                waits = was is not None and was.still_held and was.fresh_items < project.verdict_min_items
                supply = supply_of(project, name, was.fresh_items) if was and waits else None
                found.append(Hold(name, rubric.question(key), cell.note, supply))
    return sorted(found, key=lambda hold: hold.category)


def change_rows(
    before: Rubric, after: Rubric, changes: Sequence[Change], summary: Mapping[str, Any]
) -> list[dict[str, Any]]:
    """The changes of an impact's summary, each with its title and its class in words."""
    return [
        {
            **described,
            "title": change_words.title(change, before, after),
            "kind_name": change_words.kind_name(change),
            "undecided": change.undecided,
        }
        for change, described in zip(changes, summary["changes"], strict=True)
    ]
