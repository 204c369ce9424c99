import pytest
from django.core.exceptions import ImproperlyConfigured
from django.db import OperationalError

from doubleread.environment import data_folder
from workspace.errors import describe_outage


def test_an_error_of_the_s3_client_is_an_outage_and_one_of_ours_is_not():
    unreachable = type("EndpointConnectionError", (Exception,), {"__module__": "botocore.exceptions"})
    assert "file storage cannot be reached" in describe_outage(unreachable())
    assert describe_outage(ValueError()) is None


def test_a_post_without_the_final_slash_is_repeated_whole(project, lead, api_for):
    answer = api_for(lead).post("/api/v1/projects/clinic/invitations", {"role": "observer"}, follow=True)

    assert answer.redirect_chain == [("/api/v1/projects/clinic/invitations/", 308)]
    assert (answer.status_code, project.invitations.get().role) == (201, "observer")


def test_a_read_only_data_folder_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("DOUBLEREAD_HOME", str(tmp_path))
    monkeypatch.setattr("os.access", lambda *_: False)  # the tests may run as root
    with pytest.raises(ImproperlyConfigured, match="cannot be written to"):
        data_folder()
    assert "cannot be written to" in describe_outage(OperationalError("attempt to write a readonly database"))
