"""A corrected reply is right for one verdict on its request. A helpful one must not outlive a change to `decline`."""

from collections.abc import Iterator, Sequence

from django.db.models import Max

from exports.datasets.reading import Candidate, by_pk
from labeling.models import FinalLabel
from rubrics.schema import Question
from workspace.db import among
from workspace.models import AuditEvent

_OPPOSITE = {"allow": "decline", "decline": "allow"}


def outdated_corrections(candidates: Sequence[Candidate], request: Question) -> Iterator[Candidate]:
    """Those whose correction was last approved while the request had the opposite verdict."""
    corrected = by_pk(candidate for candidate in candidates if candidate.correction)
    if not corrected:
        return
    retired = FinalLabel.objects.filter(item__in=among(corrected), question=request.key).exclude(retired_at=None)
    rows = retired.values_list("item", "item__project", "value", "created_at", "retired_at")
    for pk, project, value, since, until in rows:
        if corrected[pk].correction and value in request.keys_meaning(_OPPOSITE[corrected[pk].verdict]):
            events = AuditEvent.objects.filter(project=project, target=f"item:{pk}")
            approved = events.filter(action__in=["reply.approved", "reply.written"]).aggregate(last=Max("created_at"))
            if approved["last"] and until and since <= approved["last"] < until:
                yield corrected[pk]
