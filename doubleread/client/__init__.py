"""Doubleread from a notebook or a script, with pandas. It loads no Django."""

from doubleread.client.connection import DoublereadError
from doubleread.client.project import Client, Project
from doubleread.client.statistics import agreement
from labeling.stats.verdicts import Thresholds

__all__ = ["Client", "DoublereadError", "Project", "Thresholds", "agreement"]
