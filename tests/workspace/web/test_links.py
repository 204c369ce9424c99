from concurrent.futures import ThreadPoolExecutor

from django.test.utils import override_script_prefix

from workspace.web.links import absolute_url


def test_a_link_has_the_sub_path_once_in_any_thread(settings):
    settings.PUBLIC_URL = "https://example.org/labels"
    with override_script_prefix("/labels/"), ThreadPoolExecutor(1) as elsewhere:
        links = {absolute_url("alerts", "clinic"), elsewhere.submit(absolute_url, "alerts", "clinic").result()}
    assert links == {"https://example.org/labels/p/clinic/reports/alerts/"}


def test_an_unknown_host_is_told_which_setting_is_missing(client):
    response = client.get("/", headers={"Host": "other.test"})
    assert (response.status_code, "DOUBLEREAD_PUBLIC_URL" in response.text) == (400, True)
