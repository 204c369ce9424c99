from django.urls import path

from exports.narrowing.api import ProposalsView
from exports.narrowing.views import proposed_rounds

pages = [path("p/<slug:slug>/reports/<slug:kind>/narrow/", proposed_rounds, name="report-narrow")]

api = [path("projects/<slug:slug>/reports/<slug:kind>/narrow/", ProposalsView.as_view(), name="api-report-narrow")]
