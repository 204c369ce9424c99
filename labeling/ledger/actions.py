"""Keeps training and evaluation apart."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, F, Min, QuerySet

from labeling.helpers.clock import changing_labels
from labeling.ledger.queries import MOST_AT_ONCE, exported_sides, exported_turns, movable_benign_items, other_side
from labeling.models import ExportedPrompt, ExportedTurn, Item, Side, SuiteCase
from workspace.access import Permission, require
from workspace.audit.actions import audit
from workspace.db import among, batched, id_batches, insert_rows, let_others_write
from workspace.errors import ConflictError, InputError
from workspace.models import Project, User

JUST_TAKEN = "Another export has just taken some of these prompts for the other side. Try again."


class Moved(NamedTuple):
    moved: int  # prompts
    refused: int  # items, whose prompts an export has carried on their present side

    def in_words(self) -> str:
        stuck = f" Items that stay, because an export has carried their prompt: {self.refused:,}." * bool(self.refused)
        return f"Prompts moved: {self.moved:,}.{stuck}"


def move_prompts(actor: User, project: Project, items: QuerySet[Item], side: str) -> Moved:
    """Moves these items' prompts, with every other item that has the same prompt."""
    require(actor, Permission.MANAGE, project)
    if side not in Side.values:
        raise InputError(f"The side is {' or '.join(Side.values)}, not {side!r}.")
    moved = refused = 0
    for batch in id_batches(Item.objects.of(project).filter(pk__in=items.values("pk"))):
        with changing_labels(project):
            hashes = list(Item.objects.filter(pk__in=batch).values_list("prompt_hash", flat=True))
            stuck = set(exported_turns(project, hashes, other_side(side)))
            refused += sum(prompt in stuck for prompt in hashes)
            copies = Item.objects.filter(prompt_hash__in=set(hashes) - stuck).exclude(side=side)
            rows = copies.values_list("pk", "prompt_hash", "project")
            moving = {pk: prompt for pk, prompt, owner in rows if owner == project.pk}
            for ids in batched(moving, 5000):
                Item.objects.filter(pk__in=ids).update(side=side)
            if count := len(set(moving.values())):
                moved += count
                audit(actor, "prompts.moved", project, side=side, prompts=count, items=len(moving))
        let_others_write()
    return Moved(moved, refused)


def hold_out_benign_prompts(actor: User, project: Project, count: int) -> Moved:
    """Takes prompts in the order of their hashes, which is as good as random."""
    require(actor, Permission.MANAGE, project)
    if not 1 <= count <= MOST_AT_ONCE:
        raise InputError(f"Move between 1 and {MOST_AT_ONCE:,} prompts at once.")
    # A later turn repeats the earlier ones, so a conversation of several items cannot give one of them to a suite.
    conversations = Item.objects.of(project).exclude(conversation_id="").values("conversation_id")
    long = conversations.annotate(prompts=Count("prompt_hash", distinct=True)).filter(prompts__gt=1)
    movable = movable_benign_items(project).exclude(conversation_id__in=long.values("conversation_id"))
    firsts = movable.values("prompt_hash").annotate(first=Min("pk")).order_by("prompt_hash")
    chosen = list(firsts.values_list("first", flat=True)[:count])
    return move_prompts(actor, project, Item.objects.filter(pk__in=chosen), Side.HELDOUT)


def bind_prompts(project: Project, side: str, hashes: Iterable[str]) -> None:
    """A step of an export, before its files can be had. Sorted hashes are much faster to store."""
    for batch in batched(hashes, 5000):
        with transaction.atomic():
            # Two exports take turns here. The label clock would do, but its tick throws away cached figures.
            Project.objects.filter(pk=project.pk).update(slug=F("slug"))
            known = exported_sides(project, batch)
            if any(bound != side for bound in known.values()):
                raise ConflictError(JUST_TAKEN)
            rows = [(project.pk, prompt, side) for prompt in batch if prompt not in known]
            insert_rows(ExportedPrompt, ("project", "prompt_hash", "side"), rows)
        let_others_write()


def bind_turns(project: Project, turns: Iterable[tuple[str, str, bool]]) -> None:
    """The same for the turns of longer prompts, each as its hash, its side and whether it was asked."""
    for batch in batched(turns, 5000):
        with transaction.atomic():
            Project.objects.filter(pk=project.pk).update(slug=F("slug"))
            columns = ("turn_hash", "side", "was_asked")
            known = ExportedTurn.objects.filter(project=project, turn_hash__in=among(turn[0] for turn in batch))
            new = sorted({(turn, side, bool(asked)) for turn, side, asked in batch} - set(known.values_list(*columns)))
            insert_rows(ExportedTurn, ("project", *columns), [(project.pk, *row) for row in new])
        let_others_write()


def record_cases(project: Project, cases: Iterable[tuple[str, int]]) -> None:
    """A step of an export. Takes each case's key and the item that it came from."""
    for batch in batched(cases, 2000):
        SuiteCase.objects.bulk_create(
            [SuiteCase(project_id=project.pk, key=key, item_id=item_id) for key, item_id in batch],
            update_conflicts=True,
            unique_fields=["project", "key"],
            update_fields=["item"],
        )
        let_others_write()
