from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from doubleread.manual import pages


@never_cache
@login_required
@require_GET
def contents(request: HttpRequest) -> HttpResponse:
    return render(request, "manual/page.html", {"page": pages.contents()})


@never_cache
@login_required
@require_GET
def page(request: HttpRequest, page_name: str) -> HttpResponse:
    if not (file := pages.page_files().get(page_name)):
        raise Http404
    return render(request, "manual/page.html", {"page": pages.render(file.read_text(encoding="utf-8"))})
