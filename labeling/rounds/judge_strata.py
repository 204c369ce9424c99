"""A judge's answers as the strata of a sample."""

from django.db.models import Case, CharField, OuterRef, Subquery, Value, When
from django.db.models.expressions import Combinable
from django.db.models.functions import Coalesce, Left

from labeling.models import ModelLabel
from rubrics.queries import current_version
from workspace.errors import InputError
from workspace.models import Project

NO_ANSWER = "no answer"
NONE_TICKED = "none of these"


def judged_questions(project: Project) -> dict[str, str]:
    """In words, by JUDGE:QUESTION."""
    prompts = {question.key: question.prompt for question in current_version(project).rubric.questions_with_options}
    labels = ModelLabel.objects.current().filter(version__project=project, question__in=prompts)
    pairs = sorted(labels.values_list("judge", "question").distinct())
    return {f"{judge}:{key}": f"{judge} on “{prompts[key]}”" for judge, key in pairs}


def judged_question(project: Project, given: str) -> str:
    """The question, or the judge too, may be left out where there is only one."""
    known = judged_questions(project)
    matching = [name for name in known if given in (name, name.rpartition(":")[0], "")]
    if len(matching) != 1:
        listed = ", ".join(known) or "none, since no judge has answered yet"
        raise InputError(f"Say whose answers are the strata, as JUDGE:QUESTION. Choices: {listed}.")
    return matching[0]


def judges_answer(judged: str) -> Combinable:
    judge, _, question = judged.rpartition(":")
    labels = ModelLabel.objects.current().filter(item=OuterRef("pk"), judge=judge, question=question)
    name = Case(When(value="", then=Value(NONE_TICKED)), default=Left("value", 200), output_field=CharField())
    return Coalesce(Subquery(labels.annotate(name=name).values("name")), Value(NO_ANSWER))
