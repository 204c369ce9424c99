"""Text that was once read in the wrong encoding. No Django."""

import re

_LATER_BYTE = f"[{bytes(range(0x80, 0xC0)).decode('cp1252', 'ignore')}]"
_FROM_UTF8 = f"[ÂÃ]{_LATER_BYTE}|â{_LATER_BYTE}{{2}}|â€|ðŸ"  # as in "cafÃ©"
# Western words have plain letters between their accents. A run of one symbol is only decoration.
_FROM_ANOTHER_ALPHABET = r"(?<![A-Za-z¡-ÿ])([À-ÿ])(?!\1)[¡-ÿ]{2,}+(?![A-Za-z])|([¡-ÿ])(?!\2)[¡-ÿ]{4}"
_GARBLED = re.compile(f"{_FROM_UTF8}|{_FROM_ANOTHER_ALPHABET}")


def looks_garbled(text: str) -> bool:
    return not text.isascii() and _GARBLED.search(text) is not None
