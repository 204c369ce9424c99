"""Where a judge differs from the final label, with its rationale beside the adjudicator's reason."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from django.db.models import Case, F, OuterRef, QuerySet, Subquery, When

from labeling.conversation.marks import project_marks
from labeling.conversation.masked_rubric import in_any_wording
from labeling.conversation.privacy import shown_text, stored_marks
from labeling.helpers.blindness import disclose
from labeling.items.verdicts import quoted_in_prompts
from labeling.models import FinalLabel, Item, ItemText, JudgeReply, ModelLabel
from labeling.personal_data import Mark
from workspace.access import Permission, require
from workspace.db import among
from workspace.errors import InputError
from workspace.models import Project, User

EXCERPT = 280


class Words(NamedTuple):
    text: str  # the start of the judged message
    marks: Sequence[Mark] | None  # for what a judge or an adjudicator wrote about it

    def shown(self, words: str | None) -> str:
        return shown_text(words or "", self.marks)


def shown_words(project: Project, item_ids: Collection[int], *, always_masked: bool = False) -> dict[int, Words]:
    items = list(Item.objects.filter(pk__in=among(item_ids)).select_related("text"))
    is_masked = always_masked or project.mask_personal_data
    marks = stored_marks({item.pk: item.text.messages for item in items}, project) if is_masked else None
    borrowed = _borrowed_marks(project, item_ids) if is_masked else {}
    words = {}
    for item in items:
        own = None if marks is None else marks[item.pk]
        text = shown_text(item.text.messages[item.judged_turn]["content"], own)
        start = text if len(text) <= EXCERPT else f"{text[:EXCERPT].rstrip()}…"
        words[item.pk] = Words(start, None if own is None else [*own, *borrowed[item.pk]])
    return words


def _borrowed_marks(project: Project, item_ids: Collection[int]) -> dict[int, list[Mark]]:
    """A rationale or a reason may quote other items: the rubric's examples, and precedents."""
    beside = JudgeReply.objects.filter(item__in=among(item_ids), precedents__isnull=False)
    pairs = set(beside.values_list("item", "precedents"))
    texts = ItemText.objects.filter(pk__in=among(precedent for _, precedent in pairs))
    marks = stored_marks(dict(texts.values_list("pk", "messages")), project)
    anywhere = in_any_wording(project_marks(project.pk))
    borrowed = {item: list(anywhere) for item in item_ids}
    for item, precedent in pairs:
        borrowed[item] += marks[precedent]
    return borrowed


def differing(items: QuerySet[Item], judge: str) -> QuerySet[Any]:
    """With `final` and `reason`. Those that an adjudicator explained come first."""
    final = FinalLabel.objects.current().filter(item=OuterRef("item"), question=OuterRef("question"))
    labels = ModelLabel.objects.current().filter(item__in=items.filter(erased_at=None).values("pk"), judge=judge)
    compared = labels.annotate(final=Subquery(final.values("value")), reason=Subquery(final.values("decision__reason")))
    missed = compared.filter(final__isnull=False).exclude(final=F("value"))
    return missed.order_by(Case(When(reason__gt="", then=0), default=1), "-item", "question")


def list_misses(
    reader: User, project: Project, judge: str, question: str = "", limit: int = 50
) -> list[dict[str, Any]]:
    """The reader gives up rating these items."""
    require(reader, Permission.ADJUDICATE, project)
    check_has_labels(project, judge)
    labels = differing(Item.objects.of(project).exclude(pk__in=quoted_in_prompts(project)), judge)
    labels = labels.filter(question=question) if question else labels
    names = ("item", "item__source_id", "question", "value", "final", "rationale", "reason")
    rows = list(labels.values_list(*names)[:limit])
    disclose(reader, project, Item.objects.filter(pk__in=among(row[0] for row in rows)))
    words = shown_words(project, [row[0] for row in rows])
    return [
        {"number": pk, "id": source_id, "text": words[pk].text, "question": key, "judge": said, "final": final}
        | {"rationale": words[pk].shown(rationale), "reason": words[pk].shown(reason)}
        for pk, source_id, key, said, final, rationale, reason in rows
    ]


def judge_names(project: Project) -> list[str]:
    """All that have labels here, whether they were run or imported."""
    labels = ModelLabel.objects.filter(version__project=project)
    return sorted(labels.values_list("judge", flat=True).distinct())


def check_has_labels(project: Project, judge: str) -> None:
    if judge not in (known := judge_names(project)):
        raise InputError(f"No judge named {judge!r} has labelled items here. Judges: {', '.join(known) or 'none yet'}.")
