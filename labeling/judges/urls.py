from django.urls import path

from labeling.judges import api as routes
from labeling.judges import views

PAGE = "p/<slug:slug>/judges/<str:judge_name>/"
ROUTE = "projects/<slug:slug>/judges/<str:judge_name>/"

pages = [
    path("endpoints/", views.endpoints_page, name="endpoints"),
    path("endpoints/<str:endpoint_name>/", views.endpoint_page, name="endpoint"),
    path("p/<slug:slug>/judges/", views.judges_page, name="judges"),
    path("p/<slug:slug>/judges/~policy/", views.policy_page, name="policy"),
    path(PAGE, views.judge_page, name="judge"),
    path(f"{PAGE}prompt.md", views.prompt_download, name="judge-prompt"),
    path(f"{PAGE}remove/", views.remove, name="judge-remove"),
    path(f"{PAGE}run/", views.start_page, name="judge-start"),
    path(f"{PAGE}runs/<int:run_id>/", views.draft_page, name="judge-run"),
]

api = [
    path("endpoints/", routes.EndpointsView.as_view(), name="api-endpoints"),
    path("endpoints/<str:endpoint_name>/", routes.EndpointView.as_view(), name="api-endpoint"),
    path("projects/<slug:slug>/judges/", routes.JudgesView.as_view(), name="api-judges"),
    path("projects/<slug:slug>/judge-misses/", routes.MissesView.as_view(), name="api-judge-misses"),
    path("projects/<slug:slug>/policy/", routes.PolicyView.as_view(), name="api-policy"),
    path(ROUTE, routes.JudgeView.as_view(), name="api-judge"),
    path(f"{ROUTE}prompt/", routes.PromptView.as_view(), name="api-judge-prompt"),
    path(f"{ROUTE}runs/", routes.RunsView.as_view(), name="api-judge-runs"),
    path(f"{ROUTE}runs/<int:run_id>/", routes.RunView.as_view(), name="api-judge-run"),
    path(f"{ROUTE}try-draft/", routes.TryDraftView.as_view(), name="api-judge-try-draft"),
]
