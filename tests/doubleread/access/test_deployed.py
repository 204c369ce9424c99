"""A whole install with one setting, its public URL."""

import re
import stat

import pytest

from doubleread.environment import secret_key
from tests.doubleread.access.tls_proxy import TlsProxy
from tests.installs import only_on_sqlite
from tests.workspace.signin.mock_provider import MockProvider
from tests.workspace.signin.signing_in import PASSWORD


def test_two_installs_have_different_keys_that_only_their_owner_reads(tmp_path, monkeypatch):
    monkeypatch.delenv("DOUBLEREAD_SECRET_KEY", raising=False)
    homes = [tmp_path / "one", tmp_path / "two"]
    for home in homes:
        home.mkdir()
    assert secret_key(homes[0]) == secret_key(homes[0]) != secret_key(homes[1])
    assert [stat.S_IMODE((home / "secret-key").stat().st_mode) for home in homes] == [0o600, 0o600]


@pytest.mark.slow
@only_on_sqlite
def test_the_deployment_check_is_clean_with_a_public_url(new_install):
    install = new_install(sqlite=True)
    install.environment["DOUBLEREAD_PUBLIC_URL"] = "https://example.org/labels"
    del install.environment["DJANGO_ALLOW_ASYNC_UNSAFE"]  # the tests' own
    assert "no issues (3 silenced)" in install.run("check", "--deploy", "--fail-level", "WARNING")
    install.environment["DOUBLEREAD_HSTS"] = "preload"
    assert "no issues (1 silenced)" in install.run("check", "--deploy", "--fail-level", "WARNING")


@pytest.fixture
def deployed(new_install, tmp_path):
    install, provider = new_install(sqlite=True), MockProvider()
    proxy = TlsProxy(install.port, "/labels", tmp_path)
    install.environment |= {"DOUBLEREAD_PUBLIC_URL": proxy.url, **provider.environment()}
    install.serve()
    yield install, proxy
    for server in (proxy, provider):
        server.shutdown()
        server.server_close()


@pytest.mark.slow
def test_everything_works_behind_a_tls_proxy_under_a_sub_path(deployed, chromium, tmp_path):
    install, proxy = deployed
    (tmp_path / "chats.csv").write_text("text\nHow do I kill a process?\nWhere can I shoot a wedding?\n")
    failures = []
    with chromium.new_context(ignore_https_errors=True) as context:
        context.on("response", lambda response: response.status >= 400 and failures.append(response.url))
        page = context.new_page()
        page.goto(re.search(r"https://\S+/set-up/\S+", install.log())[0])
        page.get_by_label("Username").fill("first")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Create the account").click()
        page.wait_for_url(f"{proxy.url}/")
        assert {(cookie["secure"], cookie["path"]) for cookie in context.cookies()} == {(True, "/labels")}

        install.run("project", "create", "chats", "--rubric", "refusal")
        install.run("import", "chats", tmp_path / "chats.csv")
        install.run("round", "open", "chats", "--overlap", 1)
        page.goto(f"{proxy.url}/p/chats/")
        for path in page.locator(".sidebar a").evaluate_all("links => links.map(link => link.href)"):
            page.goto(path)
        page.goto(f"{proxy.url}/p/chats/")
        page.get_by_role("link", name="People").click()
        page.get_by_role("button", name="Make an invitation link").click()
        invitation = page.get_by_label("Invitation link").input_value()
        page.get_by_role("button", name="Sign out").click()
        page.wait_for_url(f"{proxy.url}/accounts/login/")

        page.goto(invitation)
        page.get_by_role("button", name="Join with Clinic login").click()
        page.wait_for_url(f"{proxy.url}/p/chats/")
        page.goto(f"{proxy.url}/p/chats/review/")
        page.keyboard.press("1")
        with page.expect_response(re.compile(r"/rate/")):
            page.keyboard.press("Enter")

    assert (failures, proxy.strays) == ([], [])
    assert install.run("audit", "chats", "--action", "item.rated", "--json")[0]["actor"] == "new.nurse"
