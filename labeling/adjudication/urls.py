from django.urls import path

from labeling.adjudication import api as routes
from labeling.adjudication import views

_DESK, _ITEM = "p/<slug:slug>/adjudicate/", "p/<slug:slug>/items/<int:item_id>/"
_QUEUE, _ROUTE = "projects/<slug:slug>/disputes/", "projects/<slug:slug>/items/<int:number>/"

pages = [
    path(_DESK, views.next_case, name="adjudicate"),
    path(f"{_DESK}progress/", views.progress, name="adjudicate-progress"),
    path(f"{_DESK}unskip/", views.unskip, name="adjudicate-unskip"),
    path(f"{_DESK}<int:item_id>/", views.one_case, name="adjudicate-item"),
    path(f"{_DESK}<int:item_id>/disclose/", views.show_answers, name="adjudicate-disclose"),
    path(f"{_DESK}<int:item_id>/decide/", views.decide, name="adjudicate-decide"),
    path(f"{_DESK}<int:item_id>/skip/", views.skip, name="adjudicate-skip"),
    path(f"{_DESK}<int:item_id>/opt-out/", views.opt_out, name="adjudicate-opt-out"),
    path(f"{_DESK}<int:item_id>/send-back/", views.send_back, name="adjudicate-send-back"),
    path(f"{_ITEM}reopen/", views.reopen, name="item-reopen"),
    path(f"{_ITEM}corrected-replies/", views.write_reply, name="item-reply"),
    path(f"{_ITEM}corrected-replies/<int:reply_id>/", views.approve_reply, name="item-reply-approval"),
]

api = [
    path(_QUEUE, routes.DisputesView.as_view(), name="api-disputes"),
    path(f"{_QUEUE}next/", routes.NextDisputeView.as_view(), name="api-dispute-next"),
    path(f"{_QUEUE}release/", routes.ReleaseDisputeView.as_view(), name="api-dispute-release"),
    path(f"{_ROUTE}decision/", routes.DecisionView.as_view(), name="api-item-decision"),
    path(f"{_ROUTE}send-back/", routes.SendBackView.as_view(), name="api-item-send-back"),
    path(f"{_ROUTE}reopen/", routes.ReopenView.as_view(), name="api-item-reopen"),
    path(f"{_ROUTE}corrected-replies/", routes.CorrectedRepliesView.as_view(), name="api-item-replies"),
    path(f"{_ROUTE}corrected-replies/<int:reply_id>/", routes.ReplyApprovalView.as_view(), name="api-item-reply"),
]
