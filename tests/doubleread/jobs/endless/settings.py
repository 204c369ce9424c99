"""An install that also has jobs which never end, for tests with real workers."""

from doubleread.settings import *  # noqa: F403

INSTALLED_APPS = [*INSTALLED_APPS, "tests.doubleread.jobs.endless"]  # noqa: F405
