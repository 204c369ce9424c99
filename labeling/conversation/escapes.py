r"""JSON often writes letters outside ASCII as \u062c, which nobody can judge."""

import json
import re
import unicodedata

# An escaped backslash is matched too, so that the "u" after one starts nothing.
_ESCAPES = re.compile(r"\\\\|((?:\\u[0-9a-fA-F]{4})+)")


def with_escapes_read(text: str) -> str:
    """Everything else stays as it was written, even if it is not JSON, or was cut off."""
    return _ESCAPES.sub(lambda found: "".join(map(_shown, json.loads(f'"{found[1]}"'))) if found[1] else found[0], text)


def _shown(character: str) -> str:
    must_be_escaped = character in '"\\' or unicodedata.category(character) in ("Cc", "Cs")
    return f"\\u{ord(character):04x}" if must_be_escaped else character
