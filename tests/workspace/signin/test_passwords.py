import time
from datetime import timedelta

import pytest
from allauth.mfa.models import Authenticator
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP, format_hotp_value, generate_totp_secret, hotp_value
from axes.models import AccessAttempt
from django.contrib.sessions.models import Session
from django.db.models import F
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from tests.factories import make_item
from tests.workspace.signin.signing_in import PASSWORD, sign_in, signed_in_as, with_password
from workspace.accounts.actions import command_line_actor, create_sign_in_link, imported_reviewer
from workspace.db.caches import local_cache
from workspace.models import AuditEvent, SignInLink, User
from workspace.signin.two_step import accounts_under_another_key, decrypt

NEW_PASSWORD = "another long passphrase"


@pytest.fixture
def person(reviewer_a):
    return with_password(reviewer_a)


def current_code(secret):
    return format_hotp_value(hotp_value(secret, int(time.time()) // 30))


def fail(times, username="reviewer_a"):
    return [sign_in(Client(), username, "wrong").status_code for _ in range(times)]


def link_for(user, **options):
    return reverse("sign-in-link", args=[create_sign_in_link(command_line_actor(), user, **options)])


def test_nobody_can_sign_up(client, db):
    response = client.post(reverse("account_signup"), {"username": "new", "password1": PASSWORD, "password2": PASSWORD})
    assert "You need an invitation" in response.text
    assert not User.objects.exists()


def test_signing_in_and_out_and_failing_are_logged_but_unknown_names_are_not(client, person):
    fail(1), fail(1, "typed-my-password-here")
    sign_in(client, "Reviewer_A")
    assert signed_in_as(client) == person
    client.post(reverse("account_logout"))
    logged = AuditEvent.objects.filter(project=None, action__startswith="account.sign").order_by("pk")
    assert [(event.actor, event.action) for event in logged] == [
        (person, "account.sign_in_failed"),
        (person, "account.signed_in"),
        (person, "account.signed_out"),
    ]


def test_an_account_that_is_no_person_cannot_sign_in(client, project):
    for account in (command_line_actor(), imported_reviewer(project, "someone")):
        for password in ("", "!", account.password):
            sign_in(client, account.username, password)
    assert signed_in_as(client) is None


def test_five_failures_lock_the_account_in_any_letter_case_for_fifteen_minutes(client, person, reviewer_b):
    assert fail(2) + fail(3, "REVIEWER_A") == [200, 200, 200, 200, 429]
    assert "paused for 15 minutes" in sign_in(client, "reviewer_a").text
    assert signed_in_as(client) is None
    assert sign_in(Client(), with_password(reviewer_b).username).status_code == 302

    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=16))
    sign_in(client, "reviewer_a")
    assert signed_in_as(client) == person


def test_an_unknown_name_locks_like_a_known_one_and_no_password_is_stored(db):
    assert fail(5, "nobody") == [200, 200, 200, 200, 429]
    assert "wrong" not in AccessAttempt.objects.get().post_data


def test_an_address_that_tries_many_usernames_waits_and_others_behind_the_proxy_do_not(person, settings, monkeypatch):
    settings.ALLAUTH_TRUSTED_PROXY_COUNT = 1
    monkeypatch.setattr("workspace.accounts.lockout.MOST_USERNAMES_A_MINUTE", 3)
    guesser, other = (Client(headers={"X-Forwarded-For": f"198.51.100.{number}"}) for number in (1, 2))
    for number in range(3):
        sign_in(guesser, f"guess-{number}")
    assert "Too many failed" in sign_in(guesser, "reviewer_a").text
    assert sign_in(other, "reviewer_a").status_code == 302
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=2))
    assert sign_in(guesser, "reviewer_a").status_code == 302


def test_a_success_clears_the_count(person):
    fail(4)
    sign_in(Client(), "reviewer_a")
    assert fail(4) == [200] * 4


def test_unlocking_by_command_ends_a_lockout(client, person, command):
    fail(12)
    command("user", "unlock", "reviewer_a")
    sign_in(client, "reviewer_a")
    assert signed_in_as(client) == person


def test_a_reset_link_sets_a_password_once_and_ends_other_sessions_links_and_the_lockout(client, person, client_for):
    elsewhere, older = client_for(person), link_for(person)
    link = link_for(person, resets_password=True)
    fail(5)
    assert "Choose a password" in client.get(link).text
    assert client.post(link, {"password": "short"}).status_code == 422
    assert client.post(link, {"password": NEW_PASSWORD}).url == reverse("projects")

    assert (signed_in_as(client), signed_in_as(elsewhere)) == (person, None)
    assert [Client().post(each, {"password": PASSWORD}).status_code for each in (link, older)] == [400, 400]
    assert sign_in(Client(), "reviewer_a", NEW_PASSWORD).status_code == 302


def test_an_expired_link_signs_nobody_in(client, person):
    link = link_for(person)
    SignInLink.objects.update(expires_at=timezone.now())
    assert client.post(link).status_code == 400
    assert signed_in_as(client) is None


@pytest.mark.parametrize("destination", ["https://example.org/", "//example.org/", "/\\example.org"])
def test_a_link_never_leads_to_another_site(client, person, destination):
    assert client.post(f"{link_for(person)}?next={destination}").url == reverse("projects")


def test_a_session_lasts_an_hour_from_the_last_activity(client, person, monkeypatch):
    def minutes_left():
        return round((Session.objects.get().expire_date - timezone.now()).total_seconds() / 60)

    sign_in(client, "reviewer_a")
    assert minutes_left() == 60
    Session.objects.update(expire_date=timezone.now() + timedelta(minutes=10))
    later = time.time() + 50 * 60
    monkeypatch.setattr(time, "time", lambda: later)
    client.get(reverse("projects"), headers={"HX-Request": "true"})
    assert minutes_left() == 10  # a page that refreshes itself is no activity
    client.get(reverse("projects"))
    assert minutes_left() == 60

    Session.objects.update(expire_date=timezone.now())
    assert signed_in_as(client) is None


def test_two_step_sign_in_is_turned_on_with_a_code_and_then_asked_for(
    client, person, django_capture_on_commit_callbacks
):
    sign_in(client, "reviewer_a")
    assert client.get(reverse("mfa_activate_totp")).url.startswith(reverse("account_reauthenticate"))
    client.post(reverse("account_reauthenticate"), {"password": PASSWORD})
    secret = client.get(reverse("mfa_activate_totp")).context["form"].secret
    with django_capture_on_commit_callbacks(execute=True):
        response = client.post(reverse("mfa_activate_totp"), {"code": current_code(secret)}, follow=True)
    recovery_code = response.context["unused_codes"][0]
    assert AuditEvent.objects.filter(action="account.two_step_added", actor=person).count() == 1

    for code, expected in [("000000", None), (recovery_code, person), (recovery_code, None)]:
        other = Client()
        assert sign_in(other, "reviewer_a").url == reverse("mfa_authenticate")
        other.post(reverse("mfa_authenticate"), {"code": code})
        assert signed_in_as(other) == expected


@pytest.mark.parametrize("resets_password", [False, True])
def test_a_link_does_not_skip_the_second_step(client, person, resets_password):
    secret = generate_totp_secret()
    TOTP.activate(person, secret)
    response = client.post(link_for(person, resets_password=resets_password), {"password": NEW_PASSWORD})
    assert response.url == reverse("mfa_authenticate")
    client.post(response.url, {"code": current_code(secret)})
    assert signed_in_as(client) == person


def test_guessing_codes_is_stopped(client, person):
    secret = generate_totp_secret()
    TOTP.activate(person, secret)
    sign_in(client, "reviewer_a")
    for _ in range(10):
        local_cache.clear()  # as if each guess reached another process
        client.post(reverse("mfa_authenticate"), {"code": "wrong"})
    assert "Too many failed" in client.post(reverse("mfa_authenticate"), {"code": current_code(secret)}).text


def test_a_code_works_once_whichever_process_is_asked(person):
    secret = generate_totp_secret()
    TOTP.activate(person, secret)
    code = current_code(secret)
    for expected in (person, None):
        local_cache.clear()
        client = Client()
        client.post(sign_in(client, "reviewer_a").url, {"code": code})
        assert signed_in_as(client) == expected


def test_two_step_secrets_are_stored_encrypted_and_another_key_lets_nobody_in(client, person, settings, command):
    secret = generate_totp_secret()
    TOTP.activate(person, secret)
    codes = RecoveryCodes.activate(person)
    stored = str(list(Authenticator.objects.values_list("data")))
    assert [each in stored for each in (secret, decrypt(codes.instance.data["seed"]))] == [False, False]
    assert accounts_under_another_key() == []

    settings.SECRET_KEY = "another key"
    assert accounts_under_another_key() == [person]
    assert (
        "secret key has changed" in client.post(sign_in(client, "reviewer_a").url, {"code": current_code(secret)}).text
    )
    assert signed_in_as(client) is None
    command("user", "remove-two-step", "reviewer_a")
    assert "Forgotten your password?" in client.get(reverse("mfa_authenticate"), follow=True).text
    sign_in(client, "reviewer_a")
    assert signed_in_as(client) == person


def test_someone_who_came_by_link_can_set_a_password_or_a_second_step(client, reviewer_a):
    reviewer_a.set_unusable_password()
    reviewer_a.save()
    assert "Set a password" in client.post(link_for(reviewer_a), follow=True).text
    assert client.get(reverse("mfa_activate_totp")).status_code == 200
    client.post(reverse("account_set_password"), {"password1": NEW_PASSWORD, "password2": NEW_PASSWORD})
    assert sign_in(Client(), "reviewer_a", NEW_PASSWORD).status_code == 302


def test_someone_without_a_password_sees_their_recovery_codes_after_one_code(client_for, reviewer_a, monkeypatch):
    reviewer_a.set_unusable_password()
    reviewer_a.save()
    client = client_for(reviewer_a)
    secret = client.get(reverse("mfa_activate_totp")).context["form"].secret
    monkeypatch.setattr("django.db.transaction.on_commit", lambda work: work())  # as outside a test's transaction
    response = client.post(reverse("mfa_activate_totp"), {"code": current_code(secret)}, follow=True)
    assert len(response.context["unused_codes"]) == 10


def test_signing_in_takes_only_the_keyboard_and_a_page_left_open_says_when_it_is_signed_out(page_for, lead, project):
    make_item(project)
    page = page_for(None)
    page.goto(reverse("round-new", args=[project.slug]))
    page.get_by_label("Username").fill(with_password(lead).username)
    page.keyboard.press("Tab")
    page.keyboard.type(f"{PASSWORD}\n")
    page.locator("#estimate:not(:has-text('Counting'))").wait_for()

    Session.objects.update(expire_date=timezone.now())
    page.locator("[name=overlap]").fill("3")
    page.keyboard.press("Tab")
    page.get_by_text("You have been signed out").wait_for()
    assert page.locator("[name=password]").count() == 0
