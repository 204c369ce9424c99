"""A meeting as one person may see it."""

from collections import defaultdict
from typing import Any

from django.db.models import Q

from labeling.conversation.privacy import screen_marks, shown_text
from labeling.discussion.access import give_up_rating, readable
from labeling.discussion.meetings import current_case
from labeling.helpers.categories import opted_out
from labeling.helpers.values import display
from labeling.models import Meeting, MeetingCase
from rubrics.queries import current_version
from workspace.models import User

Fields = dict[str, Any]


def stage_of(case: MeetingCase | None) -> str:
    """Changes whenever everyone's page must."""
    return f"{case.pk}-{'revealed' if case.revealed_at else 'blind'}" if case else "over"


def has_joined(viewer: User, meeting: Meeting) -> bool:
    return viewer.kind != User.Kind.PERSON or meeting.people.filter(pk=viewer.pk).exists()


def meeting_document(viewer: User, meeting: Meeting) -> Fields:
    """Whoever has not joined learns nothing of its cases. Whoever has gives up rating those that are revealed."""
    case, cases = (
        current_case(meeting),
        list(meeting.cases.select_related("item__text", "item__project").order_by("pk")),
    )
    # Reading the summary takes joining too, which is not having been there.
    took_part = Q(pk=meeting.created_by_id) | Q(pk__in=meeting.cases.values("answers__user"))
    people = meeting.people.all() if case else meeting.people.filter(took_part)
    document: Fields = {
        "id": meeting.pk,
        "name": meeting.name,
        "is_over": case is None,
        "has_joined": has_joined(viewer, meeting),
        "people": [str(user) for user in people.order_by("username")],
        "cases": len(cases),
        "position": cases.index(case) + 1 if case else None,
        "case": None,
        "summary": [],
    }
    if document["has_joined"]:
        unwanted = opted_out(viewer, meeting.project)
        if case and case.item.category not in unwanted:
            document["case"] = _case(viewer, case)
        elif not case:
            reached = (each for each in cases if each.revealed_at and each.item.category not in unwanted)
            document["summary"] = [_case(viewer, each) for each in reached]
    return document


def _case(viewer: User, case: MeetingCase) -> Fields:
    given = list(case.answers.select_related("user").order_by("pk"))
    own = [each for each in given if each.user == viewer]
    document: Fields = {
        "id": case.pk,
        "number": case.item_id,
        "is_revealed": case.revealed_at is not None,
        "answered": sum(each.is_blind for each in given),
        "yours": own[-1].answers if own else None,
    }
    if case.revealed_at is None:
        return document
    if not _has_seen_the_reveal(viewer, case):
        give_up_rating(viewer, case.item)
    # A decision follows the newest rubric, which may have been published during the meeting.
    asked = {each.key: each for each in case.meeting.version.rubric.questions_with_options}
    newest = {each.key: each for each in current_version(case.item.project).rubric.questions_with_options}
    questions = []
    for question in (newest | asked).values():
        names: dict[str, dict[bool, list[str]]] = defaultdict(lambda: {True: [], False: []})
        for each in given:
            if question.key in each.answers:
                names[each.answers[question.key]][each.is_blind].append(str(each.user))
        answers = [
            {"answer": value, "label": display(question, value), "first": who[True], "after": who[False]}
            for value, who in sorted(names.items(), key=lambda pair: -len(pair[1][True]))
        ]
        chosen = case.decided.get(question.key)
        decided = None if chosen is None else display(newest.get(question.key, question), chosen)
        if answers or decided:
            questions.append(
                {"question": question.key, "prompt": question.prompt, "answers": answers, "decided": decided}
            )
    note = shown_text(case.note, screen_marks(case.item.project, case.item.text.messages, case.item_id))
    return document | {"questions": questions, "outcome": case.outcome, "note": note}


def _has_seen_the_reveal(viewer: User, case: MeetingCase) -> bool:
    """Every page polls, and each poll must not write to the audit log again."""
    seen = readable(viewer, case.item.project).filter(
        pk=case.item_id, disclosures__user=viewer, disclosures__seen_at__gte=case.revealed_at
    )
    return seen.exists()
