"""What CSV files and workbooks share: finding the header among title rows, and naming the cells."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from labeling.formats import limits
from labeling.formats.containers.base import Container
from labeling.formats.containers.headings import is_summary, is_survey_heading, stacked, unnamed
from labeling.formats.records import FileError, Problem, Row
from labeling.formats.values import fold, shown, text_of

Cells = tuple[int, Sequence[object]]

ROWS_SEARCHED = 40


def header_among(rows: Sequence[Cells], expected: frozenset[str]) -> tuple[Cells, int]:
    """The header row, and how many expected names it holds. Without any, it is the first well-filled row."""
    names = [{fold(text) for cell in cells if (text := text_of(cell).strip()) and len(text) < 200} for _, cells in rows]
    filled = [sum(bool(text_of(cell).strip()) for cell in cells) for _, cells in rows]
    # pandas gives its index no name.
    if len(rows) > 1 and filled[0] == filled[1] - 1 > 1 and not rows[0][1][0] and text_of(rows[1][1][0]).isdigit():
        filled[0] += 1
    hits = [len(each & expected) for each in names]
    usual = Counter(filled[len(filled) // 2 :]).most_common(1)[0][0]
    first_full = next(index for index, count in enumerate(filled) if count >= usual * 0.75)
    best = hits.index(max(hits))
    # One known name further down is more likely a value, unless the rows above it are narrower.
    is_header = hits[best] > 1 or (hits[best] == 1 and (filled[best] > filled[first_full] or filled[best] == 1))
    index = best if is_header or (hits[best] and best < first_full and filled[best] > 1) else first_full
    return rows[index], hits[index]


def is_blank(cells: Sequence[object]) -> bool:
    return not any(text_of(cell).strip() for cell in cells)


class Table(Container):
    # A workbook leaves out a row's last empty cells. In text, a short row is a sign of damage.
    short_rows_allowed = False

    @abstractmethod
    def cells(self) -> Iterator[Cells | Problem]: ...

    def first_rows(self) -> list[Cells]:
        rows = (row for row in self.cells() if not isinstance(row, Problem) and not is_blank(row[1]))
        return list(islice(rows, ROWS_SEARCHED))

    def read_header(self) -> None:
        rows = self.first_rows()
        if not rows:
            problem = next((row for row in self.cells() if isinstance(row, Problem)), None)
            raise FileError(problem.cause, problem.line) if problem else FileError("the file has no rows")
        self._header_line, self._header_cells = self._find_header(rows)
        if len(self._header_cells) > limits.COLUMNS:
            raise FileError(f"the table has more than {limits.COLUMNS:,} columns", self._header_line)
        if self._header_line > rows[0][0]:
            self.note(f"The header is on {self.unit} {self._header_line}. What is above it was taken for a title.")
        self._last_heading = self._header_line
        below = self._skip_further_headings([row for row in rows if row[0] > self._header_line])
        self._names = self._name_columns()
        self.columns = [name for name in self._names if name]
        self._always_filled = [
            index
            for index in range(len(self._names))
            if all(not is_blank(cells[index : index + 1]) for _, cells in below[: max(1, len(below) // 2)])
        ]
        # pandas numbers its rows in a first column with no heading.
        self._first_column = int(all(text_of(cells[0]).strip().isdigit() for _, cells in below))
        self._doubt_the_header(below)

    def rows(self) -> Iterator[Row | Problem]:
        names, header, last_heading = self._names, self._header_cells, self._last_heading
        width = len(names)
        needed = 0 if self.short_rows_allowed else max(index for index, name in enumerate(names) if name) + 1
        has_gaps, after_a_gap = "" in names, False
        for row in self.cells():
            if isinstance(row, Problem):
                if row.line > last_heading:
                    yield row
                continue
            line, cells = row
            if line <= last_heading or is_blank(cells):
                after_a_gap = line > last_heading
                continue
            if width > 1 and cells == header:
                self.note("The header is repeated further down, and was skipped there.")
            elif is_summary(cells, self._always_filled, after_a_gap=after_a_gap):
                word = next(cell for cell in cells if not is_blank([cell]))
                self.note(f"Rows of figures headed {shown(word)} sum up the others, and were left out.")
            elif len(cells) < needed or not (self.short_rows_allowed or is_blank(cells[width:])):
                cause = f"the row has {len(cells)} cell{'s' * (len(cells) > 1)}, but the header has {width}"
                yield Problem(line, cause, list(cells))
            else:
                fields = dict(zip(names, [*cells, *[""] * (width - len(cells))], strict=False))
                if has_gaps or len(cells) > width:
                    fields.pop("", None)
                    fields |= self._under_no_heading(cells)
                yield Row(line, fields)
            after_a_gap = False

    def _find_header(self, rows: list[Cells]) -> Cells:
        if self.layout.header_row == 0:
            return 0, [unnamed(index) for index in range(max(len(cells) for _, cells in rows))]
        if wanted := self.layout.header_row:
            if found := next((row for row in rows if row[0] == wanted), None):
                return found
            raise FileError(
                f"header_row is {wanted}, but that {self.unit} is empty or too far down", setting="header_row"
            )
        found, hits = header_among(rows, self.layout.expected_columns)
        # Neither half of a header in two rows is well filled, so without known names a record would be chosen.
        above = pairwise(rows[: rows.index(found) + 1] if not hits else [])
        return next((upper for upper, lower in above if stacked(upper[1], lower[1])), found)

    def _skip_further_headings(self, below: list[Cells]) -> list[Cells]:
        if below and (both := stacked(self._header_cells, below[0][1])):
            self._header_cells, self._last_heading = both, below[0][0]
            self.note(f"The header goes on in {self.unit} {self._last_heading}, and the two were read as one.")
        elif survey := [line for line, cells in below[:2] if is_survey_heading(self._header_cells, cells)]:
            self._last_heading = survey[-1]
            self.note(f"This survey has further headings down to {self.unit} {survey[-1]}. They were left out.")
        return [row for row in below if row[0] > self._last_heading]

    def _doubt_the_header(self, below: list[Cells]) -> None:
        """A heading that is also a value of its column suggests that the table has no header."""
        header = self._header_cells
        again = {
            index
            for _, cells in below
            for index, (heading, cell) in enumerate(zip(header, cells, strict=False))
            if heading and cell == heading and cells != header
        }
        if self.layout.header_row is None and len(again) > 1:
            self.note(
                f"{self.unit.title()} {self._header_line} was taken for the header, but looks like a record. "
                "If the table has no header, set header_row to 0."
            )

    def _under_no_heading(self, cells: Sequence[object]) -> dict[str, object]:
        names, found = self._names, {}
        for index in range(self._first_column, min(len(cells), limits.COLUMNS)):
            if (index >= len(names) or not names[index]) and not is_blank([cells[index]]):
                found[unnamed(index)] = cells[index]
                self.note(f"A column with values has no heading, and is called {unnamed(index)!r}.")
        return found

    def _name_columns(self) -> list[str]:
        names: list[str] = []
        seen: Counter[str] = Counter()
        for cell in self._header_cells:
            name = " ".join(text_of(cell).replace("\ufeff", "").split())
            seen[name] += 1
            if name and seen[name] > 1:
                self.note(f"More than one column is headed {name!r}. The second is called '{name} (2)', and so on.")
                name = f"{name} ({seen[name]})"
            names.append(name)
        if not any(names):
            raise FileError("the header names no column", self._header_line)
        return names
