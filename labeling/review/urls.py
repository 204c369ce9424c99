from django.urls import path

from labeling.review import api as routes
from labeling.review import conversation_api, personal_api, personal_views, views
from labeling.review import conversation_views as conversation

_DESK = "p/<slug:slug>/review/"
_TEXT = "p/<slug:slug>/conversations/<int:item_id>/"
_ITEM = "projects/<slug:slug>/items/<int:number>/"

pages = [
    path(_DESK, views.review, name="review"),
    path(f"{_DESK}back/", views.back, name="review-back"),
    path(f"{_DESK}progress/", views.progress, name="review-progress"),
    path(f"{_DESK}revisit/", views.revisit, name="review-revisit"),
    path(f"{_DESK}<int:claim_id>/rate/", views.rate, name="review-rate"),
    path(f"{_DESK}<int:claim_id>/correct/", views.correct, name="review-correct"),
    path(f"{_DESK}<int:claim_id>/skip/", views.skip, name="review-skip"),
    path(f"{_DESK}<int:claim_id>/broken/", views.broken, name="review-broken"),
    path(f"{_DESK}<int:claim_id>/opt-out/", views.opt_out, name="review-opt-out"),
    path("p/<slug:slug>/history/", personal_views.own_history, name="history"),
    path("p/<slug:slug>/history/differences/", personal_views.differences, name="history-differences"),
    path("p/<slug:slug>/history/opt-outs/", personal_views.opt_outs, name="opt-outs"),
    path(_TEXT, conversation.conversation, name="conversation"),
    path(f"{_TEXT}reveal/", conversation.reveal, name="reveal"),
    path(f"{_TEXT}personal-data/", conversation.mark, name="personal-data-mark"),
    path(f"{_TEXT}personal-data/<int:mark_id>/remove/", conversation.unmark, name="personal-data-unmark"),
]

api = [
    path("projects/<slug:slug>/next/", routes.NextView.as_view(), name="api-next"),
    path("projects/<slug:slug>/me/queue/", personal_api.QueueView.as_view(), name="api-my-queue"),
    path("projects/<slug:slug>/me/revisit/", personal_api.RevisitView.as_view(), name="api-my-revisit"),
    path("projects/<slug:slug>/me/ratings/", personal_api.OwnRatingsView.as_view(), name="api-my-ratings"),
    path("projects/<slug:slug>/me/opt-outs/", personal_api.OptOutsView.as_view(), name="api-my-opt-outs"),
    path(f"{_ITEM}reveal/", conversation_api.RevealView.as_view(), name="api-reveal"),
    path(f"{_ITEM}personal-data/", conversation_api.MarksView.as_view(), name="api-personal-data"),
    path(f"{_ITEM}personal-data/<int:mark_id>/", conversation_api.MarkView.as_view(), name="api-personal-data-mark"),
    path("claims/<int:claim_id>/rating/", routes.RatingView.as_view(), name="api-rating"),
    path("claims/<int:claim_id>/correction/", routes.CorrectionView.as_view(), name="api-correction"),
    path("claims/<int:claim_id>/skip/", routes.SkipView.as_view(), name="api-skip"),
    path("claims/<int:claim_id>/broken/", routes.BrokenView.as_view(), name="api-broken"),
    path("claims/<int:claim_id>/opt-out/", routes.OptOutView.as_view(), name="api-opt-out"),
]
