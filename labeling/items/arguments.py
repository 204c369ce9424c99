"""How commands name items."""

from argparse import ArgumentParser
from collections.abc import Sequence

from labeling.items.fields import MAX_NUMBER
from labeling.items.filters import Filters, ItemFilter, clean_filters
from labeling.models import Item
from workspace.errors import InputError
from workspace.models import Project


def add_filter_option(parser: ArgumentParser) -> None:
    summary = f"only matching items; may be repeated. Names: {', '.join(ItemFilter.base_filters)}"
    parser.add_argument("--filter", action="append", default=[], metavar="NAME=VALUE", help=summary)


def filters_from_arguments(arguments: Sequence[str]) -> Filters:
    params: Filters = {}
    for name, equals, value in (argument.partition("=") for argument in arguments):
        if not value:
            raise InputError(f"Write a filter as NAME=VALUE, not {name + equals!r}.")
        params.setdefault(name, []).append(value)
    return clean_filters(params)


def item_numbered(project: Project, number: int) -> Item:
    item = Item.objects.of(project).filter(pk=min(number, MAX_NUMBER)).first()
    if item is None:
        raise InputError(f"{project.slug} has no item number {number}. `doubleread item find` shows the numbers.")
    return item
