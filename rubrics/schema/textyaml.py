"""YAML and JSON in which every key and value is text, so that an option named `no` or `007` stays that."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import yaml
from pydantic import ValidationError

from workspace.text.encodings import GUESSED, encoding_of
from workspace.text.garbled import looks_garbled

MAX_BYTES = 2_000_000
# Aliases can make a small file expand without bound.
MAX_NODES = 200_000

Path = tuple[str | int, ...]


class TextYamlError(ValueError):
    pass


@dataclass(frozen=True)
class Document:
    name: str
    data: object
    lines: dict[Path, int]

    def where(self, path: Sequence[str | int]) -> str:
        """`file, line N` for the deepest part of the path that the file has."""
        for length in range(len(path), -1, -1):
            if line := self.lines.get(tuple(path[:length])):
                return f"{self.name}, line {line}"
        return self.name

    def explain(self, error: ValidationError) -> str:
        """The first validation problem, with its file, line and cause."""
        problems = error.errors()
        # A misspelt key also shows as a missing one, and the misspelling is the cause.
        problem = next((each for each in problems if each["type"] == "extra_forbidden"), problems[0])
        path = problem["loc"]
        field = next((part for part in reversed(path) if isinstance(part, str)), "the file")
        causes = {
            "missing": f"{field!r} is missing",
            "extra_forbidden": f"{field!r} is not a known key",
            "value_error": problem["msg"].removeprefix("Value error, "),
            "tuple_type": f"{field!r} must be a list",
            "list_type": f"{field!r} must be a list",
            "model_type": f"{field} must hold keys and values",
            "string_too_short": f"{field!r} is empty",
            "too_short": f"{field!r} is empty",
        }
        cause = causes.get(problem["type"], f"{field!r}: {problem['msg'][0].lower()}{problem['msg'][1:]}")
        return f"{self.where(path)}: {cause}."


def load(source: str | bytes, name: str) -> Document:
    if len(source) > MAX_BYTES:
        raise TextYamlError(f"{name}: the file is larger than {MAX_BYTES // 1_000_000} MB.")
    text = (_decode(source, name) if isinstance(source, bytes) else source).removeprefix("\ufeff")
    try:
        root = yaml.compose(_without_json_quirks(text), Loader=yaml.BaseLoader)
        if root is None:
            raise TextYamlError(f"{name}: the file is empty.")
        reader = _Reader(name)
        return Document(name, reader.read(root, ()), reader.lines)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise TextYamlError(f"{name}{line}: this is not valid YAML or JSON ({error.problem}).") from error
    except yaml.YAMLError as error:
        raise TextYamlError(f"{name}: this is not a YAML or JSON text file.") from error
    except RecursionError as error:
        raise TextYamlError(f"{name}: the file is nested too deeply.") from error


def dump(data: object) -> str:
    return yaml.safe_dump(data, sort_keys=False, allow_unicode=True, width=110)


def _decode(source: bytes, name: str) -> str:
    try:
        text = source.decode(encoding := encoding_of(source))
    except UnicodeDecodeError:
        raise TextYamlError(f"{name}: this is not a text file. Save it as UTF-8.") from None
    if encoding == GUESSED and looks_garbled(text):
        raise TextYamlError(f"{name}: the text looks garbled when read as Windows-1252. Save it as UTF-8.")
    return text


def _without_json_quirks(text: str) -> str:
    """JSON may be indented with tabs, which YAML forbids. In valid JSON a raw tab is only ever white space."""
    try:
        json.loads(text)
    except ValueError:
        return text
    return text.replace("\t", " ")


class _Reader:
    def __init__(self, name: str) -> None:
        self.name = name
        self.lines: dict[Path, int] = {}

    def read(self, node: yaml.Node, path: Path) -> object:
        self.lines.setdefault(path, node.start_mark.line + 1)
        if len(self.lines) > MAX_NODES:
            raise TextYamlError(f"{self.name}: the file expands to more than {MAX_NODES:,} values.")
        if isinstance(node, yaml.SequenceNode):
            return [self.read(child, (*path, index)) for index, child in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._read_mapping(node, path)
        return _scalar(node)

    def _read_mapping(self, node: yaml.MappingNode, path: Path) -> dict[str, object]:
        mapping: dict[str, object] = {}
        for key_node, child in node.value:
            line = key_node.start_mark.line + 1
            if not isinstance(key_node, yaml.ScalarNode):
                raise TextYamlError(f"{self.name}, line {line}: a key must be plain text.")
            key = _scalar(key_node)
            if key in mapping:
                raise TextYamlError(f"{self.name}, line {line}: the key {key!r} is given twice.")
            self.lines[*path, key] = line
            mapping[key] = self.read(child, (*path, key))
        return mapping


def _scalar(node: yaml.Node) -> str:
    # JSON writes an emoji as two escapes, which YAML leaves unjoined.
    return str(node.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
