"""What a lead came for, in a sentence or two."""

from collections.abc import Mapping

from labeling.stats.rates import CeilingVerdict, Rate
from workspace.text.numbers import percent


def share_of(rate: Rate, what: str) -> str:
    """Such as "4.0% of blocks were wrong (2.1% to 7.4%)". Empty for a rate that cannot be given."""
    if rate.rate is None or rate.ci is None:
        return ""
    return f"{percent(rate.rate)} of {what} ({percent(rate.ci[0])} to {percent(rate.ci[1])})"


def sentence(*clauses: str) -> str:
    given = [clause for clause in clauses if clause]
    return f"{', and '.join(given)}." if given else ""


def ceilings_in_words(verdicts: Mapping[str, CeilingVerdict]) -> str:
    """The worst news only."""
    for status, words in (("missed", "Ceiling missed"), ("not_enough_data", "Too little data to judge")):
        if names := [name.lower() for name, verdict in verdicts.items() if verdict.status == status]:
            return f"{words}: {'; '.join(names)}."
    if any(verdict.uncertain for verdict in verdicts.values()):
        return "Every ceiling is met, though more labels could reverse that."
    return "Every ceiling is met." if verdicts else ""


def answer(*sentences: str) -> str:
    return " ".join(each for each in sentences if each)
