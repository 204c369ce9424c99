"""Schemathesis sends generated requests, valid and not, to every operation, in this process."""

import os

import hypothesis
import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, transaction
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.validation import validate_schema
from hypothesis import strategies
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from doubleread.wsgi import application
from tests.doubleread.access.test_routes import all_routes, path_of
from tests.doubleread.access.world import build_world
from workspace.accounts.actions import create_token

EXAMPLES = int(os.environ.get("API_EXAMPLES", "2"))
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


@pytest.fixture
def keeping_the_connection():
    """As Django's test client does: closing it would end the test's transaction."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def test_the_schema_is_valid_and_describes_every_route_without_guessing():
    GENERATOR_STATS.reset()
    schema = SchemaGenerator().get_schema(public=True)
    validate_schema(schema)
    assert [*GENERATOR_STATS._warn_cache, *GENERATOR_STATS._error_cache] == []
    assert len(schema["paths"]) == sum(route.is_api for route in all_routes()) - 1  # the schema's own


def test_the_schema_comes_as_json_when_asked(db, client):
    assert client.get("/api/v1/schema/?format=json").json()["info"]["title"] == "Doubleread"


def test_every_body_with_a_misspelt_field_is_refused(db, tmp_path, api_for):
    world = build_world(tmp_path)
    lead = world.users["lead"]
    lead.is_superuser = True  # for the routes of the install itself
    lead.save()
    api = api_for(lead)
    schema = schemathesis.openapi.from_dict(SchemaGenerator().get_schema(public=True))
    accepted = []
    for route in (route for route in all_routes() if route.is_api and route.name != "api-schema"):
        path = path_of(world, route, "lead")
        for method in route.methods:
            if media_types := {body.media_type for body in schema.find_operation_by_path(method, path).body}:
                encoding = "json" if "application/json" in media_types else "multipart"
                reply = getattr(api, method.lower())(path, {"misspelt": "x"}, format=encoding)
                if "misspelt: There is no such field" not in reply.text:
                    accepted.append(route.name)

    assert accepted == ["api-flags"]  # a flag is a line of someone's log, and keeps its other fields as metadata


@pytest.mark.slow
def test_no_request_gets_a_server_error_or_a_reply_that_breaks_the_schema(
    db, tmp_path, settings, keeping_the_connection
):
    settings.API_REQUESTS_PER_MINUTE = 10**8
    world = build_world(tmp_path)
    lead = world.users["lead"]
    headers = {"Authorization": f"Bearer {create_token(lead, lead, None, 'fuzz')[1]}"}
    schema = schemathesis.openapi.from_wsgi("/api/v1/schema/?format=json", application)
    faults, succeeded = {}, set()

    def send(case):
        with transaction.atomic():
            response = case.call(headers=headers)
            transaction.set_rollback(True)
        if response.status_code < 300:
            succeeded.add(case.operation.label)
        try:
            case.validate_response(response, checks=CHECKS)
        except BaseExceptionGroup as group:
            faults.setdefault(case.operation.label, f"{group.exceptions[0]} {case.query!r} {case.body!r}"[:900])

    for route in (route for route in all_routes() if route.is_api and route.name != "api-schema"):
        for method in route.methods:
            operation = schema.find_operation_by_path(method, path_of(world, route, "lead"))
            real = {"path_parameters": world.arguments_for(route, "lead")}
            cases = [operation.as_strategy(mode, **real) for mode in schemathesis.GenerationMode]
            _for_some(strategies.one_of(cases), send)
            # Real ids reach the code behind a route; these test the way there.
            for name in route.arguments:
                send(operation.Case(path_parameters=real["path_parameters"] | {name: 10**30}))

    assert not faults, "\n\n".join(f"{label}: {fault}" for label, fault in faults.items())
    assert len(succeeded) > 50


def _for_some(cases, send):
    @hypothesis.settings(
        max_examples=EXAMPLES,
        derandomize=True,
        deadline=None,
        database=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(cases)
    def run(case):
        send(case)

    run()
