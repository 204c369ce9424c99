from django.urls import path

from exports.names import api as routes
from exports.names import views

pages = [path("p/<slug:slug>/exports/names/", views.names_page, name="names")]

api = [
    path("projects/<slug:slug>/names/", routes.NamesView.as_view(), name="api-names"),
    path("projects/<slug:slug>/names/remove/", routes.RemoveNamesView.as_view(), name="api-names-remove"),
]
