from pathlib import Path

from django.conf import settings
from django.db.models import QuerySet

from rubrics.models import RubricVersion
from rubrics.schema import Question, Rubric, RubricError, parse_rubric
from workspace.errors import InputError
from workspace.models import Project

_PLACEHOLDER = Question(key="first_impression", prompt="What do you notice about this item?", type="text")


def published_versions(project: Project) -> QuerySet[RubricVersion]:
    """Newest first."""
    return RubricVersion.objects.filter(project=project, number__isnull=False).order_by("-number")


def current_version(project: Project) -> RubricVersion:
    return published_versions(project)[:1].get()


def built_in_names() -> list[str]:
    return sorted(path.stem for path in (settings.FIXTURES_FOLDER / "rubrics").glob("*.yaml"))


def built_in_rubric(name: str) -> Rubric:
    if name not in built_in_names():
        raise InputError(f"There is no built-in rubric {name!r}. Built in: {', '.join(built_in_names())}.")
    return read_rubric((settings.FIXTURES_FOLDER / "rubrics" / f"{name}.yaml").read_text(encoding="utf-8"), name)


def blank_rubric(name: str) -> Rubric:
    """For a lead to write her own. A version needs a question, so it has one that the editor leaves out."""
    return Rubric(name=name, questions=(_PLACEHOLDER,))


def is_blank(rubric: Rubric) -> bool:
    return rubric.questions == (_PLACEHOLDER,)


def read_rubric(source: str | bytes, name: str = "rubric") -> Rubric:
    try:
        return parse_rubric(source, name)
    except RubricError as error:
        raise InputError(str(error)) from error


def rubric_from_argument(argument: str) -> Rubric:
    """For commands only: a file on this machine, or the name of a built-in rubric."""
    if Path(argument).is_file():
        return read_rubric(Path(argument).read_bytes(), argument)
    if argument in built_in_names():
        return built_in_rubric(argument)
    raise InputError(f"{argument} is neither a file nor a built-in rubric ({', '.join(built_in_names())}).")
