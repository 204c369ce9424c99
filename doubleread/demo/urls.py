from django.urls import URLPattern, path

from doubleread.demo import views

pages = [
    path("p/<slug:slug>/find/demo/", views.learn, name="demo-learn"),
    path("demo/remove/", views.remove, name="demo-remove"),
    path("p/<slug:slug>/rounds/<int:round_id>/simulate/", views.simulate, name="round-simulate"),
]

api: list[URLPattern] = []
