import pytest
from django.core.handlers.wsgi import WSGIHandler


@pytest.fixture
def desk_faults(monkeypatch):
    """Each function put in this list answers one POST from a desk, given a function that handles it as usual.

    The faults are the server's, because a browser route that is set just before a key press can miss its request.
    """
    faults, get_response = [], WSGIHandler.get_response

    def respond(handler, request):
        if faults and request.method == "POST" and "HX-Request" in request.headers:
            return faults.pop(0)(lambda: get_response(handler, request))
        return get_response(handler, request)

    monkeypatch.setattr(WSGIHandler, "get_response", respond)
    return faults
