from django.urls import path

from labeling.groups import api as routes
from labeling.groups import views

_PAGE, _ROUTE = "p/<slug:slug>/groups/", "projects/<slug:slug>/groups/"

pages = [
    path(_PAGE, views.group_list, name="groups"),
    path(f"{_PAGE}new/", views.edit_group, name="group-new"),
    path(f"{_PAGE}<int:group_id>/", views.edit_group, name="group"),
    path(f"{_PAGE}agreement/", views.compare, name="group-agreement"),
]

api = [
    path(_ROUTE, routes.GroupsView.as_view(), name="api-groups"),
    path(f"{_ROUTE}deciding/", routes.DecidingGroupView.as_view(), name="api-deciding-group"),
    path(f"{_ROUTE}agreement/", routes.GroupAgreementView.as_view(), name="api-group-agreement"),
]
