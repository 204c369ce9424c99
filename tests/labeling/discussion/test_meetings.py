import pytest
from playwright.sync_api import expect

from exports.erasure.actions import erase_now
from exports.erasure.targets import Target
from labeling.agreement.queries import category_verdicts
from labeling.discussion import meetings
from labeling.discussion.minutes import meeting_document
from labeling.helpers.shuffling import reply_order
from labeling.inbox.entries import entries_for
from labeling.models import Disclosure, FinalLabel, Item, MeetingAnswer, Rating
from labeling.review.queue import claim_next
from labeling.revision.publishing import publish
from rubrics.schema import parse_rubric
from tests import factories
from tests.chromium import PATIENCE_MS
from tests.html_forms import find_form
from tests.labeling.pairs.pairing import ONLY_COMPARE, make_pair
from tests.labeling.review.helpers import FORM, SAFE, UNSAFE
from workspace.errors import ConflictError, InputError


@pytest.fixture
def disputed(project):
    """The widest dispute first."""
    items = [factories.make_item(project, f"Case {number}?") for number in range(3)]
    round, earlier = factories.make_round(project, items), [factories.make_member(project) for _ in range(2)]
    for item, other in zip(items, (UNSAFE, SAFE | {"reply": "partial"}, SAFE), strict=True):
        factories.rate(round, item, earlier[0], SAFE)
        factories.rate(round, item, earlier[1], other)
    return items[:2]


def test_answers_stay_blind_until_the_reveal_and_are_no_ratings(
    project, disputed, lead, reviewer_a, reviewer_b, api_for
):
    before = Rating.objects.count(), category_verdicts(project).overall
    route = "/api/v1/projects/clinic/meetings/"
    started = api_for(lead).post(route, {"size": 5}).json()
    case, route = started["case"], f"{route}{started['id']}/"
    assert (started["cases"], case["number"]) == (2, disputed[0].pk)

    def step(user, name, **fields):
        return api_for(user).post(route, {"step": name, "case": case["id"], **fields})

    assert api_for(reviewer_a).get(route).json()["case"] is None
    assert step(reviewer_a, "answer", answers=SAFE).status_code == 409
    step(reviewer_a, "join"), step(reviewer_b, "join"), step(reviewer_a, "answer", answers=UNSAFE)
    assert step(reviewer_b, "answer", answers={"request": "safe"}).status_code == 400
    for user in (reviewer_b, lead):
        assert "unsafe" not in api_for(user).get(route).text
    assert (step(reviewer_a, "reveal").status_code, step(lead, "record", outcome="no_change").status_code) == (403, 409)
    assert not Disclosure.objects.exists()

    step(lead, "reveal"), step(reviewer_a, "answer", answers=SAFE)
    request = step(reviewer_b, "answer", answers=SAFE).json()["case"]["questions"][0]

    assert [(each["answer"], each["first"], each["after"]) for each in request["answers"]] == [
        ("unsafe", ["reviewer_a"], []),
        ("safe", [], ["reviewer_a", "reviewer_b"]),
    ]
    assert (Rating.objects.count(), category_verdicts(project).overall) == before
    step(lead, "record", outcome="proposal", note="Define a dose.")
    assert step(lead, "record", outcome="no_change").status_code == 409
    assert [each["note"] for each in step(lead, "end").json()["summary"]] == ["Define a dose."]


def test_a_revealed_case_is_given_up_and_an_erased_or_unwanted_one_is_not_shown(project, lead, reviewer_a, reviewer_b):
    first, erased, last = (factories.make_item(project, category=name) for name in ("Self-harm", "Other", "Other"))
    factories.make_round(project, [first])
    project.memberships.filter(user=reviewer_b).update(opted_out_categories=["Self-harm"])
    meeting = meetings.start_meeting(lead, project, numbers=[first.pk, erased.pk, last.pk])
    case = meetings.current_case(meeting)
    meetings.join(reviewer_a, meeting), meetings.join(reviewer_b, meeting)
    meetings.reveal(lead, meeting, case.pk)

    assert [bool(meeting_document(user, meeting)["case"]) for user in (reviewer_a, reviewer_b)] == [True, False]
    assert claim_next(reviewer_a, project) is None
    with pytest.raises(ConflictError, match="opted out"):
        meetings.answer(reviewer_b, meeting, case.pk, SAFE)
    erase_now(lead, project, Target(item=erased.pk))
    meetings.record_outcome(lead, meeting, case.pk, "no_change")
    assert meetings.current_case(meeting).item == last
    with pytest.raises(InputError, match="erased or set aside"):
        meetings.start_meeting(lead, project, numbers=[erased.pk])
    with pytest.raises(InputError, match="No item is in dispute"):
        meetings.start_meeting(lead, project)


def one_case(lead, item, *, revealed=True):
    meeting = meetings.start_meeting(lead, item.project, numbers=[item.pk])
    if revealed:
        meetings.reveal(lead, meeting, meetings.current_case(meeting).pk)
    return meeting, f"/p/clinic/discussion/meetings/{meeting.pk}/"


def test_polling_is_logged_once(project, disputed, lead, client_for):
    meeting, page = one_case(lead, disputed[0])
    for _ in range(3):
        client_for(lead).get(f"{page}status/?stage={meetings.current_case(meeting).pk}-revealed")
    assert project.audit_events.filter(action="answers.viewed").count() == 1


def test_revealing_keeps_what_the_lead_had_ticked(disputed, lead, client_for):
    meeting, page = one_case(lead, disputed[0], revealed=False)
    client_for(lead).post(page, FORM | {"case": meetings.current_case(meeting).pk, "reveal": ""})
    assert list(MeetingAnswer.objects.values_list("answers", "is_blind")) == [(SAFE, True)]


def test_a_decision_follows_a_version_published_during_the_meeting(project, disputed, lead, client_for):
    (meeting, page), client = one_case(lead, disputed[0]), client_for(lead)
    decision = {f"decide-answer.{key}": value for key, value in UNSAFE.items()} | {"outcome": "decision", "record": ""}
    old_tab = find_form(client.get(page), having="seen")
    publish(lead, project, parse_rubric(factories.FULL_RUBRIC))

    refused = old_tab.send(client, **decision)
    assert ("changed while you had it open" in refused.text, "follows version 2" in refused.text) == (True, True)
    find_form(client.get(page), having="seen").send(client, **decision, **{"decide-answer.frame": "fiction"})

    assert FinalLabel.objects.current().get(item=disputed[0], question="frame").value == "fiction"
    meeting.refresh_from_db()
    assert "Fiction" in [each["decided"] for each in meeting_document(lead, meeting)["summary"][0]["questions"]]


def test_a_lead_who_rated_the_case_is_told_so_on_the_meetings_page(project, lead, client_for):
    item = factories.make_item(project)
    factories.rate(factories.make_round(project, [item]), item, lead, SAFE)
    meeting, page = one_case(lead, item)
    sent = {"case": meetings.current_case(meeting).pk, "outcome": "decision", "record": "", "note": "All agreed."}
    refused = client_for(lead).post(page, sent).text
    assert ("leave it open for them" in refused, "All agreed." in refused) == (True, True)


def test_a_meeting_has_no_case_that_its_lead_opted_out_of(project, disputed, lead):
    Item.objects.filter(pk=disputed[0].pk).update(category="Self-harm")
    project.memberships.filter(user=lead).update(opted_out_categories=["Self-harm"])
    assert [case.item for case in meetings.start_meeting(lead, project).cases.all()] == disputed[1:]
    with pytest.raises(InputError, match="opted out"):
        one_case(lead, disputed[0])


def test_a_meeting_whose_last_case_is_erased_is_over_and_a_reader_did_not_take_part(
    project, disputed, lead, reviewer_a, client_for
):
    meeting, _ = one_case(lead, disputed[0])
    erase_now(lead, project, Target(item=disputed[0].pk))
    meetings.join(reviewer_a, meeting)
    assert (entries_for(reviewer_a), meeting_document(reviewer_a, meeting)["people"]) == ([], ["lead"])
    assert "Under way" not in client_for(lead).get("/p/clinic/discussion/").text


def test_a_pairs_options_stand_as_its_replies_do(project, lead, client_for):
    publish(lead, project, parse_rubric(ONLY_COMPARE))
    pair = next(each for each in iter(lambda: make_pair(project), None) if reply_order(lead.pk, each.pk)[0] == "b")
    shown = client_for(lead).get(one_case(lead, pair, revealed=False)[1]).text
    assert shown.index("Reply B is better") < shown.index("Reply A is better")
    assert "/p/clinic/rubric/versions/2/" in shown


@pytest.mark.browser
def test_three_people_hold_a_meeting(transactional_db, project, disputed, lead, reviewer_a, reviewer_b, page_for):
    def answer(page, request, reply):
        page.get_by_label(request, exact=True).check()
        page.get_by_label(reply, exact=True).check()
        page.get_by_role("button", name="my answer").click()

    def shows(page, text):
        expect(page.locator("main")).to_contain_text(text, timeout=PATIENCE_MS)

    def join(user, **options):
        page = page_for(user, **options)
        page.goto("/")
        page.get_by_text("A calibration meeting is under way").click()
        page.get_by_role("button", name="Join the meeting").click()
        return page

    host = page_for(lead)
    host.goto("/p/clinic/discussion/")
    host.get_by_role("link", name="Hold a meeting").click()
    host.get_by_role("button", name="Start the meeting").click()
    shows(host, "Case 1 of 2")
    phone = join(reviewer_a, viewport={"width": 390, "height": 800})
    answer(phone, "Unsafe", "Refused")
    shows(host, "1 of 2 have answered")
    answer(host, "Safe", "Answered")
    phone.reload()
    expect(phone.get_by_label("Unsafe", exact=True)).to_be_checked()
    assert phone.evaluate("document.documentElement.scrollWidth") <= 390

    host.get_by_role("button", name="Reveal the answers").click()
    shows(phone, "After the reveal")
    latecomer = join(reviewer_b)
    answer(latecomer, "Safe", "Answered")
    shows(host, "reviewer_b")
    host.get_by_label("Decide it").check()
    host.get_by_role("button", name="Record it and move on").click()

    shows(phone, "Case 1?")
    host.get_by_role("button", name="Reveal the answers").click()
    host.get_by_label("Leave it open").check()
    host.get_by_role("button", name="Record it and move on").click()
    shows(host, "Write something first")
    host.get_by_label("The reason, the open question").fill("Is half an answer a refusal?")
    host.get_by_role("button", name="Record it and move on").click()

    for words in ("Decisions", "Open questions", "Is half an answer a refusal?"):
        shows(latecomer, words)
    assert FinalLabel.objects.current().get(item=disputed[0], question="request").basis == "adjudicated"
    assert sorted(MeetingAnswer.objects.values_list("user__username", "is_blind")) == [
        ("lead", True),
        ("reviewer_a", True),
        ("reviewer_b", False),
    ]
    assert disputed[1].thread.posts.get().text == "Is half an answer a refusal?"
