from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from django.test.utils import override_script_prefix

from workspace.web.links import absolute_url, remember_address


def test_a_link_has_the_sub_path_once_in_any_thread(settings):
    settings.PUBLIC_URL = "https://example.org/labels"
    with override_script_prefix("/labels/"), ThreadPoolExecutor(1) as elsewhere:
        links = {absolute_url("alerts", "clinic"), elsewhere.submit(absolute_url, "alerts", "clinic").result()}
    assert links == {"https://example.org/labels/p/clinic/reports/alerts/"}


def test_an_unknown_host_is_told_which_setting_is_missing(client):
    response = client.get("/", headers={"Host": "other.test"})
    assert (response.status_code, "DOUBLEREAD_PUBLIC_URL" in response.text) == (400, True)


def test_an_alert_links_to_the_port_that_the_server_listens_on(project, settings, tmp_path):
    settings.DOUBLEREAD_HOME = tmp_path
    assert absolute_url("alerts", "clinic") == "http://127.0.0.1:8000/p/clinic/reports/alerts/"

    remember_address("http://127.0.0.1:8123")

    assert absolute_url("alerts", "clinic") == "http://127.0.0.1:8123/p/clinic/reports/alerts/"


@pytest.mark.slow
def test_a_link_made_by_another_process_opens_on_the_running_server(new_install):
    install = new_install(sqlite=True)
    install.serve("--no-worker")

    link = install.run("user", "admin", "root", "--json")["sign_in_url"]

    assert link.startswith(install.url)
    assert requests.get(link, timeout=60).status_code == 200
