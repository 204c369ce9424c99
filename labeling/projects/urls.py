from django.urls import path

from labeling.projects import views
from labeling.projects.api import ProjectsView, ProjectView

pages = [
    path("projects/new/", views.new_project, name="project-create"),
    path("p/<slug:slug>/settings/", views.project_settings, name="project-settings"),
    path("p/<slug:slug>/settings/archive/", views.archive, name="project-archive"),
    path("p/<slug:slug>/settings/remove/", views.remove, name="project-remove"),
]

api = [
    path("projects/", ProjectsView.as_view(), name="api-projects"),
    path("projects/<slug:slug>/", ProjectView.as_view(), name="api-project"),
]
