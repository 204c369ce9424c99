from typing import Any

from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from labeling.intake.files import read_mapping, settings_of
from labeling.intake.posted import import_records
from labeling.intake.serializers import ImportSerializer, NewItemsSerializer
from labeling.items import actions, queries
from labeling.items.api import BaseItemView
from labeling.items.fields import MAX_NUMBER
from labeling.items.filters import clean_filters
from labeling.items.schema import FiltersField, filter_parameters
from labeling.items.serializers import FullItemSerializer, ListedItemSerializer, listed_items
from labeling.models import Item, Side
from workspace.access import Permission
from workspace.api.parsers import LargeJSONParser
from workspace.api.views import ProjectAPIView
from workspace.audit.actions import audit
from workspace.jobs.api import JobSerializer


class ItemsQuerySerializer(serializers.Serializer[Any]):
    sort = serializers.ChoiceField(list(queries.SORTS), default="oldest")
    cursor = serializers.IntegerField(min_value=0, max_value=MAX_NUMBER, required=False, help_text="A page's `next`.")
    limit = serializers.IntegerField(min_value=1, max_value=500, default=queries.PAGE)
    with_labels = serializers.BooleanField(
        default=False, help_text="Include final labels. You then give up rating these items in later rounds."
    )


class ItemsChangeSerializer(serializers.Serializer[Any]):
    filters = FiltersField(help_text="An empty object is every item.")
    category = serializers.CharField(max_length=200, required=False)
    side = serializers.ChoiceField(Side.choices, required=False)


class BrokenItemSerializer(serializers.Serializer[Any]):
    broken = serializers.BooleanField()


class ItemsView(ProjectAPIView):
    parser_classes = [LargeJSONParser]

    @extend_schema(
        operation_id="items_list",
        parameters=[ItemsQuerySerializer, *filter_parameters()],
        responses=inline_serializer(
            "ItemPage",
            {
                "items": ListedItemSerializer(many=True),
                "next": serializers.IntegerField(allow_null=True),
                "leaves_out_ratable": serializers.BooleanField(),
            },
        ),
    )
    def get(self, request: Request, slug: str) -> Response:
        """Finds items. Go on until `next` is null: in a large project a page can be short, or empty.

        A filter on answers or labels leaves out the items that you could still rate.
        """
        paging = self.validated(ItemsQuerySerializer, request.query_params)
        filters = queries.filters_besides(request.query_params, ItemsQuerySerializer().fields)
        page = queries.page_of(self.actor, self.project, filters, paging["sort"], paging.get("cursor"), paging["limit"])
        with_labels = paging["with_labels"] or queries.names_answers(filters)
        items = listed_items(self.actor, self.project, page.numbers, with_labels=with_labels)
        audit(self.actor, "items.listed", self.project, items=len(items))
        return Response({"items": items, "next": page.next, "leaves_out_ratable": page.leaves_out_ratable})

    @extend_schema(operation_id="items_add", request=NewItemsSerializer, responses={202: ImportSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Starts an import of these records. Poll it under `imports/` until `finished`."""
        data = self.validated(NewItemsSerializer)
        mapping = read_mapping(data.pop("mapping"), "mapping", settings_of(data.pop("set")))
        started = import_records(self.actor, self.project, data.pop("items"), mapping, **data)
        return Response(ImportSerializer(started).data, status=202)


class ChangeItemsView(ProjectAPIView):
    @extend_schema(request=ItemsChangeSerializer, responses={202: JobSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Sets the category or the side of everything that the filters find."""
        data = self.validated(ItemsChangeSerializer)
        job = actions.change_items(self.actor, self.project, clean_filters(data.pop("filters")), **data)
        return Response(JobSerializer(job).data, status=202)


class ItemView(BaseItemView):
    @extend_schema(responses=FullItemSerializer)
    def get(self, request: Request, slug: str, number: int) -> Response:
        """An item with its full history. If you could still rate it, `final` and `history` are null."""
        audit(self.actor, "item.viewed", self.project, self.item(number))
        return self.show(number)


class DiscloseView(BaseItemView):
    @extend_schema(request=None, responses=FullItemSerializer)
    def post(self, request: Request, slug: str, number: int) -> Response:
        """Gives up rating the item, and shows its history."""
        actions.give_up_rating(self.actor, self.project, Item.objects.filter(pk=self.item(number).pk))
        return self.show(number)


class BrokenView(BaseItemView):
    permission = Permission.MANAGE

    @extend_schema(request=BrokenItemSerializer, responses={204: None})
    def put(self, request: Request, slug: str, number: int) -> Response:
        """Sets the item aside as broken, or dismisses the reports on it and has it offered again."""
        actions.set_broken(self.actor, self.item(number), **self.validated(BrokenItemSerializer))
        return Response(status=204)
