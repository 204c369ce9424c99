"""Imports each feature's tasks.py, so that every process knows its jobs and chores."""

import labeling.agreement.tasks
import labeling.figures.tasks
import labeling.groups.tasks
import labeling.inbox.tasks
import labeling.intake.tasks
import labeling.items.tasks
import labeling.judges.tasks
import labeling.projects.tasks
import labeling.revision.tasks
import labeling.rounds.tasks
import labeling.similarity.tasks  # noqa: F401
