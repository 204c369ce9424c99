from django.urls import path

from labeling.inbox import views
from labeling.inbox.api import InboxView

pages = [path("inbox/", views.inbox, name="inbox")]

api = [path("inbox/", InboxView.as_view(), name="api-inbox")]
