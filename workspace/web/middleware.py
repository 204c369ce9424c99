from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponsePermanentRedirect
from django.middleware.common import CommonMiddleware
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme

from workspace.errors import ConflictError, InputError, UsedLinkError, describe_outage


class _RepeatTheRequest(HttpResponsePermanentRedirect):
    status_code = 308


class TrailingSlashMiddleware(CommonMiddleware):
    """After the usual 301, a client would repeat a POST as a GET, and take the answer for success."""

    response_redirect_class = _RepeatTheRequest


class ErrorPageMiddleware(MiddlewareMixin):
    """Shows an action's refusal, or an outage, in plain words. Views with a form catch the error to keep the input."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        """Signing in leads back to the form's page. The address that it was sent to may be no page at all."""
        if response.status_code != 302 or not (page := _page_of_form(request)):
            return response
        if response["Location"] != redirect_to_login(request.get_full_path())["Location"]:
            return response
        return redirect_to_login(urlsplit(page)._replace(scheme="", netloc="").geturl())

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        is_htmx = "HX-Request" in request.headers
        if outage := describe_outage(error):
            # Rendered without the request: the usual layout reads the database.
            return HttpResponse(outage if is_htmx else render_to_string("503.html", {"message": outage}), status=503)
        if not isinstance(error, InputError):
            return None
        status = 409 if isinstance(error, ConflictError) else 400
        if is_htmx:
            return HttpResponse(str(error), status=status, content_type="text/plain; charset=utf-8")
        if isinstance(error, UsedLinkError):
            return render(request, "workspace/used_link.html", {"message": str(error)}, status=status)
        if came_from := _page_of_form(request):
            messages.error(request, str(error))
            return redirect(came_from)
        return render(request, "refused.html", {"message": str(error)}, status=status)


def _page_of_form(request: HttpRequest) -> str:
    """Empty unless the request is a POST from one of this site's pages."""
    came_from, hosts = request.headers.get("Referer", ""), {request.get_host(), urlsplit(settings.PUBLIC_URL).netloc}
    return came_from if request.method == "POST" and url_has_allowed_host_and_scheme(came_from, hosts) else ""
