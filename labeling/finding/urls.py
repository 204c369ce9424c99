from django.urls import path

from labeling.finding import api as routes
from labeling.finding import views

_PAGE, _ROUTE = "p/<slug:slug>/find/", "projects/<slug:slug>/"

pages = [
    path(_PAGE, views.overview, name="find"),
    path(f"{_PAGE}on/", views.turn_on, name="find-on"),
    path(f"{_PAGE}off/", views.turn_off, name="find-off"),
    path(f"{_PAGE}similar/", views.similar, name="find-similar"),
    path(f"{_PAGE}themes/", views.theme_list, name="find-themes"),
    path(f"{_PAGE}themes/category/", views.theme_to_category, name="find-theme-category"),
    path(f"{_PAGE}conflicts/", views.conflicts, name="find-conflicts"),
]

api = [
    path(f"{_ROUTE}learner/", routes.LearnerView.as_view(), name="api-learner"),
    path(f"{_ROUTE}items/similar/", routes.SimilarView.as_view(), name="api-items-similar"),
    path(f"{_ROUTE}items/themes/", routes.ThemesView.as_view(), name="api-items-themes"),
    path(f"{_ROUTE}items/conflicts/", routes.ConflictsView.as_view(), name="api-items-conflicts"),
    path(f"{_ROUTE}items/<int:number>/precedents/", routes.PrecedentsView.as_view(), name="api-item-precedents"),
]
