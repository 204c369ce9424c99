"""Limits on what is read. They are far above real use, and documented in docs/importing.md."""

MB = 1_000_000

FILE_BYTES = 10_000 * MB
UNPACKED_BYTES = 20_000 * MB
# Text packs about 10 to 1. A file that packs far better than that is refused long before UNPACKED_BYTES.
UNPACKED_RATIO = 200
UNPACKED_RATIO_FROM = 200 * MB
RECORD_CHARACTERS = 50 * MB
# Judged at each turn, a conversation is stored again up to every one of them.
EACH_TURN_CHARACTERS = 200 * MB
NESTING = 100
COLUMNS = 5_000
ID_LENGTH = 255
NAME_LENGTH = 200
REVIEWER_LENGTH = 100


def unpacked_allowance(packed_bytes: int) -> int:
    return min(UNPACKED_BYTES, max(UNPACKED_RATIO_FROM, packed_bytes * UNPACKED_RATIO))
