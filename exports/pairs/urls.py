from django.urls import path

from exports.pairs.api import PairsView
from exports.pairs.views import make_pairs, pairs_page

pages = [
    path("p/<slug:slug>/reports/side-by-side/", pairs_page, name="pairs"),
    path("p/<slug:slug>/reports/side-by-side/make/", make_pairs, name="pairs-make"),
]

api = [path("projects/<slug:slug>/pairs/", PairsView.as_view(), name="api-pairs")]
