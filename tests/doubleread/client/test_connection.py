import json
from datetime import date

import httpx
import pandas as pd
import pytest

from doubleread.client import Client, DoublereadError
from doubleread.client.connection import as_json

OK = httpx.Response(200, json={})


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr("doubleread.client.connection.time.sleep", (pauses := []).append)
    return pauses


def project_that_answers(*replies):
    replies = [OK, *replies]

    def answer(request):
        if isinstance(reply := replies.pop(0), Exception):
            raise reply
        return reply

    return Client("http://localhost/labels/", "token", transport=httpx.MockTransport(answer)).project("clinic")


def test_a_read_is_repeated_after_passing_faults(pauses):
    busy = httpx.Response(429, headers={"Retry-After": "7"})
    assert project_that_answers(httpx.ReadError("reset"), httpx.Response(503), busy, OK).get("status/") == {}
    assert pauses == [0.25, 0.5, 7]


def test_a_write_is_repeated_only_if_it_cannot_have_been_carried_out(pauses):
    assert project_that_answers(httpx.ConnectError("refused"), httpx.Response(429), OK).post("rounds/") == {}
    with pytest.raises(DoublereadError, match="may have carried it out"):
        project_that_answers(httpx.ReadTimeout("slow"), OK).post("rounds/")
    with pytest.raises(DoublereadError, match="Check the address"):
        project_that_answers(httpx.Response(502, text="<h1>Bad gateway</h1>"), OK).post("rounds/")


def test_it_gives_up_with_the_servers_message(pauses):
    with pytest.raises(DoublereadError, match=r"^The disk is full\.$"):
        project_that_answers(*[httpx.Response(503, json={"detail": "The disk is full."})] * 5).get("status/")


def test_it_waits_for_a_job_and_raises_its_error(pauses):
    job = {"title": "Export", "step": "[/red]", "done": 1, "total": 2, "error": "No rows."}
    states = [httpx.Response(200, json=job | {"state": state}) for state in ("queued", "running", "failed")]
    with pytest.raises(DoublereadError, match="No rows"):
        project_that_answers(httpx.Response(202, json={"id": 1, "job": 2}), *states).export("sft")
    assert len(pauses) == 2


def test_a_download_that_breaks_off_leaves_nothing(tmp_path):
    with pytest.raises(DoublereadError, match="broke off"):
        project_that_answers(httpx.Response(200, content=b"PK")).fetch_export(1, tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_an_answer_with_no_content_is_none_and_one_from_another_site_is_an_error():
    assert project_that_answers(httpx.Response(204)).post("next/") is None
    with pytest.raises(DoublereadError, match="Check the address"):
        project_that_answers(httpx.Response(200, text="<h1>Welcome</h1>")).get("status/")


def test_what_a_notebook_holds_is_sent_as_it_is_meant():
    sent = []
    transport = httpx.MockTransport(lambda request: sent.append(request) or OK)
    project = Client("http://localhost", "from-a-file\n", transport=transport).project("clinic")
    numbers = pd.Series([4, 7])

    project.get("items/?q=dose", number=numbers)
    project.post("rounds/", sample_size=numbers.max(), due=date(2027, 1, 15), filters={"number": numbers})

    assert sent[1].headers["Authorization"] == "Bearer from-a-file"
    assert sent[1].url.query == b"q=dose&number=4&number=7"
    assert json.loads(sent[2].content) == {"sample_size": 7, "due": "2027-01-15", "filters": {"number": [4, 7]}}


def test_a_missing_value_inside_a_cell_is_sent_as_missing():
    cell = {"a": float("nan"), "b": pd.NA, "c": [pd.NaT], "d": float("inf")}
    assert as_json(cell) == {"a": None, "b": None, "c": [None], "d": "Infinity"}


def test_a_redirect_names_the_address_to_use():
    with pytest.raises(DoublereadError, match=r"leads on to /labels/status/\."):
        project_that_answers(httpx.Response(308, headers={"Location": "/labels/status/"})).get("status")
