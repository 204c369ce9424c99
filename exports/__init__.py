import workspace.moved  # noqa: F401
