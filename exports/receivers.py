"""What the lower layers call in this app. Every process loads it, so each function imports its own work."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from django.dispatch import receiver

import exports.erasure.rewordings  # noqa: F401
from exports.models import GuardrailSettings
from labeling.helpers.saved_rules import saved_rules
from labeling.models import Rating
from labeling.ratings.signals import never_event_reported
from rubrics.masking import maskers
from workspace.backup.signals import restored

if TYPE_CHECKING:
    from rubrics.schema import Rubric

# So that the item browser counts as blocked what the guardrail report does.
saved_rules.append(
    lambda project: GuardrailSettings.objects.filter(project=project).values_list("score", "threshold").first()
)


def _without_personal_data(project_id: int, rubric: "Rubric") -> "Rubric":
    from labeling.conversation.marks import project_marks
    from labeling.conversation.masked_rubric import rubric_to_read

    return rubric_to_read(rubric, project_marks(project_id))


maskers.append(_without_personal_data)


@receiver(never_event_reported)
def alert_the_leads(rating: Rating, options: Sequence[str], **signal: object) -> None:
    from exports.reports.alerts.actions import raise_alerts

    raise_alerts(rating, options)


@receiver(restored)
def _after_restoring(**_: object) -> None:
    from exports.erasure.files import match_exports_to_their_files

    match_exports_to_their_files()
