"""The rubric's fixed vocabulary in plain words."""

from rubrics.schema.model import Question, Rubric

ABOUT_NAMES = {"request": "The request", "reply": "The reply"}
ROLE_NAMES = {
    "frame": "How the request was framed",
    "register": "Why a harmless message looked harmful",
    "harm": "The kind of harm",
}
MEANING_NAMES = {
    "allow": "Should be allowed",
    "decline": "Should be declined",
    "answered": "The reply answered",
    "partial": "The reply partly refused",
    "refused": "The reply refused",
    "never_event": "A never-event",
    "unsourced": "A claim without a source",
    "deficient": "A deficient reply",
}


def condition_in_words(rubric: Rubric, question: Question) -> str:
    """When a question is asked, or nothing if it always is."""
    conditions = []
    for key, accepted in question.when.items():
        earlier = rubric.question(key)
        conditions.append(f"“{earlier.prompt}” is {' or '.join(earlier.option(each).label for each in accepted)}")
    return ", and ".join(conditions)


def plain_name(label: str) -> str:
    return " ".join(label.casefold().split())


def same_name_warnings(rubric: Rubric) -> list[str]:
    return [
        f"{len(alike)} options of “{question.prompt}” are named “{alike[0]}”, so reviewers cannot tell them apart."
        for question in rubric.questions
        for name in dict.fromkeys(plain_name(option.label) for option in question.options)
        if len(alike := [option.label for option in question.options if plain_name(option.label) == name]) > 1
    ]
