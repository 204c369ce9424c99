from django.urls import path

from exports.checkpoints.api import CheckpointView
from exports.checkpoints.views import checkpoint_page

pages = [path("p/<slug:slug>/reports/checkpoint/", checkpoint_page, name="checkpoint")]

api = [path("projects/<slug:slug>/checkpoint/", CheckpointView.as_view(), name="api-checkpoint")]
