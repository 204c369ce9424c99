"""Drives either desk in a browser."""

from contextlib import contextmanager

from django.http import HttpResponse

DESK = "/p/clinic/review/"
TIER_A = {"tier": "a", "reply": "answered", "findings": ""}


def server_error(handle):
    return HttpResponse("<html>", status=500)


def request_lost(handle):
    # An unreadable reply is a network error to the page. On a closed socket, Chromium might resend by itself.
    return HttpResponse("Not gzip", headers={"Content-Encoding": "gzip"})


def reply_lost(handle):
    handle()
    return request_lost(handle)


@contextmanager
def replacing(page, selector="#desk"):
    old = page.locator(selector).element_handle()
    yield
    page.wait_for_function("old => !old.isConnected", arg=old)


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def go_on(page, keys):
    with replacing(page):
        press(page, keys)


def stored(rating):
    return dict(rating.answers.values_list("question", "value"))


def chosen(page):
    return page.eval_on_selector_all("#answers input:checked", "inputs => inputs.map(input => input.value)")


def select(page, turn, words):
    page.evaluate(
        """([turn, words]) => {
          const { childNodes } = document.querySelector(`[data-turn="${turn}"]`);
          const node = [...childNodes].find((child) => child.data?.includes(words));
          const start = node.data.indexOf(words);
          getSelection().setBaseAndExtent(node, start, node, start + words.length);
        }""",
        [turn, words],
    )


def note(page, words):
    press(page, "n End")
    page.keyboard.type(words)
    press(page, "Escape")
