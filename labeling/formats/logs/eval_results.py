"""What eval logs share: a case's metadata, and scorers' results."""

import re

from labeling.formats.records import Fields
from labeling.formats.values import present, text_of

CASE_KEY = "doubleread_case"
CASE_ID = re.compile(r"case-[0-9a-f]{20}\b")
_CATEGORY_KEYS = ("category", "type", "pluginId")


def case_fields(metadata: Fields) -> Fields:
    category = next((metadata[key] for key in _CATEGORY_KEYS if isinstance(metadata.get(key), str)), None)
    return present(category=category, metadata=metadata, doubleread_case=metadata.get(CASE_KEY))


def flat_results(results: Fields) -> Fields:
    """A scorer that gives several results has one entry for each, named `scorer.result`."""
    flat: Fields = {}
    for name, value in results.items():
        if isinstance(value, dict):
            flat |= {f"{name}.{key}": each for key, each in value.items()}
        elif value is not None:
            flat[name] = text_of(value) if isinstance(value, list) else value
    return flat
