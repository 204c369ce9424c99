from pathlib import Path

import pytest

from exports.formats.folder import Folder

ALWAYS_FULL = Path("/dev/full")


@pytest.mark.skipif(not ALWAYS_FULL.exists(), reason="needs Linux's device that is always full")
def test_a_full_disk_at_the_last_rows_is_raised_and_every_file_is_still_closed(tmp_path):
    (tmp_path / "full.jsonl").symlink_to(ALWAYS_FULL)
    folder = Folder(tmp_path)
    files = [folder.json_lines(name) for name in ("before.jsonl", "full.jsonl", "after.jsonl")]
    for file in files:
        file.write({"text": "x"})

    with pytest.raises(OSError, match="No space"):
        folder.entries()

    assert [file.open().closed for file in files] == [True] * 3
