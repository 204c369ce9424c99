import json
import tempfile
import warnings
import zipfile
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, Self

import httpx
import pandas as pd

from doubleread.client import frames
from doubleread.client.connection import Connection, DoublereadError, Json, as_json
from doubleread.client.statistics import CELLS, cell_rows

ITEMS_A_PAGE = 500
ROWS_A_PAGE = 50_000


class Client:
    """`url` is the address that people open, and `token` an API token. `options` go to `httpx.Client`."""

    def __init__(self, url: str, token: str, *, progress: bool = True, **options: Any) -> None:
        headers = {"Authorization": f"Bearer {token.strip()}", **options.pop("headers", {})}
        http = httpx.Client(base_url=f"{url.rstrip('/')}/api/v1/", headers=headers, **{"timeout": 300, **options})
        self._connection = Connection(http, progress=progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._connection.http.close()

    def project(self, slug: str) -> "Project":
        self._connection.get(f"projects/{slug}/")
        return Project(self._connection, slug)

    def create_project(self, slug: str, rubric: str | Json, **fields: Any) -> "Project":
        """`rubric` is a built-in one's name, YAML text, or the same as a dict."""
        return Project(
            self._connection, self._connection.post("projects/", {"slug": slug, "rubric": rubric, **fields})["slug"]
        )


class Project:
    """Keyword arguments are the parameters of the REST route behind each method. A list repeats a parameter."""

    def __init__(self, connection: Connection, slug: str) -> None:
        self.slug = slug
        self._connection, self._path = connection, f"projects/{slug}/"

    def __repr__(self) -> str:
        return f"<Project {self.slug}>"

    def get(self, route: str, **query: Any) -> Any:
        """Any route under the project, such as `status/`."""
        return self._connection.get(self._path + route, **query)

    def post(self, route: str, **body: Any) -> Any:
        return self._connection.post(self._path + route, body)

    def items(self, **filters: Any) -> pd.DataFrame:
        """A row per item that the item browser's filters find, except erased ones."""
        pages = self._pages("items/", {"limit": ITEMS_A_PAGE, **filters})
        rows = (row for page in pages for row in page["items"] if not row["erased"])
        frame = frames.frame_of(rows, frames.ITEMS)
        if any(page["leaves_out_ratable"] for page in pages):
            warnings.warn("A search by answers or labels leaves out the items that you could still rate.", stacklevel=2)
        if hidden := frame["signals_hidden"].sum():
            warnings.warn(
                f"A round could still offer you {hidden:,} of these items, so their model, run, scores and metadata "
                "are empty (see `signals_hidden`). Name that round's reviewers, or use a token of someone outside it.",
                stacklevel=2,
            )
        return frame

    def ratings(self, question: str | None = None, **filters: Any) -> pd.DataFrame:
        """A row per answer. As with an export, you give up rating the items that you read."""
        return self._answers("ratings", frames.RATINGS, question, filters)

    def labels(self, question: str | None = None, **filters: Any) -> pd.DataFrame:
        """A row per final label. As with an export, you give up rating the items that you read."""
        return self._answers("labels", frames.LABELS, question, filters)

    def model_labels(self, question: str | None = None, **filters: Any) -> pd.DataFrame:
        return self._answers("model_labels", frames.MODEL_LABELS, question, filters)

    def agreement(self, **scope: Any) -> pd.DataFrame:
        """A row per question and group, with the question's overall figures first."""
        questions = self.get("agreement/", **scope)["questions"].items()
        rows = (row | {"question": key} for key, each in questions for row in cell_rows(each["overall"], each["by"]))
        return frames.frame_of(rows, {"question": "string", **CELLS})

    def report(self, kind: str, **options: Any) -> Json:
        """As `doubleread report --json` prints it."""
        return dict(self.get(f"reports/{kind}/", **options))

    def add(
        self,
        frame: pd.DataFrame,
        *,
        name: str = "From a DataFrame",
        mapping: Mapping[str, Any] | None = None,
        skip_bad: bool = False,
        **settings: str,
    ) -> Json:
        """Imports the frame, waits, and returns the counts. The import's notes and problems come as warnings."""
        given = {"mapping": json.dumps(mapping) if mapping else "", "set": [f"{k}={v}" for k, v in settings.items()]}
        started = self.post("items/", items=frames.records_of(frame), name=name, skip_bad=skip_bad, **given)
        self._wait(started["job"])
        finished = self.get(f"imports/{started['id']}/")
        for remark in [*finished["notes"], *(f"{each['place']}: {each['cause']}" for each in finished["problems"])]:
            warnings.warn(remark, stacklevel=2)
        return dict(finished["counts"])

    def open_round(self, overlap: int = 2, **plan: Any) -> Json:
        """Returns the round once it has its items."""
        _refuse_empty(plan.get("filters") or {})
        round = self.post("rounds/", overlap=overlap, **plan)
        self._wait(round["job"])
        return dict(self.get(f"rounds/{round['id']}/"))

    def export(self, format: str, into: str | Path = ".", **options: Any) -> Path:
        """Makes an export, and returns its new folder under `into`, which `datasets.load_dataset` opens."""
        _refuse_empty(options)
        started = self.post("exports/", format=format, **options)
        self._wait(started["job"])
        return self.fetch_export(started["id"], into)

    def fetch_export(self, export_id: int, into: str | Path = ".") -> Path:
        """The folder is named after the export, because `datasets` caches by that name. It appears whole."""
        Path(into).mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".incomplete-", dir=into) as scratch, tempfile.TemporaryFile() as file:
            download = self._connection.send("GET", f"{self._path}exports/{export_id}/download/", stream=True)
            try:
                with closing(download):
                    file.writelines(download.iter_bytes())
                with zipfile.ZipFile(file) as archive:
                    archive.extractall(scratch)
            except (httpx.TransportError, zipfile.BadZipFile) as error:
                raise DoublereadError(f"The download broke off. Call fetch_export({export_id}) again.") from error
            (folder,) = Path(scratch).iterdir()
            if (target := Path(into, folder.name)).exists():
                raise FileExistsError(f"{target} is there already. Remove it, or name another folder.")
            folder.rename(target)
        for remark in json.loads((target / "manifest.json").read_bytes())["warnings"]:
            warnings.warn(remark, stacklevel=2)
        return target

    def _answers(self, table: str, columns: Mapping[str, str], question: str | None, filters: Json) -> pd.DataFrame:
        questions = self.get("rubric/")["rubric"]["questions"]
        asked = [each for each in questions if question in (None, each["key"])]
        pages = self._pages(f"{table.replace('_', '-')}/", {"limit": ROWS_A_PAGE, "question": question, **filters})
        frame = frames.frame_of((row for page in pages for row in page[table]), columns)
        if left_out := sum(page["left_out"] for page in pages):
            warnings.warn(
                f"{left_out:,} items that you could still rate are left out. include_ratable=True reads them too.",
                stacklevel=3,
            )
        if not asked and frame.empty:
            raise ValueError(
                f"There is no question {question!r}. Use one of: {', '.join(q['key'] for q in questions)}."
            )
        return frames.with_options(frame, asked)

    def _pages(self, route: str, query: Json) -> list[Json]:
        _refuse_empty(query)
        return list(self._connection.pages(self._path + route, **query))

    def _wait(self, job_id: int | None) -> None:
        if job_id:
            self._connection.wait_for_job(f"{self._path}jobs/{job_id}/")


def _refuse_empty(filters: Mapping[str, Any]) -> None:
    """A selection from a frame can come out empty, and the server takes that for no filter."""
    if empty := [name for name, values in as_json(filters).items() if values == []]:
        raise ValueError(f"The filter {empty[0]!r} has no values. To take every item, leave it out.")
