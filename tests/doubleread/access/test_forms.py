"""Every form, sent twice from one showing of its page."""

import re
import shutil

import pytest
from django.apps import apps
from django.db import connection, transaction
from django.test import Client
from django.urls import reverse

from tests.doubleread.access.forms import FORMS, WITHOUT_A_FORM
from tests.doubleread.access.test_routes import all_routes, fetch, path_of
from tests.doubleread.access.world import build_world
from tests.html_forms import Form, find_form, forms_in
from workspace.db.caches import local_cache

NOT_STORED_WORK = {"session", "cacheentry", "labelclock", "cachedfigures"}
# These change the session, so the second sending is someone else's.
SIGNS_IN_ANEW = {"account_logout", "account_change_password", "account_set_password"}
# A script's second request renews a hold and shows an item again, and each showing is logged.
RENEWED = {"expires_at", "claimed_until", "seen_at"}
READINGS = ("item.viewed", "answers.viewed", "personal_data.revealed")


@pytest.fixture
def world(db, tmp_path):
    return build_world(tmp_path)


def tables(*, by_htmx):
    found = {}
    with connection.cursor() as cursor:
        for model in apps.get_models(include_auto_created=True):
            if (name := model._meta.model_name) not in NOT_STORED_WORK:
                fields = [each for each in model._meta.concrete_fields if not (by_htmx and each.name in RENEWED)]
                columns = ", ".join(connection.ops.quote_name(each.column) for each in fields)
                where = f"WHERE action NOT IN {READINGS}" if by_htmx and name == "auditevent" else ""
                cursor.execute(f"SELECT {columns} FROM {model._meta.db_table} {where} ORDER BY 1")
                found[name] = cursor.fetchall()
    return found


def as_shown(client, name, row, address_of):
    if row.page is None:
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', client.get(reverse("projects")).text)[1]
        return Form(address_of(name), {"csrfmiddlewaretoken": token})
    page = client.get(address_of(row.page))
    if row.by_htmx and not row.stores:
        return Form(address_of(name), find_form(page).fields)
    return find_form(page, name, having=row.having)


def faults_of_sending_twice(world, client, name, row):
    routes = {route.name: route for route in all_routes()}
    instead = (row.given and row.given(world, client)) or {}

    def address_of(route):
        own = {key: value for key, value in instead.items() if key in routes[route].arguments}
        return path_of(world, routes[route], row.role, **own)

    form, replies, states = as_shown(client, name, row, address_of), [], [tables(by_htmx=row.by_htmx)]
    for _ in range(2):
        fields = form.filled(**(row.fields() if callable(row.fields) else row.fields))
        replies.append(client.post(form.action, fields, headers={"HX-Request": "true"} if row.by_htmx else {}))
        states.append(tables(by_htmx=row.by_htmx))
    first, second = ((reply.status_code, reply.get("Location")) for reply in replies)
    if first[0] >= 400 or (row.stores and states[0] == states[1]):
        yield f"was not carried out the first time: {first}, {_refusal(replies[0])}"
    elif again := [table for table in states[1] if states[1][table] != states[2][table]]:
        yield f"changed {', '.join(again)} the second time"
    elif second[0] >= 500 or (second != first and row.role and name not in SIGNS_IN_ANEW):
        yield f"answered {first}, and then {second}"


def _refusal(reply):
    context = reply.context or {}
    return dict(context["form"].errors) if "form" in context else context.get("message", reply.text[:200])


@pytest.mark.slow
def test_every_route_that_takes_a_post_is_listed(world, client_for):
    client = client_for(world.users["lead"])
    pages = (route for route in all_routes() if not route.is_api)

    taking = {route.name for route in pages if fetch(client, "POST", path_of(world, route, "lead")).status != 405}

    assert taking == {*FORMS, *WITHOUT_A_FORM}, "See tests/doubleread/access/forms.py"


def test_the_routes_that_are_listed_as_having_no_form_show_none(world, client_for):
    client = client_for(world.users["lead"])
    for route in (route for route in all_routes() if route.name in WITHOUT_A_FORM):
        page = client.get(path_of(world, route, "lead"))
        assert page.streaming or path_of(world, route, "lead") not in [form.action for form in forms_in(page)]


@pytest.mark.slow
def test_a_form_that_is_sent_twice_is_carried_out_once(world, client_for, settings, tmp_path):
    faults, files = [], shutil.copytree(settings.MEDIA_ROOT, tmp_path / "as-built")
    for name, rows in FORMS.items():
        for row in rows if isinstance(rows, list) else [rows]:
            with transaction.atomic():
                client = client_for(world.users[row.role]) if row.role else Client()
                try:
                    faults += [f"{name} {fault}" for fault in faults_of_sending_twice(world, client, name, row)]
                except Exception as error:
                    faults.append(f"{name} cannot be sent: {error!r}")
                transaction.set_rollback(True)
            local_cache.clear()
            shutil.copytree(files, settings.MEDIA_ROOT, dirs_exist_ok=True)
    assert not faults, "\n".join(faults)
