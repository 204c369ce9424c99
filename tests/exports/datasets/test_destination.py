import errno

import pytest

from exports.datasets.actions import export_now
from exports.datasets.destination import copy_out
from exports.datasets.options import Options
from tests import factories


def test_a_full_disk_leaves_the_folder_as_it_was_and_the_next_try_works(project, lead, tmp_path, monkeypatch):
    def run_out_of_space(source, target, length):
        target.write(source.read(5))
        raise OSError(errno.ENOSPC, "No space left on device")

    def contents():
        return {path.name: path.read_bytes() for path in out.rglob("*") if path.is_file()}

    out = tmp_path / "out"
    copy_out(export_now(lead, project, "labels", Options()), out)
    factories.give_final(factories.make_item(project), {"request": "safe"})
    before, newer = contents(), export_now(lead, project, "labels", Options())

    with monkeypatch.context() as patch:
        patch.setattr("shutil.copyfileobj", run_out_of_space)
        with pytest.raises(OSError, match="No space"):
            copy_out(newer, out)
    assert contents() == before

    copy_out(newer, out)
    assert contents()["manifest.json"].decode() == newer.manifest_text
