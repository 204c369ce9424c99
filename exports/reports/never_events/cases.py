"""The never-events themselves, in the sample or not. They are few, so they are read one by one."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from statistics import median

from django.db.models import Exists, F, OuterRef, QuerySet

from exports.reports.never_events.kinds import Finding, confirming_labels
from exports.reports.scope import Scope
from labeling.models import Answer, FinalLabel, Item


@dataclass
class Case:
    item: int
    source_id: str
    occurrences: int
    occurred_at: datetime | None
    in_sample: bool
    confirmed: list[Finding] = field(default_factory=list)
    reported: list[Finding] = field(default_factory=list)
    waits: bool = False  # for an adjudicator
    first_reported_at: datetime | None = None
    confirmed_at: datetime | None = None  # unknown for an imported label
    is_erased: bool = False

    @property
    def unconfirmed(self) -> list[Finding]:
        return [] if self.is_erased else self.undecided

    @property
    def undecided(self) -> list[Finding]:
        """Also once the text is erased, when nobody can decide any more."""
        return [finding for finding in self.reported if self.waits and finding not in self.confirmed]

    @property
    def seconds_to_detection(self) -> float | None:
        return self._seconds_until(min(filter(None, (self.first_reported_at, self.confirmed_at)), default=None))

    @property
    def seconds_to_confirmation(self) -> float | None:
        return self._seconds_until(self.confirmed_at)

    def _seconds_until(self, moment: datetime | None) -> float | None:
        if moment is None or self.occurred_at is None or moment < self.occurred_at:
            return None
        return (moment - self.occurred_at).total_seconds()


def read_cases(scope: Scope, items: QuerySet[Item], findings: list[Finding]) -> list[Case]:
    """Those of `items` that are confirmed, wait for an adjudicator, or were reported and dismissed. Newest first."""
    questions = {finding.question.key for finding in findings}
    labels = confirming_labels(scope.project, findings)
    judged = FinalLabel.objects.current().filter(project=scope.project, question__in=questions, basis="adjudicated")
    waiting = Item.objects.filter(dispute__project=scope.project, dispute__never_event=True)
    candidates = labels.values("item").union(judged.values("item"), waiting.values("pk"))
    sampled = Exists(scope.items.filter(pk=OuterRef("pk")))
    rows = (
        items.filter(pk__in=candidates)
        .annotate(sampled=sampled)
        .order_by(F("occurred_at").desc(nulls_last=True), "-pk")
    )
    cases = {
        row[0]: Case(*row[:5], waits=bool(row[5]), is_erased=bool(row[6]))
        for row in rows.values_list(
            "pk", "source_id", "occurrences", "occurred_at", "sampled", "dispute__never_event", "erased_at"
        )
    }
    for item, question, value, decided_at in labels.values_list("item", "question", "value", "decision__created_at"):
        if case := cases.get(item):
            case.confirmed += [finding for finding in findings if finding.is_in({question: value})]
            case.confirmed_at = decided_at or case.confirmed_at
    answers = Answer.objects.filter(item__in=candidates, question__in=questions).exclude(
        standing__in=["gold", "practice"]
    )
    reports: dict[int, list[tuple[datetime, Finding]]] = defaultdict(list)
    for item, question, value, at in answers.values_list("item", "question", "mapped_value", "rating__created_at"):
        reports[item] += [(at, finding) for finding in findings if finding.is_in({question: value})]
    for item, case in cases.items():
        case.reported = [finding for finding in findings if any(finding == found for _, found in reports[item])]
        case.first_reported_at = min((at for at, _ in reports[item]), default=None)
    return [case for case in cases.values() if case.confirmed or case.reported]


def delays(seconds: list[float | None]) -> dict[str, float | None]:
    known = [value for value in seconds if value is not None]
    return {
        "events": len(known),
        "median_seconds": median(known) if known else None,
        "longest_seconds": max(known, default=None),
    }
