from labeling.models import WorkedExample
from rubrics.masking import as_shown
from rubrics.queries import current_version
from rubrics.schema import Rubric, rubric_from_data, rubric_to_data
from workspace.models import Project


def rubric_to_copy(project: Project) -> Rubric:
    """Its published rubric, without the examples that quote its items: no erasure could reach them in a copy."""
    quoted = set(WorkedExample.objects.filter(item__project=project).values_list("text", flat=True))
    data = rubric_to_data(current_version(project).rubric)
    for option in (option for question in data["questions"] for option in question.get("options", ())):
        option["examples"] = [text for text in option.get("examples", ()) if text not in quoted]
    return as_shown(project.pk, rubric_from_data(data))
