import pytest
from django.db import IntegrityError, transaction
from django.forms.models import model_to_dict

from workspace.db.writes import save_new, write, write_rows
from workspace.models import AuditEvent, Membership


def test_a_new_row_is_what_the_orm_would_store_and_can_be_saved_again(project, lead):
    fields = {"project": project, "actor": lead, "action": "100% it's", "details": {"自傷": [1.5, None]}}
    row = AuditEvent(**fields)

    save_new(row)

    assert model_to_dict(AuditEvent.objects.get(pk=row.pk)) == model_to_dict(row)
    row.save()
    assert AuditEvent.objects.filter(action=row.action).count() == 1


def test_a_broken_constraint_raises_djangos_error_and_the_statement_works_afterwards(project, lead, outsider):
    with pytest.raises(IntegrityError), transaction.atomic():
        save_new(Membership(project=project, user=lead, role="reviewer"))

    save_new(Membership(project=project, user=outsider, role="reviewer"))
    write("UPDATE workspace_membership SET role = %s WHERE user_id = %s", "observer", outsider.pk)

    assert outsider.memberships.get().role == "observer"


@pytest.mark.parametrize("count", [0, 1, 20, 21])
def test_any_number_of_rows_is_written(lead, count):
    rows = [(lead.pk, "written", str(number), "{}", "2026-01-01 00:00:00") for number in range(count)]

    write_rows(AuditEvent, ("actor", "action", "target", "details", "created_at"), rows)

    stored = AuditEvent.objects.filter(action="written").order_by("pk").values_list("target", flat=True)
    assert list(stored) == [row[2] for row in rows]
