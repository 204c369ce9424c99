"""The item filter, as the API takes and describes it."""

import django_filters
from drf_spectacular.utils import OpenApiParameter, extend_schema_field
from rest_framework import serializers

from labeling.items.fields import NumbersFilter, TextsFilter, YesOrNoFilter
from labeling.items.filters import ItemFilter

_SCALAR = [{"type": "string"}, {"type": "number"}, {"type": "boolean"}]
_VALUE = {"anyOf": [*_SCALAR, {"type": "array", "items": {"anyOf": _SCALAR}}]}


@extend_schema_field(
    {
        "type": "object",
        "description": "The filters of the item list. A list stands for a repeated one.",
        "properties": dict.fromkeys(ItemFilter.base_filters, _VALUE),
        "additionalProperties": False,
    }
)
class FiltersField(serializers.DictField):
    pass


def filter_parameters() -> list[OpenApiParameter]:
    return [
        OpenApiParameter(
            name,
            bool if isinstance(item_filter, YesOrNoFilter) else str,
            many=isinstance(item_filter, TextsFilter | NumbersFilter | django_filters.MultipleChoiceFilter),
            enum=[str(value) for value, _ in item_filter.extra.get("choices", ())] or None,
            description=f"{item_filter.label}. {item_filter.extra.get('help_text', '')}".strip(),
        )
        for name, item_filter in ItemFilter.base_filters.items()
    ]
