import hashlib
import json
import threading
from pathlib import Path

import pytest

from exports.formats.folder import Folder

ALWAYS_FULL = Path("/dev/full")


def test_a_file_of_many_chunks_has_its_rows_in_order_and_the_checksum_of_its_bytes(tmp_path):
    folder = Folder(tmp_path)
    lines = folder.json_lines("rows.jsonl")
    rows = [{"n": number, "text": "é" * (3_000_000 if number == 40 else 40_000)} for number in range(100)]
    for row in rows:
        lines.write(row)

    entries, written = folder.entries(), (tmp_path / "rows.jsonl").read_bytes()

    assert [json.loads(line) for line in written.splitlines()] == rows
    assert entries == {
        "rows.jsonl": {"rows": 100, "sha256": hashlib.sha256(written).hexdigest(), "bytes": len(written)}
    }


@pytest.mark.skipif(not ALWAYS_FULL.exists(), reason="needs Linux's device that is always full")
@pytest.mark.parametrize("characters", [10, 100_000, 3_000_000])
def test_a_full_disk_at_the_last_chunk_is_raised_and_every_file_is_still_closed(tmp_path, characters):
    (tmp_path / "full.jsonl").symlink_to(ALWAYS_FULL)
    folder, threads_before = Folder(tmp_path), set(threading.enumerate())
    files = [folder.json_lines(name) for name in ("before.jsonl", "full.jsonl", "after.jsonl")]
    for file in files:
        file.write({"text": "x" * characters})

    with pytest.raises(OSError, match="No space"):
        folder.entries()

    assert [file.open().closed for file in files] == [True] * 3
    assert set(threading.enumerate()) <= threads_before
