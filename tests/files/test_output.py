import errno
import os
import sys
from pathlib import Path

import pytest

from conjucheck.files.output import check_destinations, write_text
from conjugate.errors import InputError


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data.csv").write_text("1\n")
    return Path("data.csv")


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        (["./data.csv"], "is an input file"),
        (["soft"], "is an input file"),
        (["hard"], "is an input file"),
        (["out", "./out"], "two outputs"),
        (["-", "-"], "standard output"),
        (["."], "is a folder"),
        (["missing/out"], "does not exist"),
    ],
)
def test_refused_destinations(data, outputs, message):
    Path("soft").symlink_to(data)
    Path("hard").hardlink_to(data)
    with pytest.raises(InputError, match=message):
        check_destinations(outputs, [str(data)])


def test_an_input_redirected_by_the_shell_is_protected(data, monkeypatch):
    with data.open() as file, pytest.raises(InputError, match="is an input file"):
        monkeypatch.setattr(sys, "stdin", file)
        check_destinations([str(data)], ["-"])


def test_a_new_file_is_utf8_with_normal_permissions(data):
    check_destinations(["out", "-"], [str(data), "-"])
    write_text("out", "θ\n")
    assert Path("out").read_bytes() == b"\xce\xb8\n"
    assert Path("out").stat().st_mode == data.stat().st_mode


def test_replacing_keeps_links_and_permissions(data):
    data.chmod(0o640)
    Path("link").symlink_to(data)
    write_text("link", "new")
    assert (data.read_text(), data.stat().st_mode & 0o777) == ("new", 0o640)


def test_a_failed_write_changes_nothing(data, monkeypatch):
    def full_disk(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        write_text(str(data), "new")
    assert (list(Path().iterdir()), data.read_text()) == ([data], "1\n")


def test_standard_output(capsysbinary):
    write_text("-", "θ")
    assert capsysbinary.readouterr().out == b"\xce\xb8"
