"""Fixtures for tests in a real browser."""

import os
import shutil

import pytest

# The shell opens no window, and starts a page much sooner.
NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
PATIENCE_MS = 30_000
SCRIPTS_ARE_READY = "() => document.readyState === 'complete' && !document.querySelector('.htmx-settling, .htmx-added')"


def find_chromium():
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)


def pytest_collection_modifyitems(items):
    for item in items:
        if "chromium" in item.fixturenames:
            item.add_marker(pytest.mark.browser)


@pytest.fixture(scope="session")
def chromium():
    from playwright.sync_api import expect, sync_playwright

    path = find_chromium()
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium on PATH, or its path in CHROMIUM")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield browser
        browser.close()


def after_scripts(action, page):
    def waiting(*arguments, **options):
        page.wait_for_function(SCRIPTS_ARE_READY)
        return action(*arguments, **options)

    return waiting


@pytest.fixture
def _no_faster_than_scripts(monkeypatch):
    """Playwright acts as soon as an element is drawn, which can be before the script behind it has run."""
    from playwright.sync_api import Locator

    def once_attached(action):
        def waiting(locator, *arguments, **options):
            locator.wait_for(state="attached")
            return after_scripts(action, locator.page)(locator, *arguments, **options)

        return waiting

    for name in ("check", "click", "fill", "press", "select_option", "set_input_files", "uncheck"):
        monkeypatch.setattr(Locator, name, once_attached(getattr(Locator, name)))


@pytest.fixture
def page_for(chromium, live_server, client_for, settings, _no_faster_than_scripts):
    """page_for(user) is a signed-in 1366 × 768 page, and page_for(None) a signed-out one. `goto` takes a path.

    The test fails on a script error, a CSP violation or a request to another origin.
    """
    contexts, faults = [], []

    def watch_request(request):
        if not request.url.startswith((live_server.url, "blob:", "data:")):
            faults.append(f"request to {request.url}")

    def log(request, outcome):
        """Pytest shows these lines when the test fails."""
        if "/static/" not in request.url:
            print(request.method, request.url.removeprefix(live_server.url), outcome)

    def build(user, **options):
        options = {"viewport": {"width": 1366, "height": 768}} | options
        context = chromium.new_context(base_url=live_server.url, **options)
        context.set_default_timeout(PATIENCE_MS)
        contexts.append(context)
        if user:
            name = settings.SESSION_COOKIE_NAME
            context.add_cookies([{"name": name, "value": client_for(user).cookies[name].value, "url": live_server.url}])
        page = context.new_page()
        page.keyboard.press = after_scripts(page.keyboard.press, page)
        page.keyboard.type = after_scripts(page.keyboard.type, page)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", watch_request)
        page.on("response", lambda reply: log(reply.request, reply.status))
        page.on("requestfailed", lambda request: log(request, request.failure))
        return page

    yield build
    for context in contexts:
        context.close()
    assert faults == []


def serious_accessibility_faults(page):
    """What axe-core rates serious or critical on the page as it stands."""
    from axe_playwright_python.sync_playwright import Axe

    page.wait_for_function(SCRIPTS_ARE_READY)
    return [
        f"{violation['id']}: {node['html'][:120]}"
        for violation in Axe().run(page).response["violations"]
        if violation["impact"] in {"serious", "critical"}
        for node in violation["nodes"]
    ]
