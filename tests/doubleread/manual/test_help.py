import re

import pytest
from django.conf import settings
from django.contrib.staticfiles import finders
from django.urls import reverse

from doubleread.manual.pages import page_files, render
from tests.chromium import serious_accessibility_faults
from workspace.web.navigation import SECTIONS

TEMPLATES = settings.DOCS_FOLDER.parent / "templates"


def test_every_link_in_help_leads_to_a_page_a_heading_or_a_picture(client_for, reviewer_a):
    client = client_for(reviewer_a)
    addresses = [reverse("help"), *(reverse("help-page", args=[name]) for name in page_files())]
    pages = {address: client.get(address).text.partition("<main")[2] for address in addresses}
    links = [
        (address, link) for address, html in pages.items() for link in re.findall(r'<(?:a href|img src)="(.*?)"', html)
    ]
    for template in TEMPLATES.rglob("*.html"):
        found = re.findall(r"{% url 'help-page' '([\w-]+)' %}(#[\w-]+)?", template.read_text())
        links += [(template.name, reverse("help-page", args=[name]) + anchor) for name, anchor in found]
    links += [("sidebar", f"/help/{link.help}/") for section in SECTIONS.values() for link in section]

    def leads_somewhere(source, link):
        address, _, anchor = link.partition("#")
        if address.startswith(settings.STATIC_URL):
            return finders.find(address.removeprefix(settings.STATIC_URL))
        html = pages.get(address or source, "")
        return address.startswith("https://") or (f'id="{anchor}"' if anchor else "<h1") in html

    assert len(links) > 200
    assert [each for each in links if not leads_somewhere(*each)] == []
    assert [address for address in addresses[1:] if (addresses[0], address) not in links] == []
    assert [address for address, html in pages.items() if re.search(r"<\w+ [^>]*style=", html)] == []


def test_a_page_keeps_markup_as_text_and_forms_anchors_as_github_does():
    page = render("# A\n\n## Is `it` better, or not?\n\n<script>x</script> [b](b.md#c) ![d](images/d.png)")
    assert page.sections == [("is-it-better-or-not", "Is it better, or not?")]
    assert '&lt;script&gt;x&lt;/script&gt; <a href="/help/b/#c">b</a> <img src="/static/help/d.png"' in page.html


def test_an_unknown_page_is_not_found(client_for, reviewer_a):
    assert client_for(reviewer_a).get("/help/nothing/").status_code == 404


@pytest.mark.parametrize("width", [1366, 390])
def test_a_screen_leads_to_its_guide_with_its_pictures(page_for, lead, width):
    page = page_for(lead, viewport={"width": width, "height": 768})
    page.goto("/p/clinic/exports/")
    page.get_by_role("link", name="About this page").click()
    page.wait_for_url("**/help/guide-training-set/")

    assert page.evaluate("[...document.querySelectorAll('main img')].map(each => each.naturalWidth)") == [1280, 1280]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert serious_accessibility_faults(page) == []


def test_both_desks_lead_to_help_on_a_phone(page_for, lead):
    page = page_for(lead, viewport={"width": 390, "height": 740})
    for desk in ("review", "adjudicate"):
        page.goto(reverse(desk, args=["clinic"]))
        assert page.get_by_role("link", name="Help", exact=True).is_visible()
        assert page.evaluate("document.querySelector('.topbar').scrollWidth") == 390
