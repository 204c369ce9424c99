"""Forms for stored values, which someone else may change while the page is open."""

import json
from contextlib import suppress
from functools import cached_property
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import QueryDict

AS_SHOWN = "as_shown"

Plain = str | list[str]


class _WithoutId(forms.HiddenInput):
    """A page can hold several of these forms."""

    def build_attrs(self, base_attrs: dict[str, Any], extra_attrs: dict[str, Any] | None = None) -> dict[str, Any]:
        return {}


class EditsForm(forms.Form):
    """Give it the stored values as `initial`. The page carries what it showed, in the hidden field `as_shown`.

    A field that its author left alone takes the stored value, and ticks are added to and taken from the stored ones.
    `cleaned_data` is therefore safe to store, and `changed_data` names the author's own edits. Where two people set one
    field differently, the form comes back once to say so. `changed_meanwhile` names what others have changed.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields[AS_SHOWN] = forms.CharField(
            required=False, widget=_WithoutId, initial=lambda: json.dumps(self._stored())
        )
        self.changed_meanwhile: list[str] = []

    def full_clean(self) -> None:
        clashes = self._bring_up_to_date() if self.is_bound else []
        super().full_clean()
        if self.is_bound:
            self.cleaned_data.pop(AS_SHOWN, None)
        for name in clashes:
            theirs = f"“{stored}”" if (stored := self._stored()[name]) else "nothing"
            self.add_error(name, f"Someone set this to {theirs} after you opened the page. Save again to replace that.")

    @cached_property
    def changed_data(self) -> list[str]:
        return [name for name, stored in self._stored().items() if self._plain(name, self[name].data) != stored]

    def _bring_up_to_date(self) -> list[str]:
        """Rewrites what was sent as if the page had been opened just now. Returns the fields that clash."""
        if (shown := self._shown()) is None:
            return []
        data = QueryDict(mutable=True)
        data.update(self.data)
        clashes, now = [], self._stored()
        self.changed_meanwhile = [name for name, stored in now.items() if shown.get(name) != stored]
        for name in self.changed_meanwhile:
            stored, sent = now[name], self._plain(name, self[name].data)
            before = shown.get(name, sent)
            if isinstance(stored, list):
                ticked, unticked = {*sent} - {*before}, {*before} - {*sent}
                data.setlist(self.add_prefix(name), sorted(({*stored} | ticked) - unticked))
            elif sent == before:
                data[self.add_prefix(name)] = stored
            elif sent != stored:
                clashes.append(name)
        data[self.add_prefix(AS_SHOWN)] = json.dumps(now)
        self.data = data
        return clashes

    def _shown(self) -> dict[str, Plain] | None:
        """None for a sender that was shown no page."""
        with suppress(ValueError):
            if isinstance(shown := json.loads(self[AS_SHOWN].data or ""), dict):
                return {
                    name: [*map(str, each)] if isinstance(each, list) else str(each) for name, each in shown.items()
                }
        return None

    def _stored(self) -> dict[str, Plain]:
        return {name: self._plain(name, self[name].initial) for name in self.fields if name != AS_SHOWN}

    def _plain(self, name: str, value: Any) -> Plain:
        """One spelling for a stored and a typed value, so that 5 and "5.0" are equal."""
        field = self.fields[name]
        if getattr(field.widget, "allow_multiple_selected", False):
            return sorted({str(each) for each in field.prepare_value(value) or ()})
        with suppress(ValidationError):
            value = field.prepare_value(field.to_python(value))
        return "" if value is None else str(value)
