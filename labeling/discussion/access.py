"""Who may read what others say about an item. Threads, meetings and the inbox all ask here."""

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.shortcuts import get_object_or_404

from labeling.helpers.blindness import disclose, disclose_words, on_offer
from labeling.helpers.categories import opted_out
from labeling.models import Claim, Disclosure, Item, Mention, Post, Rating
from workspace.access import Permission, can, require
from workspace.models import Project, User


def discussable(user: User, project: Project) -> QuerySet[Item]:
    """Any item for an adjudicator. For a reviewer, one that they were given, or were called to by a mention."""
    items = Item.objects.of(project).exclude(category__in=opted_out(user, project))
    if can(user, Permission.ADJUDICATE, project):
        return items
    require(user, Permission.REVIEW, project)
    ways = (
        Rating.objects.filter(item=OuterRef("pk"), reviewer=user),
        Claim.objects.filter(round_item__item=OuterRef("pk"), reviewer=user),
        Mention.objects.filter(post__thread__item=OuterRef("pk"), user=user),
        Post.objects.filter(thread__item=OuterRef("pk"), author=user),
        Disclosure.objects.filter(item=OuterRef("pk"), user=user),
    )
    return items.filter(Q(*map(Exists, ways), _connector=Q.OR))


def readable(user: User, project: Project) -> QuerySet[Item]:
    """Even that a thread exists says something, so it is hidden from whoever could still rate its item."""
    return discussable(user, project).exclude(on_offer(user, project))


def give_up_rating(user: User, item: Item) -> None:
    """Call before showing a thread or a meeting's answers. Words can sway as ratings do, also where there are none."""
    if user.kind != User.Kind.PERSON:
        return
    with transaction.atomic():
        disclose(user, item.project, Item.objects.filter(pk=item.pk))
        disclose_words(user, item)


def item_or_404(user: User, project: Project, number: int) -> Item:
    item = get_object_or_404(discussable(user, project).select_related("text"), pk=number)
    item.project = project
    return item
