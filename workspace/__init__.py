from workspace import moved  # noqa: F401
