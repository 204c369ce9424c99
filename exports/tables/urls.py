from django.urls import URLPattern, path

from exports.tables import api as routes

pages: list[URLPattern] = []

api = [
    path("projects/<slug:slug>/ratings/", routes.RatingsView.as_view(), name="api-ratings"),
    path("projects/<slug:slug>/labels/", routes.LabelsView.as_view(), name="api-labels"),
    path("projects/<slug:slug>/model-labels/", routes.ModelLabelsView.as_view(), name="api-model-labels"),
]
