import httpx
import pytest
from django.test import Client as Browser

from doubleread.client import Client
from workspace.accounts.actions import create_token


@pytest.fixture
def connect(transactional_db):
    """connect(user) is a client whose requests go to Django in this process, where jobs run at once."""

    def answer(request):
        headers = {"Authorization": request.headers["Authorization"]}
        path = request.url.raw_path.decode()
        response = Browser().generic(request.method, path, request.content, "application/json", headers=headers)
        return httpx.Response(response.status_code, content=response.getvalue())

    def build(user, scope="full"):
        token = create_token(user, user, None, "test", scope)[1]
        return Client("http://localhost", token, transport=httpx.MockTransport(answer))

    return build


@pytest.fixture
def clinic(connect, project, lead):
    return connect(lead).project("clinic")
