from dataclasses import dataclass

LABEL_COUNTS = ("ratings", "final_labels", "model_labels", "scores")
NOTHING_ADDED = "Nothing was added: the project already has these items."


@dataclass
class Counts:
    """In a file with one row per item, read = added + duplicates + conflicts + rejected."""

    read: int = 0
    added: int = 0
    duplicates: int = 0
    conflicts: int = 0
    rejected: int = 0
    ratings: int = 0
    final_labels: int = 0
    model_labels: int = 0
    scores: int = 0
