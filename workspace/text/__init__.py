"""The one rule for text that a database cannot hold. No Django."""

import re

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def storable(text: str) -> str:
    """NUL and lone surrogates become U+FFFD, alike on SQLite and PostgreSQL."""
    return _UNSTORABLE.sub("\ufffd", text)
