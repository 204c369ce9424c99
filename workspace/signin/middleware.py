import time

from django.http import HttpRequest, HttpResponseBase
from django.utils.deprecation import MiddlewareMixin

from workspace.accounts.sessions import ACTIVE_AT

_SAVE_EVERY_SECONDS = 60


class ActivityMiddleware(MiddlewareMixin):
    """A session ends SESSION_COOKIE_AGE after it was last saved. Activity saves it, at most once a minute."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        # A page that refreshes itself, such as a progress bar, does not show that anyone is there.
        is_refresh = request.method == "GET" and "HX-Request" in request.headers
        if request.session.accessed and response.status_code < 500 and not is_refresh:
            now = time.time()
            if now - request.session.get(ACTIVE_AT, now) >= _SAVE_EVERY_SECONDS:
                request.session[ACTIVE_AT] = now
        return response
