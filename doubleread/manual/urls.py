from django.urls import URLPattern, path

from doubleread.manual import views

pages = [
    path("help/", views.contents, name="help"),
    path("help/<slug:page_name>/", views.page, name="help-page"),
]

api: list[URLPattern] = []
