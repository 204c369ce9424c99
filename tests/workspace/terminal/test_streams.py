import io
import os
import sys
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from tests import factories
from workspace.terminal.streams import accept_any_text, flush_or_abandon


@pytest.mark.parametrize("buffering", [1, 2**16])
def test_a_failed_check_still_fails_when_nobody_reads_its_output(command, monkeypatch, buffering):
    project = factories.make_project()
    ends = [os.pipe(), os.pipe()]
    for reading, _ in ends:
        os.close(reading)
    with (
        os.fdopen(ends[0][1], "w", buffering) as out,
        os.fdopen(ends[1][1], "w", buffering) as err,
        monkeypatch.context() as patch,
    ):
        patch.setattr(sys, "stdout", out)
        patch.setattr(sys, "stderr", err)
        with pytest.raises(CommandError, match="No ceiling is set") as raised:
            call_command("report", project.slug, "refusals", "--freeze", "--check")
    assert raised.value.returncode == 1


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_output_that_a_full_disk_refused_is_not_tried_again_at_exit():
    with Path("/dev/full").open("w") as stream:
        stream.write("lost")
        flush_or_abandon(stream)
        assert os.path.samestat(os.fstat(stream.fileno()), Path(os.devnull).stat())


def test_a_pipe_gets_utf8_whatever_the_locale(monkeypatch):
    pipe = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.setattr(sys, "stdout", pipe)
    accept_any_text()
    print("é你", end="", flush=True)
    assert pipe.buffer.getvalue() == "é你".encode()


def test_an_argument_in_another_encoding_is_bad_input(command):
    with pytest.raises(CommandError, match="is not UTF-8") as raised:
        command("items", b"caf\xe9".decode(errors="surrogateescape"))
    assert raised.value.returncode == 2


@pytest.mark.parametrize("name", ["stdout", "stderr"])
def test_a_stream_that_the_caller_closed_takes_text_and_drops_it(monkeypatch, name):
    monkeypatch.setattr(sys, name, None)
    accept_any_text()
    with getattr(sys, name) as stream:
        assert os.path.samestat(os.fstat(stream.fileno()), Path(os.devnull).stat())
