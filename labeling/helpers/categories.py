from django.db import connection

from labeling.models import Item
from workspace.models import Project, User

_MOST = 5000

# Steps from each category to the next along the `item_state` index, so the number of items does not matter.
_NEXT = """(
    SELECT CAST(item.category AS text) FROM labeling_item item
    WHERE item.project_id = %(project)s AND item.state = found.state {after}
        AND (SELECT state FROM labeling_import WHERE id = item.source_import_id) = 'committed'
    ORDER BY item.category LIMIT 1
)"""
_STATES = " UNION ALL ".join(f"SELECT '{state}' AS state" for state in Item.State.values)
_STATEMENT = f"""
    WITH RECURSIVE steps(state, category) AS (
        SELECT found.state, {_NEXT.format(after="")} FROM ({_STATES}) found
        UNION ALL
        SELECT found.state, {_NEXT.format(after="AND item.category > found.category")}
        FROM steps found WHERE found.category IS NOT NULL
    )
    SELECT category FROM steps WHERE category IS NOT NULL LIMIT {_MOST}
"""


def categories_of(project: Project) -> list[str]:
    """The categories in use, in alphabetical order."""
    with connection.cursor() as cursor:
        cursor.execute(_STATEMENT, {"project": project.pk})
        return sorted({category for (category,) in cursor.fetchall()}, key=lambda name: (name.casefold(), name))


def opted_out(actor: User, project: Project) -> list[str]:
    return project.memberships.filter(user=actor).values_list("opted_out_categories", flat=True).first() or []
