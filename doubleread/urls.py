"""Each feature's urls.py lists its `pages` and its `api` routes."""

from importlib import import_module

from django.urls import include, path
from django.views.decorators.cache import cache_page

from workspace.api.schema_view import SchemaView

FEATURES = [
    "labeling.review",  # first, because routes are tried in order and these are the busiest
    "workspace",
    "rubrics",
    "labeling.projects",
    "labeling.intake",
    "labeling.rounds",
    "labeling.calibration",
    "labeling.adjudication",
    "labeling.browser",
    "labeling.finding",
    "labeling.agreement",
    "labeling.revision",
    "labeling.ledger",
    "labeling.groups",
    "labeling.discussion",
    "labeling.inbox",
    "labeling.judges",
    "exports.home",
    "exports.datasets",
    "exports.cases",
    "exports.names",
    "exports.pairs",
    "exports.checkpoints",  # before the reports, one of whose routes takes any name
    "exports.narrowing",
    "exports.reports",
    "exports.erasure",
    "exports.tables",
    "doubleread.demo",
    "doubleread.manual",
]
_modules = [import_module(f"{feature}.urls") for feature in FEATURES]

urlpatterns = [
    path("api/v1/", include([route for module in _modules for route in module.api])),
    *(route for module in _modules for route in module.pages),
    # Anyone may ask for the schema, and it takes a second to work out.
    path("api/v1/schema/", cache_page(600, cache="local")(SchemaView.as_view()), name="api-schema"),
]
handler404 = "workspace.api.errors.not_found"
