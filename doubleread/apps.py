from django.apps import AppConfig
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created


def _spare_the_planner(connection: BaseDatabaseWrapper, **_: object) -> None:
    """PostgreSQL overrates the cost of short index walks, and would spend far longer compiling than running them.

    For the same reason it may plan a prepared statement afresh each time, instead of keeping one plan.
    """
    if connection.vendor == "postgresql":
        connection.connection.execute("SET jit = off; SET plan_cache_mode = force_generic_plan")


class DoublereadConfig(AppConfig):
    name = "doubleread"

    def ready(self) -> None:
        import exports.receivers  # noqa: F401
        import labeling.review.leaving  # noqa: F401
        import workspace.signin.signals  # noqa: F401

        connection_created.connect(_spare_the_planner)
