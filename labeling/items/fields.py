"""Form fields for filter values, and their filters. Unlike Django's own, each refuses a value that it cannot read."""

from datetime import date
from typing import Any

import django_filters
from django import forms

MAX_NUMBER = 2**63 - 1
MAX_VALUES = 500


class Texts(forms.Field):
    """A name that may be repeated."""

    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[Any]:
        if len(value or ()) > MAX_VALUES:
            raise forms.ValidationError(f"Give at most {MAX_VALUES} values.")
        return list(value or ())


class Numbers(Texts):
    """Repeated, or joined by commas."""

    def to_python(self, value: Any) -> list[Any]:
        number = forms.IntegerField(min_value=0, max_value=MAX_NUMBER)
        return [number.clean(part) for part in super().to_python([p for text in value or () for p in text.split(",")])]


class YesOrNo(forms.Field):
    def to_python(self, value: Any) -> bool | None:
        if value in self.empty_values:
            return None
        if value.lower() not in {"true", "false", "yes", "no", "1", "0"}:
            raise forms.ValidationError("Use true or false.")
        return value.lower() in {"true", "yes", "1"}


class Day(forms.DateField):
    input_formats = ["%Y-%m-%d"]
    default_error_messages = {"invalid": "Write a date as YYYY-MM-DD."}

    def validate(self, value: date | None) -> None:
        if value and not 1900 <= value.year <= 9000:
            raise forms.ValidationError("Give a year from 1900 to 9000.")


class TextsFilter(django_filters.Filter):
    field_class = Texts


class NumbersFilter(django_filters.Filter):
    field_class = Numbers


class YesOrNoFilter(django_filters.Filter):
    field_class = YesOrNo


class DayFilter(django_filters.Filter):
    field_class = Day


class ScoreFilter(django_filters.Filter):
    field_class = forms.FloatField
