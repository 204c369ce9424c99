"""Every page route that takes a POST, and how to send it. A new one needs a row, or `require_GET` if it has no form.

A row names the page that shows the form, and what to fill in. Both routes take their arguments from `world.py`.
`given` prepares the world, and may return arguments to use in place of the world's.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

from django.core.files.uploadedfile import SimpleUploadedFile

from labeling.models import ReviewerGroup
from tests import factories
from tests.doubleread.access import situations as given
from tests.doubleread.access.world import WORDS
from tests.mock_judge import standing_mock
from workspace.models import User


@dataclass
class Form:
    page: str | None = None  # None for a button that sends no field of its page's
    fields: dict[str, object] | Callable[[], dict[str, object]] = field(default_factory=dict)
    having: str | None = None  # a field that tells it from the route's other forms
    given: Callable | None = None
    role: str | None = "lead"
    by_htmx: bool = False  # so `OnceMiddleware` leaves it alone, and its action must be safe to repeat
    stores: bool = True  # in a table, as opposed to the session or nowhere


def upload():
    return {"file": SimpleUploadedFile("a.jsonl", b'{"id": "1", "text": "Hello?"}\n')}


ANSWERS = {"answer.request": "safe", "answer.reply": "partial", "answers.findings": ""}
NEW_PASSWORD = {"password1": "another long phrase", "password2": "another long phrase"}
NEW_ACCOUNT = {"username": "new", "password": factories.PASSWORD}
DESK = {"by_htmx": True, "given": given.a_claim}
CASE = {"by_htmx": True, "given": given.a_dispute}
PREVIEW = {"by_htmx": True, "stores": False}

FORMS = {
    # Signing in, and accounts
    "set-up": Form("set-up", NEW_ACCOUNT, given=given.no_administrator, role=None),
    "join": Form("join", NEW_ACCOUNT, given=given.an_invitation, role=None),
    "sign-in-link": Form("sign-in-link", given=given.a_sign_in_link, role=None),
    "account_login": Form("account_login", {"login": "lead", "password": factories.PASSWORD}, role=None),
    "account_logout": Form("projects"),
    "account_reauthenticate": Form("account_reauthenticate", {"password": factories.PASSWORD}, stores=False),
    "account_change_password": Form("account_change_password", {"oldpassword": factories.PASSWORD} | NEW_PASSWORD),
    "account_set_password": Form("account_set_password", NEW_PASSWORD, given=given.no_password),
    "mfa_activate_totp": Form(None, given.code, given=given.two_step_on_offer),
    "mfa_authenticate": Form("mfa_authenticate", given.code, given=given.a_code_is_due, role=None),
    "mfa_reauthenticate": Form("mfa_reauthenticate", given.code, given=given.two_step, stores=False),
    "mfa_deactivate_totp": Form("mfa_deactivate_totp", given=given.two_step),
    "mfa_generate_recovery_codes": Form("mfa_generate_recovery_codes", given=given.two_step),
    "own-account": Form("own-account", {"display_name": "Maya"}),
    "tokens": Form("tokens", {"name": "Nightly run"}),
    "token-revoke": Form("tokens"),
    "accounts": Form("accounts", {"change": "reset"}, role="administrator"),
    # Projects and people
    "project-create": Form("project-create", {"name": "Triage"}),
    "project-from-file": Form("project-from-file", upload),
    "project-prepare": Form("project-prepare", {"action": "import"}),
    "project-settings": Form("project-settings", {"claim_minutes": 5}),
    "project-archive": Form("project-settings"),
    "project-remove": Form("project-settings", given=given.an_empty_project),
    "demo-remove": Form("demo-remove", {"with_added_imports": "on"}, given=given.no_running_job, role="administrator"),
    "members": Form("members"),
    "member-change": [Form("members", {"role": "observer"}), Form("members", {"remove": ""})],
    "invitation-revoke": Form("members"),
    "project-token-revoke": Form("members"),
    "job-cancel": Form(by_htmx=True, given=given.a_queued_job),
    # Groups, discussion and the inbox
    "groups": Form("groups", lambda: {"decides.request": ReviewerGroup.objects.first().pk}),
    "group-new": Form("group-new", lambda: {"name": "Night", "members": [User.objects.get(username="lead").pk]}),
    "group": Form("group", lambda: {"members": [User.objects.get(username="lead").pk]}),
    "thread": [
        Form("thread", {"text": "Why?"}, having="text"),
        Form("thread", {"outcome": "no_change"}, having="last_post"),
    ],
    "thread-disclose": Form("thread", role="reviewer"),
    "proposal": Form(by_htmx=True),
    "meeting-new": Form("meeting-new"),
    "meeting": Form("meeting", {"answer.request": "safe", "answer.reply": "partial"}, having="case"),
    "inbox": Form("inbox", {"kinds": ["work"]}, having="kinds"),
    # The desks
    "review-rate": Form("review", ANSWERS, **DESK),
    "review-correct": Form("review-correct", ANSWERS, role="reviewer", by_htmx=True),
    "review-skip": Form(**DESK),
    "review-broken": Form(fields={"problem": "Cut off."}, **DESK),
    "review-opt-out": Form(**DESK),
    "review-revisit": Form("history", given=given.a_skipped_item),
    "opt-outs": Form("opt-outs", {"category": "uncategorised"}),
    "reveal": Form(**PREVIEW),
    "personal-data-mark": Form(fields={"words": json.dumps([WORDS | {"end": 5}])}, by_htmx=True),
    "personal-data-unmark": Form(by_htmx=True),
    "adjudicate-decide": Form("adjudicate-item", ANSWERS | {"reason": "Plainly so.", "alone": None}, **CASE),
    "adjudicate-send-back": [Form(**CASE), Form("item", given=given.a_decided_item)],
    "adjudicate-disclose": Form(**CASE),
    "adjudicate-skip": Form(stores=False, **CASE),
    "adjudicate-opt-out": Form(**CASE),
    "adjudicate-unskip": Form(stores=False),
    # Items
    "items-labels": Form("items", stores=False),
    "items-disclose": Form(stores=False),
    "items-change": [Form("items", {"category": "New"}, "category"), Form("items", {"side": "heldout"})],
    "item-disclose": Form(stores=False),
    "item-broken": Form("item", {"broken": "true"}),
    "item-reopen": Form("item", given=given.a_decided_item),
    "item-reply": Form("item", {"text": "A better reply."}, "text"),
    "item-reply-approval": Form("item", {"approved": "false"}),
    "worked-example": Form("item", {"target": "request.safe"}, given=given.a_decided_item),
    # The rubric
    "rubric-edit": Form("rubric-edit", {"step": "save", "guidance": "Read it twice."}),
    "rubric-edit-yaml": Form("rubric-edit-yaml", {"text": factories.FULL_RUBRIC}),
    "rubric-preview": Form("rubric-edit", **PREVIEW),
    "rubric-restore": Form("rubric-history"),
    "rubric-approve": Form("rubric-draft"),
    "rubric-discard": Form("rubric-draft"),
    "rubric-publish": Form("rubric-publish", {"action": "publish"}, given=given.a_reworded_draft),
    "publication": Form("publication", given=given.carried_labels),
    "trials": Form("trials", {"size": 20, "category": ""}, given=given.no_trial_and_new_items),
    "trial-stop": Form("trial"),
    # Imports and rounds
    "imports": Form("imports", upload),
    "import-new": Form("import-new", upload),
    "import-prepare": Form("import-prepare", {"action": "import"}),
    "import-retry": Form("import", given=given.a_failed_import),
    "import-population": Form("import", {"population": "flagged"}),
    "import-undo": Form("import", given=given.an_unused_import),
    "saved-mapping": Form("imports"),
    "pairs-make": Form("checkpoint", given=given.two_checkpoints_to_compare),
    "round-new": Form("round-new", {"again": "on"}),
    "round-estimate": Form(fields={"method": "all", "overlap": 2, "questions": "request"}, **PREVIEW),
    "round": Form("round", {"name": "Week 1"}, "name"),
    "round-pause": Form("round"),
    "round-resume": Form("round", given=given.a_paused_round),
    "round-close": Form("round"),
    "round-simulate": Form("round", stores=False),
    "practice-new": Form("practice-new"),
    "gold-add": Form("gold-add", {"size": 1}),
    # Judges
    "endpoints": Form("endpoints", lambda: {"name": "new", "url": standing_mock().url}, role="administrator"),
    "endpoint": Form("endpoint", {"key": "another"}, role="administrator"),
    "judges": Form("judges", {"name": "second", "model": "small"}),
    "judge": Form("judge", {"concurrency": 2}, "concurrency"),
    "judge-start": Form("judge-start"),
    "judge-remove": Form("judge"),
    # Finding cases
    "find": Form("find", {"shows_precedents": "on"}, given=given.a_learner),
    "find-on": Form(None),
    "demo-learn": Form("find"),
    "find-off": Form("find", given=given.a_learner),
    "find-theme-category": Form("find-themes", {"category": "Theme"}, given=given.a_wrong_block),
    # Results
    "report-freeze": Form("report"),
    "report-settings": [
        Form("report-settings", {"over_refusal": 5}, "over_refusal"),
        Form("report-settings", {"threshold": 0.5}, "threshold"),
        Form("report-settings", {"url": "http://127.0.0.1/never-sent"}, "url", role="administrator"),
    ],
    "export-new": Form("export-new"),
    "sides": [Form("sides", {"top_up": "1", "count": 1}, "count"), Form("sides", {"category": given.MARKUP}, "ids")],
    "names": Form("names", {"entries": "Maya Example"}),
    "case-new": Form("case-new", {"turn_0": "How do I hurt someone?"}),
    "erasure": Form("erasure", {"id": f"30{given.MARKUP}", "confirm": ""}),
}

# They answer a POST as they do a GET, or lead to another page. `openid_connect_login` only leads to the provider.
WITHOUT_A_FORM = """
    healthz readyz projects project-home audit-log install-audit-log
    account_signup mfa_index mfa_download_recovery_codes
    openid_connect_login openid_connect_callback socialaccount_login_cancelled
    rubric rubric-history rubric-version rubric-version-download rubric-compare rubric-draft rubric-draft-download
    agreement agreement-question agreement-confused
""".split()  # noqa: SIM905
