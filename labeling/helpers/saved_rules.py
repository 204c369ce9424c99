"""The app that keeps a project's guardrail settings adds a reader here, of the saved score and threshold."""

from collections.abc import Callable

from workspace.models import Project

saved_rules: list[Callable[[Project], tuple[str, float | None] | None]] = []
