"""The ways of Windows that the command allows for, imitated so that any system tests them."""

import errno
import os
import stat
import sys
from types import SimpleNamespace

import pyarrow as pa
import pytest

from isel_rs import cli
from isel_rs.cli import console, output
from isel_rs.io.writing import as_text


@pytest.mark.parametrize(
    ("platform", "word", "quoted"),
    [
        ("linux", "my data.csv", "'my data.csv'"),
        ("win32", "my data.csv", '"my data.csv"'),
        ("win32", r"C:\data\in.csv", r"C:\data\in.csv"),
        ("win32", "a&b.csv", '"a&b.csv"'),
        ("win32", "my rows\\", r'"my rows\\"'),
        ("win32", 'sampling_strategy=["b"]', r'"sampling_strategy=[\"b\"]"'),
        ("win32", "", '""'),
    ],
)
def test_a_command_is_quoted_for_the_shell(monkeypatch, platform, word, quoted):
    monkeypatch.setattr(console, "sys", SimpleNamespace(platform=platform))
    assert console.command_line(["isel", word]) == f"isel {quoted}"


@pytest.mark.parametrize(("platform", "status"), [("win32", 141), ("linux", 1)])
def test_a_closed_pipe_is_an_invalid_argument(monkeypatch, platform, status):
    def refuse():
        raise OSError(errno.EINVAL, "Invalid argument")

    closed = SimpleNamespace(flush=refuse)
    system = SimpleNamespace(platform=platform, stdout=closed, __stdout__=sys.__stdout__)
    monkeypatch.setattr(cli, "sys", system)
    assert cli.main(["methods"]) == status


def test_files_without_numbers_are_told_apart_by_name(tmp_path, monkeypatch):
    def unnumbered(path):
        return os.stat_result((stat.S_IFREG, *[0] * 9))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(output, "os", SimpleNamespace(**vars(os) | {"stat": unnumbered}))
    output.check_destinations("in.csv", {"--output": "out.csv"})
    with pytest.raises(ValueError, match="same file as the input"):
        output.check_destinations("in.csv", {"--output": "./in.csv"})


def test_times_in_a_zone_that_arrow_lacks_are_written_in_utc():
    times = pa.chunked_array([[90_000, None]], pa.timestamp("s", "Nowhere/Known"))
    assert as_text(times, "at")[0].to_pylist() == ["1970-01-02 01:00:00Z", None]
