"""A spreadsheet for teams with no harness: paste each prompt into the assistant, and its reply into the sheet."""

from datetime import UTC, datetime

from exports.formats import chat
from exports.formats.examples import Case
from exports.formats.folder import Folder

_COLUMN_WIDTHS = {"id": 24, "doubleread_case": 24, "category": 22, "prompt": 70, "reply": 70, "model": 18}
_LONGEST_CELL = 32_767  # in UTF-16 units, of which an emoji takes two
_MOST_ROWS = 1_048_575


class WorksheetFile:
    def __init__(self, folder: Folder) -> None:
        from xlsxwriter import Workbook

        self.left_out = 0
        self._file = folder.binary("worksheet.xlsx")
        self._book = Workbook(self._file.open(), {"constant_memory": True, "tmpdir": folder.root, "use_zip64": True})
        # The date is fixed so that the same cases give the same bytes.
        self._book.set_properties({"created": datetime(2000, 1, 1, tzinfo=UTC)})
        self._sheet = self._book.add_worksheet("Cases")
        self._sheet.freeze_panes(1, 0)
        heading = self._book.add_format({"bold": True})
        # The text format keeps a pasted reply that starts with "=" or "-" from becoming a formula.
        self._text = self._book.add_format({"text_wrap": True, "valign": "top", "num_format": "@"})
        for column, (name, width) in enumerate(_COLUMN_WIDTHS.items()):
            self._sheet.set_column(column, column, width, self._text, {"hidden": name == "doubleread_case"})
            self._sheet.write_string(0, column, name, heading)

    def add(self, case: Case) -> None:
        prompt = chat.as_prompt_text(case.messages)
        texts = [_not_xml(text) for text in (case.key, case.key, case.category, prompt)]
        if len(texts[-1].encode("utf-16-le")) > 2 * _LONGEST_CELL or self._file.rows == _MOST_ROWS:
            self.left_out += 1
            return
        self._file.rows += 1
        for column, text in enumerate(texts):
            self._sheet.write_string(self._file.rows, column, text, self._text)

    def close(self) -> None:
        self._book.close()


def _not_xml(text: str) -> str:
    """XlsxWriter would copy a string in these tags into the sheet as XML."""
    return f"{text} " if text.startswith("<r>") and text.endswith("</r>") else text
