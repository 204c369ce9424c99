"""Who may use each route. To add a route, add its name to a list here.

A name stands for every method of the route; `name:GET` overrides one. If the route has a new kind of argument, give
it a value in `world.py`.
"""

ANYONE = frozenset({"anonymous", "outsider", "observer", "reviewer", "adjudicator", "lead", "administrator"})
SIGNED_IN = ANYONE - {"anonymous"}
MEMBERS = SIGNED_IN - {"outsider"}
FIGURES = MEMBERS - {"reviewer"}
READERS = MEMBERS - {"observer"}
REVIEWERS = READERS - {"administrator"}
ADJUDICATORS = READERS - {"reviewer"}
LEADS = ADJUDICATORS - {"adjudicator"}
ADMINISTRATORS = LEADS - {"lead"}

_ROUTES = {
    # Those that take a secret or a half-finished sign-in have tests of their own.
    ANYONE: """
        healthz readyz api-schema
        account_login account_logout account_signup account_inactive account_reset_password
        set-up sign-in-link join mfa_index mfa_authenticate
        openid_connect_login openid_connect_callback socialaccount_login_cancelled
    """,
    SIGNED_IN: """
        help help-page projects own-account tokens token-revoke
        account_reauthenticate account_change_password account_set_password
        mfa_reauthenticate mfa_activate_totp mfa_deactivate_totp
        mfa_view_recovery_codes mfa_generate_recovery_codes mfa_download_recovery_codes
        api-projects:GET inbox api-inbox
    """,
    MEMBERS: """
        project-home rubric rubric-history rubric-version rubric-version-download rubric-compare
        api-project:GET api-rubric api-rubric-versions api-rubric-version api-rubric-diff
    """,
    FIGURES: """
        agreement agreement-question reports report report-file frozen-reports frozen-report-file
        group-agreement api-group-agreement
        api-status api-agreement api-agreement-question
        api-report api-report-file api-frozen-reports api-frozen-report api-frozen-report-file
        api-ceilings api-guardrail:GET checkpoint api-checkpoint pairs api-pairs:GET
    """,
    READERS: """
        conversation reveal personal-data-mark personal-data-unmark
        api-reveal api-personal-data api-personal-data-mark
    """,
    REVIEWERS: """
        review review-back review-progress review-revisit review-rate review-correct review-skip review-broken
        discussion thread thread-disclose meeting meeting-status api-threads api-thread api-thread-disclose api-meeting
        history history-differences opt-outs review-opt-out
        api-next api-rating api-correction api-skip api-broken api-my-queue api-my-revisit api-my-ratings
        api-my-opt-outs api-opt-out
    """,
    # One has opt-outs only as a member.
    ADJUDICATORS & REVIEWERS: """
        adjudicate-opt-out
    """,
    ADJUDICATORS: """
        adjudicate adjudicate-progress adjudicate-unskip adjudicate-item adjudicate-disclose adjudicate-decide
        adjudicate-skip adjudicate-send-back api-thread-end
        api-item-precedents
        item item-disclose item-reopen item-reply item-reply-approval agreement-confused
        api-judge-misses api-disputes api-dispute-next api-dispute-release api-agreement-confused
        api-item api-item-disclose api-item-decision api-item-send-back api-item-reopen api-item-replies api-item-reply
    """,
    LEADS: """
        pairs-make api-pairs
        project-create project-from-file project-prepare project-settings project-archive project-remove
        project-token-revoke api-tokens api-token
        audit-log members member-change invitation-revoke job job-cancel
        rubric-restore rubric-edit rubric-preview rubric-edit-yaml rubric-draft rubric-draft-download
        demo-remove
        groups group-new group api-groups api-deciding-group proposal meeting-new
        api-proposals api-proposal api-meetings
        rubric-approve rubric-discard rubric-publish publication trials trial trial-stop worked-example
        imports import-new import import-prepare import-retry import-undo import-population import-rejects
        import-mapping saved-mapping
        rounds round-new round-estimate round round-reviewers round-pause round-resume round-close round-simulate
        calibration practice-new gold-add
        judges judge judge-prompt judge-remove judge-start judge-run policy
        items items-count items-labels items-disclose items-change items-changing item-broken
        exports export-new export export-download export-comparison sides cases case-new names
        report-settings report-narrow report-freeze alerts same-claim erasure erasure-result

        api-projects api-project api-audit-log api-members api-member api-invitations api-job api-job-cancel
        api-rubric-restore api-rubric-draft api-rubric-approve api-rubric-publish api-publication api-carried-check
        api-trials api-trial api-trial-stop api-worked-example
        api-imports api-import api-import-undo api-import-rejects api-mappings api-flags api-appeals api-appeal
        api-rounds api-round-estimate api-round api-round-reviewers api-round-pause api-round-resume api-round-close
        api-calibration api-practice api-gold api-items api-items-change api-item-broken
        api-exports api-export-preview api-export api-export-download api-export-comparison
        api-judges api-judge api-judge-prompt api-judge-runs api-judge-run api-judge-try-draft api-policy
        api-sides-move api-sides-hold-out api-cases api-names api-names-remove
        api-ratings api-labels api-model-labels
        api-report-freeze api-report-narrow api-ceiling api-guardrail api-alerts api-same-claim
        demo-learn find find-on find-off find-similar find-themes find-theme-category find-conflicts
        api-learner api-items-similar api-items-themes api-items-conflicts
        api-erasures api-erasure-preview api-erasure
    """,
    ADMINISTRATORS: """
        accounts install-audit-log api-webhook endpoints endpoint api-endpoints api-endpoint
    """,
}
TABLE = {name: roles for roles, names in _ROUTES.items() for name in names.split()}

# All that a token with the scope `add_items` may use.
FOR_ADDING_ITEMS = {"api-flags", "api-appeals", "api-appeal"}


def roles_for(name, method):
    return TABLE.get(f"{name}:{method}") or TABLE[name]
