from django.urls import path

from labeling.discussion import api as routes
from labeling.discussion import meeting_views, views

_PAGE, _ROUTE = "p/<slug:slug>/discussion/", "projects/<slug:slug>/"

pages = [
    path(_PAGE, views.overview, name="discussion"),
    path(f"{_PAGE}<int:item_id>/", views.thread, name="thread"),
    path(f"{_PAGE}<int:item_id>/disclose/", views.show_thread, name="thread-disclose"),
    path(f"{_PAGE}proposals/<int:proposal_id>/", views.deal_with_proposal, name="proposal"),
    path(f"{_PAGE}meetings/new/", meeting_views.new_meeting, name="meeting-new"),
    path(f"{_PAGE}meetings/<int:meeting_id>/", meeting_views.meeting_page, name="meeting"),
    path(f"{_PAGE}meetings/<int:meeting_id>/status/", meeting_views.meeting_status, name="meeting-status"),
]

api = [
    path(f"{_ROUTE}threads/", routes.ThreadsView.as_view(), name="api-threads"),
    path(f"{_ROUTE}items/<int:number>/thread/", routes.ThreadView.as_view(), name="api-thread"),
    path(
        f"{_ROUTE}items/<int:number>/thread/disclose/", routes.DiscloseThreadView.as_view(), name="api-thread-disclose"
    ),
    path(f"{_ROUTE}items/<int:number>/thread/end/", routes.EndThreadView.as_view(), name="api-thread-end"),
    path(f"{_ROUTE}proposals/", routes.ProposalsView.as_view(), name="api-proposals"),
    path(f"{_ROUTE}proposals/<int:proposal_id>/", routes.ProposalView.as_view(), name="api-proposal"),
    path(f"{_ROUTE}meetings/", routes.MeetingsView.as_view(), name="api-meetings"),
    path(f"{_ROUTE}meetings/<int:meeting_id>/", routes.MeetingView.as_view(), name="api-meeting"),
]
