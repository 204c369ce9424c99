from types import SimpleNamespace

import pytest
from django.db import connection, transaction
from django.db.models import Count
from django.forms.models import model_to_dict

from workspace.db import planned
from workspace.db.prepared import Parameter, Prepared
from workspace.models import Membership


def memberships():
    return Membership.objects.select_related("project", "user").annotate(tokens=Count("user__api_tokens"))


@Prepared
def membership():
    return memberships().filter(user=Parameter("user"), role=Parameter("role"), user__is_active=True)


def test_a_prepared_query_builds_what_the_orm_builds(project, lead, reviewer_a, django_assert_num_queries):
    project.memberships.update(opted_out_categories=["自傷"])

    for user, role in ((lead, "lead"), (reviewer_a, "reviewer")):
        expected = memberships().get(user=user)
        with django_assert_num_queries(1):
            found = membership(user=user.pk, role=role)
            assert (model_to_dict(found), found.tokens) == (model_to_dict(expected), 0)
            assert (model_to_dict(found.project), found.user) == (model_to_dict(expected.project), user)
            assert found.user.is_active is True


def test_no_match_is_none_also_for_a_number_too_large_to_store(lead):
    assert membership(user=lead.pk, role="reviewer") is None
    assert membership(user=2**64, role="lead") is None


@pytest.mark.skipif(connection.vendor != "postgresql", reason="needs PostgreSQL")
@pytest.mark.parametrize(("is_pooled", "kept"), [(False, 1), (True, 0)])
def test_postgresql_keeps_the_plan_unless_a_pooler_is_between(db, monkeypatch, is_pooled, kept):
    text = f"100% it's {is_pooled}"
    statement = planned.Planned("SELECT %s::text, %s + 1", [text, planned.Given("number")])
    if is_pooled:
        monkeypatch.setattr(planned, "_prepared", {})
        info = connection.connection.info
        greeting = SimpleNamespace(backend_pid=info.backend_pid + 1)
        with monkeypatch.context() as patch:
            patch.setattr(type(connection.connection), "info", greeting)
            planned._prepared_on(connection.connection)

    with connection.cursor() as cursor:
        for number in (1, 2):
            with transaction.atomic():
                statement.execute(cursor, {"number": number})
                assert cursor.fetchall() == [(text, number + 1)]
                transaction.set_rollback(True)
        plans = "SELECT generic_plans, custom_plans FROM pg_prepared_statements WHERE strpos(statement, %s) > 0"
        cursor.execute(plans, [text[-6:]])
        assert cursor.fetchall() == [(2, 0)] * kept
