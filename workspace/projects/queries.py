from django.utils.text import slugify

from workspace.models import Project, User


def free_slug(name: str) -> str:
    stem = slugify(name)[:44].strip("-_") or "project"
    taken = {slug.lower() for slug in Project.objects.filter(slug__istartswith=stem).values_list("slug", flat=True)}
    candidates = (stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 2)))
    return next(slug for slug in candidates if slug not in taken)


def demo_warning(project: Project | None = None) -> str:
    """For real data that is about to join this project, or with none, a new one. Empty away from the demo."""
    if project:
        # While the demo is loading, it has no people yet.
        if not (project.is_demo and project.memberships.filter(user__kind=User.Kind.PERSON).exists()):
            return ""
        return "This is a demo project. Its five demo accounts can read what you import, which mixes with made-up data."
    if not Project.objects.filter(is_demo=True).exists():
        return ""
    return "This install also holds the demo, whose five accounts can sign in. Remove it before you add real data."
