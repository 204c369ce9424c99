"""Reads a page's forms, and sends them as a browser would."""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urljoin, urlsplit

from django.urls import resolve


@dataclass
class Form:
    action: str
    fields: dict[str, list[str]] = field(default_factory=dict)
    formactions: list[str] = field(default_factory=list)

    def filled(self, **changes):
        """A field set to None is left out, as an unticked box is."""
        return {name: value for name, value in (self.fields | changes).items() if value is not None}

    def send(self, client, **changes):
        return client.post(self.action, self.filled(**changes))


class _Reader(HTMLParser):
    def __init__(self, address):
        super().__init__()
        self.address, self.forms, self.form, self.select, self.textarea = address, [], None, None, None

    def handle_starttag(self, tag, pairs):
        attributes = dict(pairs)
        name, value = attributes.get("name"), attributes.get("value") or ""
        if tag == "form" and attributes.get("method") == "post":
            self.form = Form(urljoin(self.address, attributes.get("action") or ""))
            self.forms.append(self.form)
        elif self.form is None or "disabled" in attributes:
            return
        elif tag == "button" and "formaction" in attributes:
            self.form.formactions.append(attributes["formaction"])
        elif tag == "input" and name and attributes.get("type") in {"checkbox", "radio"}:
            if "checked" in attributes:
                self.form.fields.setdefault(name, []).append(attributes.get("value", "on"))
        elif tag == "input" and name and attributes.get("type") not in {"file", "submit"}:
            self.form.fields.setdefault(name, []).append(value)
        elif tag == "textarea" and name:
            self.textarea = self.form.fields.setdefault(name, [])
            self.textarea.append("")
        elif tag == "select":
            self.select = name
        elif tag == "option" and self.select and ("selected" in attributes or self.select not in self.form.fields):
            self.form.fields[self.select] = [value]

    def handle_data(self, data):
        if self.textarea:
            self.textarea[-1] += data.removeprefix("\n")

    def handle_endtag(self, tag):
        if tag in {"form", "select", "textarea"}:
            setattr(self, tag, None)


def forms_in(response):
    reader = _Reader(response.wsgi_request.get_full_path())
    reader.feed(response.text)
    return [Form(action, form.fields) for form in reader.forms for action in (form.action, *form.formactions)]


def find_form(response, route=None, *, having=None):
    """The first form that posts to the route, by default the page's own, and has the field `having`."""
    route = route or response.resolver_match.url_name
    found = [
        form
        for form in forms_in(response)
        if resolve(urlsplit(form.action).path).url_name == route and (having is None or having in form.fields)
    ]
    assert found, f"{response.wsgi_request.path} ({response.status_code}) has no form for {route}"
    return found[0]
