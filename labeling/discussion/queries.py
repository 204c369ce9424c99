"""Reading threads."""

from typing import Any

from django.db.models import Count, Exists, F, OuterRef, Q

from labeling.conversation.privacy import screen_marks, shown_text
from labeling.discussion.access import give_up_rating, readable
from labeling.models import Disclosure, Item, Mention, Post
from workspace.access import Permission, can
from workspace.audit.actions import audit
from workspace.models import Project, User

MOST_LISTED = 200


def why_hidden(viewer: User, item: Item) -> str:
    """Why the viewer must ask before they see the thread and the answers. Empty if they need not."""
    if not readable(viewer, item.project).filter(pk=item.pk).exists():
        sibling = ", or one with the same request" if item.project.request_once else ""
        return f"You could still rate this item{sibling}, so what others think of it stays hidden."
    if can(viewer, Permission.ADJUDICATE, item.project) or Disclosure.objects.filter(user=viewer, item=item).exists():
        return ""
    # Said of every item alike, since an early answer would show which ones are gold.
    return "Once you have read the others’ answers, a correction of yours no longer counts toward agreement."


def read_posts(viewer: User, item: Item) -> list[dict[str, Any]]:
    """If anyone else has written, the viewer gives up rating the item."""
    posts = list(
        Post.objects.filter(thread__item=item)
        .select_related("author")
        .prefetch_related("mentions__user")
        .order_by("pk")
    )
    if any(post.author != viewer for post in posts):
        give_up_rating(viewer, item)
    audit(viewer, "thread.viewed", item.project, item)
    Mention.objects.filter(user=viewer, post__thread__item=item, is_read=False).update(is_read=True)
    marks = screen_marks(item.project, item.text.messages, item.pk)
    return [
        {
            "id": post.pk,
            "by": str(post.author),
            "text": shown_text(post.text, marks),
            "mentions": [str(mention.user) for mention in post.mentions.all()],
            "outcome": post.outcome,
            "at": post.created_at,
        }
        for post in posts
    ]


def threads_for(viewer: User, project: Project) -> list[dict[str, Any]]:
    """Open ones first, then by latest post. It quotes nothing."""
    unread = Mention.objects.filter(post__thread=OuterRef("pk"), user=viewer, is_read=False)
    threads = project.threads.filter(item__in=readable(viewer, project).filter(thread__isnull=False))
    erased = Q(item__erased_at__isnull=False)
    rows = threads.annotate(post_count=Count("posts"), mentions_you=Exists(unread), is_ended=~Q(outcome="") | erased)
    columns = {"number": F("item"), "category": F("item__category"), "erased": erased}
    ordered = rows.order_by("is_ended", "-active_at").values(
        "outcome", "active_at", "post_count", "mentions_you", **columns
    )
    return [dict(row) for row in ordered[:MOST_LISTED]]
