from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from labeling.inbox import actions
from labeling.inbox.entries import KINDS, entries_for, inbox_of
from labeling.models import Inbox
from workspace.web.edits import EditsForm
from workspace.web.forms import errors_on
from workspace.web.pages import PageRequest


class ChoicesForm(EditsForm):
    kinds = forms.MultipleChoiceField(
        label="Tell me about",
        choices=[(kind, label) for kind, (label, _) in KINDS.items()],
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )
    daily_email = forms.BooleanField(label="Also send me this by email, once a day", required=False)

    def __init__(self, inbox: Inbox, data: QueryDict | None) -> None:
        kinds = [kind for kind in KINDS if kind not in inbox.muted]
        super().__init__(data, initial={"kinds": kinds, "daily_email": inbox.daily_email})
        self.fields["daily_email"].help_text = (
            "It holds counts and links, and no transcript text."
            if actions.can_send_mail()
            else "This install has no mail server yet, so nothing is sent until an administrator names one."
        )


class ReadForm(forms.Form):
    until = forms.DateTimeField()


@never_cache
@login_required
@require_http_methods(["GET", "POST"])
def inbox(request: PageRequest) -> HttpResponse:
    if (read := ReadForm(request.POST)).is_valid():
        actions.mark_read(request.user, read.cleaned_data["until"])
        return redirect("inbox")
    form = ChoicesForm(inbox_of(request.user), request.POST or None)
    if form.is_valid():
        with errors_on(form):
            actions.choose(request.user, form.cleaned_data["kinds"], daily_email=form.cleaned_data["daily_email"])
            messages.success(request, "Saved.")
            return redirect("inbox")
    now, entries = timezone.now(), entries_for(request.user)
    has_news = any(entry.kind in {"difference", "rubric"} for entry in entries)
    context = {"entries": entries, "form": form, "now": now.isoformat(), "has_news": has_news}
    return render(request, "labeling/inbox/inbox.html", context, status=422 if form.errors else 200)
