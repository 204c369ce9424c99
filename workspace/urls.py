from django.urls import include, path

from workspace.audit import api as audit_api
from workspace.audit import views as audit
from workspace.jobs import api as jobs_api
from workspace.jobs import health
from workspace.jobs import views as jobs
from workspace.members import api as members_api
from workspace.members import views as members
from workspace.projects import views as projects

pages = [
    path("", projects.project_list, name="projects"),
    path("healthz", health.healthz, name="healthz"),
    path("readyz", health.readyz, name="readyz"),
    path("accounts/", include("workspace.signin.urls")),
    path("accounts/", include("workspace.accounts.urls")),
    path("audit/", audit.install_log, name="install-audit-log"),
    path("p/<slug:slug>/audit/", audit.project_log, name="audit-log"),
    path("join/<str:secret>/", members.join, name="join"),
    path("p/<slug:slug>/people/", members.members, name="members"),
    path("p/<slug:slug>/people/<int:user_id>/", members.change_member, name="member-change"),
    path("p/<slug:slug>/people/invitations/<int:invitation_id>/revoke/", members.revoke, name="invitation-revoke"),
    path("p/<slug:slug>/people/tokens/<int:token_id>/revoke/", members.revoke_here, name="project-token-revoke"),
    path("p/<slug:slug>/jobs/<int:job_id>/", jobs.job_page, name="job"),
    path("p/<slug:slug>/jobs/<int:job_id>/cancel/", jobs.cancel, name="job-cancel"),
]

api = [
    path("projects/<slug:slug>/audit/", audit_api.AuditLogView.as_view(), name="api-audit-log"),
    path("projects/<slug:slug>/members/", members_api.MembersView.as_view(), name="api-members"),
    path("projects/<slug:slug>/members/<str:username>/", members_api.MemberView.as_view(), name="api-member"),
    path("projects/<slug:slug>/invitations/", members_api.InvitationsView.as_view(), name="api-invitations"),
    path("projects/<slug:slug>/tokens/", members_api.ProjectTokensView.as_view(), name="api-tokens"),
    path("projects/<slug:slug>/tokens/<int:token_id>/", members_api.ProjectTokenView.as_view(), name="api-token"),
    path("projects/<slug:slug>/jobs/<int:job_id>/", jobs_api.JobView.as_view(), name="api-job"),
    path("projects/<slug:slug>/jobs/<int:job_id>/cancel/", jobs_api.CancelJobView.as_view(), name="api-job-cancel"),
]
