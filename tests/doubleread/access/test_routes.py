"""Every route, tried by every role and every kind of token."""

import re
import socket
from typing import NamedTuple

import pytest
from django.db import transaction
from django.test import Client
from django.urls import get_resolver, reverse
from rest_framework.test import APIClient

from tests import factories
from tests.doubleread.access.table import ANYONE, FOR_ADDING_ITEMS, TABLE, roles_for
from tests.doubleread.access.world import BODIES, PRIVATE, build_world

API_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
# Routes that answer 404 to those they are for, because the world has no two-step sign-in.
NOTHING_TO_SHOW = {"mfa_deactivate_totp", "mfa_view_recovery_codes", "mfa_download_recovery_codes"}
OTHER_ORIGIN = re.compile(r"""<\w[^<>]*\s(?:src|srcset|href|action|hx-\w+)=["']?(?:\w+:)?//""")


class Route(NamedTuple):
    name: str
    arguments: tuple[str, ...]
    methods: tuple[str, ...]
    is_api: bool


class Reply(NamedTuple):
    status: int
    text: str
    headers: dict[str, str]

    @property
    def refuses(self):
        to_sign_in = self.headers.get("Location", "").startswith(reverse("account_login"))
        return self.status in {401, 403, 404} or to_sign_in


def all_routes(patterns=None):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if hasattr(pattern, "url_patterns"):
            yield from all_routes(pattern.url_patterns)
        else:
            view = getattr(pattern.callback, "cls", None)
            methods = [method for method in API_METHODS if hasattr(view, method.lower())] if view else ["GET", "POST"]
            yield Route(pattern.name, tuple(pattern.pattern.converters), tuple(methods), bool(view))


def calls(only=lambda route: True):
    return [(route, method) for route in all_routes() if only(route) for method in route.methods]


def fetch(client, method, path, route=None):
    """Whatever the request changes is undone."""
    client.raise_request_exception, cookies = False, {name: cookie.value for name, cookie in client.cookies.items()}
    with transaction.atomic():
        body = BODIES.get(route.name) if route and method != "GET" else None
        response = getattr(client, method.lower())(path, body)
        text = response.getvalue().decode(errors="replace")
        transaction.set_rollback(True)
    client.cookies.clear()
    client.cookies.load(cookies)
    return Reply(response.status_code, text, dict(response.headers))


@pytest.fixture
def world(db, tmp_path):
    return build_world(tmp_path)


def path_of(world, route, role, **instead):
    return reverse(route.name, kwargs=world.arguments_for(route, role) | instead)


def faults_of(reply, route, method, role):
    if reply.status >= 500 and route.name != "readyz":
        yield "fails"
    allowed = roles_for(route.name, method)
    if role not in allowed and not reply.refuses and reply.status != 405:
        yield "is let in"
    if role in allowed and allowed != ANYONE and reply.refuses and route.name not in NOTHING_TO_SHOW:
        yield "is kept out"
    if PRIVATE in reply.text and (role not in allowed or role in {"observer", "outsider", "anonymous"}):
        yield "sees a transcript or a note"
    if reply.headers.get("Content-Type", "").startswith("text/html"):
        if "<xss" in reply.text:
            yield "gets markup that is not escaped"
        if OTHER_ORIGIN.search(reply.text):
            yield "gets a page that points at another origin"
        policy = reply.headers.get("Content-Security-Policy", "")
        if "default-src" not in policy or re.search(r"(default|script)-src[^;]*(unsafe|\*)", policy):
            yield "gets no strict content security policy"


def test_the_table_lists_every_route_and_no_other():
    assert {name.partition(":")[0] for name in TABLE} == {route.name for route in all_routes()}


@pytest.mark.slow
def test_each_role_reaches_exactly_its_routes_and_gets_safe_pages(world, client_for, api_for):
    faults, pages_with_markup = [], set()
    wanted = calls()
    for role in ["lead", *sorted(ANYONE - {"lead"})]:
        user = world.users.get(role)
        browser, api = (client_for(user), api_for(user)) if user else (Client(), APIClient())
        for route, method in list(wanted):
            reply = fetch(api if route.is_api else browser, method, path_of(world, route, role), route)
            if reply.status == 405:  # the page has no such method, for anyone
                wanted.remove((route, method))
            faults += [
                f"{method} {route.name}: {role} {f} ({reply.status})" for f in faults_of(reply, route, method, role)
            ]
            if PRIVATE in reply.text and "&lt;xss" in reply.text:
                pages_with_markup.add(route.name)
    assert not faults, "\n".join(faults)
    assert {"review", "item", "items", "history", "conversation", "import-prepare"} <= pages_with_markup


def test_leading_one_project_opens_nothing_of_another(world, client_for, api_for):
    own = factories.make_project("own", factories.FULL_RUBRIC, is_demo=True)
    user = factories.make_member(own, "lead")
    browser, api, reached = client_for(user), api_for(user), []
    names_an_object = lambda route: any(name.endswith("_id") or name == "number" for name in route.arguments)  # noqa: E731
    for route, method in calls(lambda route: names_an_object(route) and TABLE.get(route.name) != ANYONE):
        instead = {"slug": own.slug} if "slug" in route.arguments else {}
        reply = fetch(api if route.is_api else browser, method, path_of(world, route, "nobody", **instead), route)
        if reply.status not in {404, 405}:
            reached.append(f"{method} {route.name} ({reply.status})")
    assert not reached, "\n".join(reached)


def test_a_token_keeps_to_its_scope_and_its_project(world, api_for, client_for):
    lead, other = world.users["lead"], factories.make_project("other")
    other.memberships.create(user=lead, role="lead")
    clients = {
        "read": (
            api_for(lead, scope="read"),
            lambda route, method: method == "GET" and "lead" in roles_for(route.name, method),
        ),
        "add_items": (api_for(lead, world.project, "add_items"), lambda route, method: route.name in FOR_ADDING_ITEMS),
        "other project": (
            api_for(lead, other),
            lambda route, method: method == "GET" and route.name in {"api-projects", "api-inbox"},
        ),
        "cookie": (client_for(lead), lambda route, method: False),
    }
    wrong = [
        f"{method} {route.name}: {kind}"
        for route, method in calls(lambda route: route.is_api and route.name != "api-schema")
        for kind, (client, may) in clients.items()
        if fetch(client, method, path_of(world, route, "lead"), route).refuses == may(route, method)
    ]
    assert not wrong, "\n".join(wrong)
    assert [project["slug"] for project in api_for(lead, other).get(reverse("api-projects")).json()] == ["other"]


def test_every_report_shows_markup_as_text_and_no_transcript_to_an_observer(world, client_for):
    route = Route("report", (), (), False)
    for role in ("observer", "lead"):
        for kind in ("refusals", "guardrail", "judges", "never-events"):
            for name, more in (("report", []), ("report-file", ["html"])):
                reply = fetch(client_for(world.users[role]), "GET", reverse(name, args=["clinic", kind, *more]))
                assert (reply.status, list(faults_of(reply, route, "GET", role))) == (200, []), (role, kind, name)


def test_filter_and_grouping_names_never_reach_the_database_as_field_names(world, api_for):
    api, field = api_for(world.users["lead"]), "source_import__created_by__password"
    for name in (f"{field}__startswith", "sort", "order", "ordering"):
        assert api.get(reverse("api-items", args=["clinic"]), {name: field}).status_code == 400
    for path in (reverse("api-agreement", args=["clinic"]), reverse("api-report", args=["clinic", "refusals"])):
        assert api.get(path, {"by": field}).status_code == 400


def test_no_route_ignores_a_query_parameter_that_it_does_not_know(world, api_for):
    api = api_for(world.users["lead"])
    ignoring = [
        f"{method} {route.name}"
        for route, method in calls(lambda route: route.is_api and route.name != "api-schema")
        if "no such query parameter" not in fetch(api, method, path_of(world, route, "lead") + "?typo=1", route).text
    ]
    assert ignoring == []


def test_a_url_in_imported_data_is_fetched_neither_by_the_server_nor_as_markdown(db, tmp_path, monkeypatch, client_for):
    asked = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *_, **__: asked.append(host) or [])
    world = build_world(tmp_path)
    path = reverse("conversation", args=["clinic", world.arguments["item_id"]])
    page = client_for(world.users["reviewer"]).get(path, {"markdown": "1"}).text
    assert "example.org" in page
    assert not re.search(r"<img|<xss", page)
    assert asked == []
