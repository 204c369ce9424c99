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
