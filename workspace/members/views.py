from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from workspace.access import Permission
from workspace.accounts.actions import revoke_token
from workspace.accounts.forms import NewAccountForm
from workspace.accounts.provider import INVITATION_KEY, provider_name
from workspace.accounts.sessions import sign_in
from workspace.accounts.tokens import feed_warning, token_reaching, tokens_reaching
from workspace.errors import ConflictError
from workspace.members import actions
from workspace.members.forms import InviteForm, RoleForm
from workspace.models import Project
from workspace.web.forms import errors_on
from workspace.web.links import absolute_url
from workspace.web.pages import PageRequest, project_page, refuse_change_if_archived, render_page


@project_page(Permission.MANAGE)
def members(request: PageRequest, project: Project) -> HttpResponse:
    form = InviteForm(request.POST if request.method == "POST" else None)
    context: dict[str, object] = {}
    if form.is_valid():
        invitation, secret = actions.invite(request.user, project, **form.cleaned_data)
        context = {"new_invitation": invitation, "link": absolute_url("join", secret, request=request)}
        form = InviteForm()
    memberships = project.memberships.select_related("user").order_by("user__username")
    tokens = tokens_reaching(project)
    context |= {
        "form": form,
        "memberships": memberships,
        "rows": [(membership, RoleForm(membership)) for membership in memberships],
        "tokens": tokens,
        "feed_warnings": {owner.pk: feed_warning(project, owner) for owner in {token.user for token in tokens}},
        "invitations": project.invitations.usable().order_by("-pk"),
        "is_local_only": not settings.PUBLIC_URL,
    }
    return render_page(request, "workspace/members.html", context)


@project_page(Permission.MANAGE, when_archived=True)
@require_POST
def change_member(request: PageRequest, project: Project, user_id: int) -> HttpResponse:
    membership = get_object_or_404(project.memberships, user=user_id)
    user, warning = membership.user, feed_warning(project, membership.user)
    if "remove" in request.POST:
        actions.remove_member(request.user, project, user)
        messages.success(request, f"{user} is no longer in the project. Their ratings stay.")
    else:
        refuse_change_if_archived(request.method, project)
        form = RoleForm(membership, request.POST)
        if not form.is_valid() and form.changed_meanwhile:
            raise ConflictError(f"Someone made {user} {membership.role} after you opened the page. Choose again.")
        if form.has_changed():
            membership = actions.set_member(request.user, project, user, form["role"].data or "")
        messages.success(request, f"The role of {user} is now {membership.role}.")
    if warning and not feed_warning(Project.objects.get(pk=project.pk), user):
        messages.warning(request, warning)
    return redirect("projects") if user == request.user else redirect("members", project.slug)


@project_page(Permission.MANAGE, when_archived=True)
@require_POST
def revoke(request: PageRequest, project: Project, invitation_id: int) -> HttpResponse:
    actions.revoke_invitation(request.user, get_object_or_404(project.invitations, pk=invitation_id))
    messages.success(request, "That link no longer works.")
    return redirect("members", project.slug)


@project_page(Permission.MANAGE, when_archived=True)
@require_POST
def revoke_here(request: PageRequest, project: Project, token_id: int) -> HttpResponse:
    token = token_reaching(project, token_id)
    revoke_token(request.user, token, project)
    messages.success(request, f"The token “{token}” of {token.user} no longer reaches this project.")
    return redirect("members", project.slug)


@never_cache
def join(request: HttpRequest, secret: str) -> HttpResponse:
    if request.user.is_authenticated and (joined := actions.joined_with(request.user, secret)):
        return redirect(joined)
    invitation = actions.find_invitation(secret)
    if request.method == "POST" and request.user.is_authenticated:
        actions.accept_invitation(request.user, invitation)
        return redirect(invitation.project)
    form = NewAccountForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with errors_on(form, "username"):
            user = actions.join_with_new_account(invitation, **form.cleaned_data)
            return sign_in(request, user, invitation.project.get_absolute_url())
    if provider_name():
        request.session[INVITATION_KEY] = invitation.pk
    context = {"invitation": invitation, "form": form}
    return render(request, "workspace/join.html", context, status=422 if form.errors else 200)
