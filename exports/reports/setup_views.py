"""The pages where a lead sets ceilings, describes the guardrail and sees where alerts go."""

from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_GET, require_http_methods

from exports.models import Webhook
from exports.reports.actions import describe_guardrail, remove_ceiling, set_ceiling
from exports.reports.alerts.actions import remove_webhook, set_webhook
from exports.reports.alerts.queries import PAGE_SIZE, recent_alerts, waiting_never_events
from exports.reports.forms import CeilingsForm, GuardrailForm, WebhookForm
from exports.reports.queries import REPORTS
from workspace.access import Permission
from workspace.errors import InputError
from workspace.models import Project, Role, User
from workspace.web.edits import EditsForm
from workspace.web.forms import errors_on
from workspace.web.pages import PageRequest, project_page, render_page


@project_page(Permission.MANAGE)
@require_http_methods(["GET", "POST"])
def report_settings(request: PageRequest, project: Project) -> HttpResponse:
    posted = request.POST.get("form")
    data = {posted: request.POST}
    webhook = Webhook.objects.filter(project=project).first()
    forms: dict[str, EditsForm] = {
        "ceilings": CeilingsForm(project, data.get("ceilings")),
        "guardrail": GuardrailForm(project, data.get("guardrail")),
        "webhook": WebhookForm(data.get("webhook"), initial={"url": webhook and webhook.url}),
    }
    form = forms.get(posted or "")
    if request.method == "POST" and form is None:
        raise InputError("Nothing was sent to save.")
    if form and form.is_valid():
        with errors_on(form), transaction.atomic():
            messages.success(request, _save(request.user, project, form))
            return redirect("report-settings", project.slug)
    context = {
        **{f"{name}_form": each for name, each in forms.items()},
        "form": form,
        "kind": "settings",
        "reports": REPORTS,
        "webhook": webhook,
        "sends_mail": bool(settings.EMAIL_HOST),
        "leads": User.objects.filter(memberships__project=project, memberships__role=Role.LEAD, is_active=True),
    }
    return render_page(request, "exports/reports/settings.html", context)


@project_page(Permission.MANAGE)
@require_GET
def alert_list(request: PageRequest, project: Project) -> HttpResponse:
    """It names no item, so reading it costs a lead no right to rate."""
    before = request.GET.get("before", "")
    alerts = recent_alerts(project, int(before) if before.isdecimal() and len(before) < 18 else None)
    context = {
        "kind": "alerts",
        "reports": REPORTS,
        "alerts": alerts,
        "older": alerts[-1].alert.pk if len(alerts) == PAGE_SIZE else None,
        "waiting": waiting_never_events(project).count(),
    }
    return render_page(request, "exports/reports/alerts.html", context)


def _save(actor: User, project: Project, form: EditsForm) -> str:
    if isinstance(form, CeilingsForm):
        for measure, ceiling in form.changes().items():
            if ceiling:
                set_ceiling(actor, project, measure, *ceiling)
            else:
                remove_ceiling(actor, project, measure)
        return "The ceilings are saved."
    if isinstance(form, GuardrailForm):
        describe_guardrail(actor, project, **form.cleaned_data)
        return "The guardrail's settings are saved."
    if form.changed_meanwhile and not form.changed_data:
        return "Someone changed the webhook after you opened the page. It is left as they set it."
    if url := form.cleaned_data["url"]:
        return f"The webhook is saved. Its signing secret, shown only now: {set_webhook(actor, project, url).secret}"
    remove_webhook(actor, project)
    return "There is no webhook now."
