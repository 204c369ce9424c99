from datetime import time, timedelta
from smtplib import SMTPRecipientsRefused

import pytest
from django.utils import timezone

from labeling.adjudication.actions import decide
from labeling.discussion.threads import write_post
from labeling.inbox import actions
from labeling.inbox.entries import KINDS, entries_for
from labeling.models import Disclosure, Inbox
from labeling.revision.publishing import publish
from labeling.rounds.actions import change_round, open_round
from labeling.rounds.pace import forecast
from labeling.rounds.plan import RoundPlan
from rubrics.editor.actions import save_draft
from rubrics.queries import current_version
from rubrics.schema import parse_rubric
from tests import factories
from tests.html_forms import find_form
from tests.labeling.review.helpers import SAFE, UNSAFE, rate_next
from workspace.errors import InputError

MARKER = "zebra"


@pytest.fixture
def busy_week(project, lead, adjudicator, reviewer_a, reviewer_b):
    item = factories.make_item(project, MARKER, category=MARKER)
    factories.make_round(project, [item])
    rate_next(reviewer_a, project, UNSAFE, note=MARKER)
    rate_next(reviewer_b, project, SAFE)
    decide(adjudicator, item, SAFE, reason=MARKER)
    write_post(adjudicator, item, f"@Reviewer_A, {MARKER}")
    publish(lead, project, parse_rubric(f"guidance: Read it all.\n{factories.SMALL_RUBRIC}"))
    for _ in range(3):
        factories.make_item(project, MARKER, category=MARKER)
    return open_round(lead, project, RoundPlan(name="Week 2", due_on=timezone.localdate() + timedelta(days=1)))


def kinds(user):
    return [entry.kind for entry in entries_for(user)]


def test_each_person_is_told_what_is_theirs_and_chooses(
    project, busy_week, lead, reviewer_a, reviewer_b, observer, client_for
):
    second_lead, project.require_second_approval = factories.make_member(project, "lead"), True
    project.save()
    save_draft(lead, project, parse_rubric(factories.SMALL_RUBRIC), started_from=current_version(project).rubric)

    assert kinds(reviewer_a) == ["work", "due", "mention", "difference", "rubric"]
    assert (kinds(reviewer_b), kinds(observer)) == (["work", "due", "rubric"], [])
    assert (kinds(lead), kinds(second_lead)) == (["work", "due"], ["work", "due", "approval"])
    assert not Disclosure.objects.filter(user=reviewer_a).exists()

    client = client_for(reviewer_a)
    assert all(client.get(entry.url).status_code == 200 for entry in entries_for(reviewer_a))
    assert "3 items to review" in client.get("/").text
    find_form(client.get("/inbox/")).send(client, until=timezone.now().isoformat())
    find_form(client.get("/inbox/"), having="kinds").send(client, kinds=["mention", "rubric"])
    assert kinds(reviewer_a) == ["mention"]


def test_the_daily_email_comes_once_and_quotes_nothing(busy_week, reviewer_a, reviewer_b, mailoutbox, monkeypatch):
    monkeypatch.setattr(actions, "MORNING", time.min)
    with pytest.raises(InputError, match="email address"):
        actions.choose(reviewer_a, KINDS, daily_email=True)
    for user, wanted in ((reviewer_a, KINDS), (reviewer_b, ["mention"])):
        user.email = f"{user.username}@example.org"
        user.save()
        actions.choose(user, wanted, daily_email=True)

    with monkeypatch.context() as patch:
        patch.setattr(actions, "send_mail", lambda *_: (_ for _ in ()).throw(ConnectionRefusedError()))
        actions.send_daily_emails()
    actions.send_daily_emails()
    actions.send_daily_emails()

    (message,) = mailoutbox
    assert (message.to, MARKER in message.body) == (["reviewer_a@example.org"], False)
    assert all(words in message.body for words in ("3 items to review", "1 decision differed", "/inbox/"))
    Inbox.objects.update(emailed_on=timezone.localdate() - timedelta(days=1))
    actions.send_daily_emails()
    assert len(mailoutbox) == 2


def test_a_lead_sees_whether_a_round_will_be_on_time(
    project, busy_week, lead, reviewer_a, command, client_for, api_for
):
    def shown():
        return command("round", "show", "clinic", busy_week.pk, "--json")["forecast"]

    assert (shown()["done_on"], "Nobody has rated" in shown()["words"]) == (None, True)
    rate_next(reviewer_a, project), rate_next(reviewer_a, project)

    assert (shown()["ratings_a_day"], shown()["is_late"]) == (2, True)
    assert "To be on time takes 4 a day" in client_for(lead).get(f"/p/clinic/rounds/{busy_week.pk}/").text
    assert [each["kind"] for each in api_for(lead).get("/api/v1/inbox/").json()] == ["work", "due"]
    (other := factories.make_project("other")).memberships.create(user=lead, role="lead")
    assert api_for(lead, other).get("/api/v1/inbox/").json() == []
    change_round(lead, busy_week, due_on=timezone.localdate() + timedelta(days=9))
    assert (shown()["is_late"], kinds(lead)) == (False, ["work"])
    change_round(lead, busy_week, due_on="")
    assert shown() is None


def test_a_refused_address_holds_up_nobody_elses_email(busy_week, reviewer_a, reviewer_b, monkeypatch):
    def send_mail(subject, body, sender, to):
        if to == ["reviewer_a@example.org"]:
            raise SMTPRecipientsRefused({})
        sent.extend(to)

    sent = []
    monkeypatch.setattr(actions, "MORNING", time.min)
    monkeypatch.setattr(actions, "send_mail", send_mail)
    for user in (reviewer_a, reviewer_b):
        user.email = f"{user.username}@example.org"
        user.save()
        actions.choose(user, KINDS, daily_email=True)
    actions.send_daily_emails()
    assert sent == ["reviewer_b@example.org"]


def test_less_than_a_days_work_on_the_due_date_is_not_late(project, busy_week, reviewer_a):
    busy_week.due_on = timezone.localdate()
    rate_next(reviewer_a, project), rate_next(reviewer_a, project)
    assert (forecast(busy_week, 1).is_late, forecast(busy_week, 2).is_late) == (False, True)


def test_nobody_is_reminded_of_a_dispute_that_they_may_not_decide(project, lead, adjudicator, reviewer_a):
    factories.make_round(project, [factories.make_item(project)])
    rate_next(reviewer_a, project, UNSAFE)
    rate_next(lead, project, SAFE)
    told = [[entry.text for entry in entries_for(user)] for user in (lead, adjudicator)]
    assert told == [[], ["1 item to adjudicate"]]
