"""A report as a file."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from django.conf import settings
from django.http import HttpResponse
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.http import content_disposition_header

from exports.reports.document.model import Document
from exports.reports.document.spreadsheet import to_csv
from exports.reports.masking import masked
from exports.reports.quotes import quotes_for
from workspace.audit.actions import audit
from workspace.models import Project, User

STYLE_SHEETS = ("base.css", "components.css", "reports.css")
CONTENT_TYPES = {"csv": "text/csv; charset=utf-8", "html": "text/html; charset=utf-8"}


def to_printable(
    document: Document, at: datetime, quotes: Mapping[int, str] | None = None, *, frozen_by: User | None = None
) -> str:
    """One HTML file that asks for nothing else, and has no script and no link."""
    styles = "\n".join(
        (Path(str(settings.STATICFILES_DIRS[0])) / "css" / name).read_text("utf-8") for name in STYLE_SHEETS
    )
    context = {"document": document, "at": at, "quotes": quotes or {}, "frozen_by": frozen_by, "styles": styles}
    return render_to_string("exports/reports/printable.html", context)


def report_file(actor: User, project: Project, document: Document, at: datetime, extension: str) -> str:
    audit(actor, "report.downloaded", project, report=document.title, format=extension)
    document = masked(project, document)
    if extension == "csv":
        return to_csv(document)
    return to_printable(document, at, quotes_for(actor, project, document, for_a_file=True))


def download(text: str, stem: str, extension: str) -> HttpResponse:
    disposition = content_disposition_header(True, f"{stem}.{extension}") or ""
    return HttpResponse(text, content_type=CONTENT_TYPES[extension], headers={"Content-Disposition": disposition})


def file_stem(project: Project, kind: str, at: datetime) -> str:
    return f"{project.slug}-{kind}-{timezone.localdate(at)}"
