"""Looks inside stored messages and metadata, alike on SQLite and PostgreSQL."""

import json
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import BooleanField, F, Func, TextField
from django.db.models.sql.compiler import SQLCompiler

Sql = tuple[str, list[Any]]

_SQLITE_TEXT = "CASE WHEN type IN ('true', 'false') THEN type ELSE CAST(value AS TEXT) END"


class Mentions(Func):
    """Whether a message's content, reasoning or tool calls hold the phrase. The JSON around them never matches."""

    output_field = BooleanField()

    def __init__(self, messages_field: str, phrase: str) -> None:
        super().__init__(F(messages_field))
        self.phrase = phrase

    def as_sqlite(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper, **extra: Any) -> Sql:
        column, _ = compiler.compile(self.source_expressions[0])
        inside = (
            f"SELECT 1 FROM json_tree({column}) WHERE key IN ('content', 'reasoning', 'arguments') AND atom GLOB %s"
        )
        # Each test is slower than the one before. LIKE ignores the case of ASCII letters only, so it lets others pass.
        as_stored = json.dumps(self.phrase, ensure_ascii=False)[1:-1]
        roughly = "".join(
            char if char.isascii() or char.lower() == char.upper() else "_" for char in like_pattern(as_stored)
        )
        sql = rf"({column} LIKE %s ESCAPE '\' AND {column} GLOB %s AND EXISTS ({inside}))"
        return sql, [roughly, _glob(as_stored), _glob(self.phrase)]

    def as_postgresql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper, **extra: Any) -> Sql:
        column, _ = compiler.compile(self.source_expressions[0])
        paths = ("$[*].content", "$[*].reasoning", "$[*].tool_calls[*].arguments")
        texts = " || ".join(f"jsonb_path_query_array({column}, '{path}')" for path in paths)
        sql = f"EXISTS (SELECT 1 FROM jsonb_array_elements_text({texts}) part WHERE part ILIKE %s)"
        return sql, [like_pattern(self.phrase)]


class MetadataIs(Func):
    """Whether a top-level field has this value, as text. Django's own lookup would read the field "7" as an index."""

    output_field = BooleanField()

    def __init__(self, name: str, value: str) -> None:
        super().__init__(F("metadata"))
        self.name, self.value = name, value

    def as_sqlite(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper, **extra: Any) -> Sql:
        column, _ = compiler.compile(self.source_expressions[0])
        return f"EXISTS (SELECT 1 FROM json_each({column}) WHERE key = %s AND {_SQLITE_TEXT} = %s)", [
            self.name,
            self.value,
        ]

    def as_postgresql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper, **extra: Any) -> Sql:
        column, _ = compiler.compile(self.source_expressions[0])
        return f"({column} ->> %s::text = %s)", [self.name, self.value]


class MetadataText(Func):
    """A top-level field's value as the text that `MetadataIs` finds it by, or NULL."""

    output_field = TextField()

    def __init__(self, name: str) -> None:
        super().__init__(F("metadata"))
        self.name = name

    def as_sqlite(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper, **extra: Any) -> Sql:
        column, _ = compiler.compile(self.source_expressions[0])
        return f"(SELECT {_SQLITE_TEXT} FROM json_each({column}) WHERE key = %s)", [self.name]

    def as_postgresql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper, **extra: Any) -> Sql:
        column, _ = compiler.compile(self.source_expressions[0])
        return f"({column} ->> %s::text)", [self.name]


def like_pattern(phrase: str) -> str:
    return "%" + phrase.replace("\\", "\\\\").replace("%", r"\%").replace("_", r"\_") + "%"


def _glob(phrase: str) -> str:
    def either_case(char: str) -> str:
        forms = "".join(sorted({form for form in (char, char.lower(), char.upper()) if len(form) == 1}))
        return f"[{forms}]" if len(forms) > 1 or char in "*?[" else char

    return "*" + "".join(map(either_case, phrase)) + "*"
