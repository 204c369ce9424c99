"""axe-core on the main pages. The tests of the two desks cover those, and the items, rounds and history, when full."""

import pytest
from django.urls import reverse

from tests import factories
from tests.chromium import serious_accessibility_faults
from tests.doubleread.access.test_routes import all_routes
from tests.doubleread.access.world import World, build_world

FULL = """
    projects project-create project-home project-settings members audit-log own-account tokens account_change_password
    rubric rubric-edit rubric-draft rubric-publish publication trials trial imports import import-prepare
    agreement agreement-question agreement-confused report checkpoint report-settings alerts
    exports export-new export sides erasure
"""
EMPTY = "project-home adjudicate items rounds agreement report frozen-reports exports"
DARK_CONTRAST = """async () => {
    const found = await axe.run({runOnly: ["color-contrast", "link-in-text-block"], resultTypes: ["violations"]});
    return found.violations.flatMap(fault => fault.nodes.map(node => `dark ${fault.id}: ${node.html.slice(0, 120)}`));
}"""


def empty_world(folder):
    project = factories.make_project()
    return World(project, {"lead": factories.make_member(project, "lead")}, {"slug": project.slug, "kind": "refusals"})


@pytest.mark.parametrize(
    ("build", "role", "names"),
    [(build_world, "lead", FULL), (empty_world, "lead", EMPTY), (empty_world, None, "account_login")],
    ids=["full", "empty", "signed out"],
)
def test_no_main_page_has_a_serious_fault_light_or_dark(transactional_db, page_for, tmp_path, build, role, names):
    world, routes = build(tmp_path), {route.name: route for route in all_routes()}
    page, faults = page_for(world.users.get(role)), []

    for name in names.split():
        page.emulate_media(color_scheme="light")
        response = page.goto(reverse(name, kwargs=world.arguments_for(routes[name], role)))
        assert (name, response.status, response.request.redirected_from) == (name, 200, None)
        found = serious_accessibility_faults(page)
        # Only colours differ in the dark.
        page.emulate_media(color_scheme="dark")
        faults += [(name, fault) for fault in found + page.evaluate(DARK_CONTRAST)]

    assert faults == []
