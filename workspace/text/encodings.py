"""Which encoding a file's bytes are in. No Django."""

# With more to choose from, the library takes short Western text for another alphabet.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# The one that nearly any bytes can be read as, so that it is only a guess.
GUESSED = "cp1252"
BYTES_EXAMINED = 1 << 24


def encoding_of(data: bytes) -> str:
    import chardet

    found = chardet.detect(
        data, max_bytes=BYTES_EXAMINED, include_encodings=_ENCODINGS, no_match_encoding="utf-8", compat_names=False
    )["encoding"]
    if found is None or found == "ascii" or (found == GUESSED and _is_damaged_utf8(data)):
        return "utf-8"
    return found


def _is_damaged_utf8(data: bytes) -> bool:
    """One broken byte makes the library rule UTF-8 out, however many accents around it are whole."""
    text = data.decode(errors="ignore")
    return len(text) - len(text.encode("ascii", "ignore")) >= len(data) - len(text.encode())
