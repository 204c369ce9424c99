from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods

from exports.names.actions import ListChange, add_names, clear_names, count_names, remove_names
from workspace.access import Permission
from workspace.models import Project
from workspace.web.forms import errors_on
from workspace.web.pages import PageRequest, project_page, render_page


class NamesForm(forms.Form):
    entries = forms.CharField(
        label="Names and identifiers",
        help_text="One on each line, or columns pasted from a spreadsheet. Keep a full name in one cell, as “Ann Lee”.",
        strip=False,
        widget=forms.Textarea(attrs={"rows": 10, "autocomplete": "off", "spellcheck": "false", "dir": "auto"}),
    )


@project_page(Permission.MANAGE, when_archived=True)
@require_http_methods(["GET", "POST"])
def names_page(request: PageRequest, project: Project) -> HttpResponse:
    if "clear" in request.POST:
        return _done(request, clear_names(request.user, project))
    form = NamesForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with errors_on(form):
            change = remove_names if "remove" in request.POST else add_names
            return _done(request, change(request.user, project, form.cleaned_data["entries"]))
    return render_page(request, "exports/names/list.html", {"form": form, "listed": count_names(request.user, project)})


def _done(request: PageRequest, change: ListChange) -> HttpResponse:
    (messages.warning if change.notes else messages.success)(request, " ".join([change.in_words(), *change.notes]))
    return redirect("names", request.project.slug)
