import json
import re
from collections.abc import Iterator

from labeling.formats.containers.base import Container, Layout
from labeling.formats.containers.text import UNDECODABLE, TextFile
from labeling.formats.records import BadRecord, Problem, Row
from labeling.formats.values import parse_json, shown


def looks_like_json(head: str) -> bool:
    """A title such as "[Draft] Ratings" is not JSON. A log with a banner above its objects is."""
    head = re.sub(r"\A(```|//).*\n(?=[\[{]\s)", "", head)  # so that such a line is refused for what it is
    return bool(re.match(r'\s*(\{|\[\s*([\[{"\]\d]|null|$))', head)) or sum(map(_is_object, _first_lines(head))) > 1


def looks_like_json_lines(head: str) -> bool:
    lines = _first_lines(head)
    if len(lines) < 2:
        return False
    if lines[0].lstrip().startswith("["):
        return _is_whole(lines[0])
    return _is_whole(lines[0]) or (
        lines[0].strip() != "{" and not lines[0].rstrip().endswith("[") and any(map(_is_object, lines))
    )


def as_row(line: int, value: object) -> Row | Problem:
    if isinstance(value, dict):
        return Row(line, value)
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return Row(line, {"messages": value})
    if isinstance(value, str):
        return Row(line, {"text": value})
    return Problem(line, f"a record must be a JSON object, and {shown(json.dumps(value))} is not", value)


def explain(error: json.JSONDecodeError) -> str:
    if error.msg == "Extra data":
        return "the line goes on after its record ends. Put a line break before the next record"
    return f"this is not valid JSON ({error.msg.removesuffix(' at').removesuffix(' starting').lower()})"


class JsonLines(Container):
    label = "JSON Lines"

    def __init__(self, text: TextFile, layout: Layout) -> None:
        super().__init__(text.path, layout)
        self.text = text
        self.notes += text.notes
        self.encoding_is_guessed = text.is_guessed

    def rows(self) -> Iterator[Row | Problem]:
        text = self.text
        for number, line in enumerate(text.lines(), 1):
            if line.isspace():
                continue
            self.fraction_read = text.fraction_read
            try:
                if text.is_damaged(line):
                    raise BadRecord(UNDECODABLE)
                # Files that were joined end to end have a byte-order mark wherever one began.
                yield as_row(number, parse_json(line.removeprefix("\ufeff")))
            except json.JSONDecodeError as error:
                yield Problem(number, f"{explain(error)}, at character {error.pos + 1}", line.rstrip("\r\n"))
            except BadRecord as error:
                yield Problem(number, str(error), line.rstrip("\r\n"))


def _first_lines(head: str) -> list[str]:
    return [line for line in re.split(r"[\r\n]+", head, maxsplit=20)[:20] if line.strip()]


def _is_object(line: str) -> bool:
    return line.startswith("{") and _is_whole(line)


def _is_whole(line: str) -> bool:
    try:
        json.loads(line)
    except RecursionError:
        return True
    except ValueError:
        return False
    return True
