"""Imports each feature's tasks.py, so that every process knows its jobs and chores."""

from exports.cases import tasks as _cases  # noqa: F401
from exports.datasets import tasks as _datasets  # noqa: F401
from exports.erasure import tasks as _erasure  # noqa: F401
from exports.reports import tasks as _reports  # noqa: F401
