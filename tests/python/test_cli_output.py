"""Nothing is lost to a link, a full disk, a signal or a closed pipe."""

import os
import signal
import struct
import subprocess
import sys
from contextlib import contextmanager

import pytest

from isel_rs.cli.output import FolderWriter, check_destinations, write_all

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs links, signals and limits")

SELECT = ["select", "data.csv", "--method", "enn"]
DATA = "x,class\n" + "".join(f"{i}.5,{'ab'[i // 500]}\n" for i in range(1000))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.csv").write_bytes(DATA.encode())
    (tmp_path / "old.csv").write_text("old")
    return tmp_path


def assert_untouched(folder):
    assert {path.name: path.read_text() for path in folder.iterdir()} == {
        "data.csv": DATA,
        "old.csv": "old",
    }


def write_new(stream):
    stream.write(b"new")


@contextmanager
def handler(number, action):
    before = signal.signal(number, action)
    try:
        yield
    finally:
        signal.signal(number, before)


def command(*arguments, **settings):
    return subprocess.run(
        [sys.executable, *arguments], stderr=subprocess.PIPE, text=True, check=False, **settings
    )


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_link_to_the_input_is_refused(link):
    link("data.csv", "link.csv")
    for source, output in (("data.csv", "link.csv"), ("link.csv", "data.csv")):
        with pytest.raises(ValueError, match="same file as the input"):
            check_destinations(source, {"--output": output})


@pytest.mark.parametrize(
    ("stream", "source", "output"), [("stdout", "data.csv", "-"), ("stdin", "-", "data.csv")]
)
def test_a_redirection_to_or_from_the_input_is_seen(monkeypatch, stream, source, output):
    with open("data.csv", "a+") as file, monkeypatch.context() as patch:
        patch.setattr(sys, stream, file)
        with pytest.raises(ValueError, match="same file as the input"):
            check_destinations(source, {"--output": output})


def test_a_replaced_file_keeps_its_link_and_its_permissions(folder):
    os.chmod("old.csv", 0o600)
    os.symlink("old.csv", "link.csv")
    write_all({"link.csv": lambda stream: stream.write(b"new")})
    assert (folder / "link.csv").is_symlink()
    assert (folder / "old.csv").read_text() == "new"
    assert os.stat("old.csv").st_mode & 0o777 == 0o600


def test_a_named_pipe_is_written_to_and_not_replaced():
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_all({"pipe": lambda stream: stream.write(b"rows")})
        assert reader.read() == b"rows"


@pytest.mark.parametrize(
    ("name", "raised"),
    [("SIGINT", KeyboardInterrupt), ("SIGTERM", SystemExit), ("SIGHUP", SystemExit)],
)
def test_a_signal_during_the_last_file_changes_nothing(folder, name, raised):
    number = getattr(signal, name)

    def interrupted(stream):
        stream.write(b"half")
        signal.raise_signal(number)

    parts = FolderWriter(lambda staged: (staged / "0.parquet").write_text("rows"))
    with handler(number, signal.default_int_handler), pytest.raises(raised):
        write_all({"old.csv": write_new, "parts": parts, "why.csv": interrupted})
    assert_untouched(folder)


def test_a_hangup_stays_ignored_under_nohup(folder):
    with handler(signal.SIGHUP, signal.SIG_IGN):
        write_all({"old.csv": lambda s: (signal.raise_signal(signal.SIGHUP), write_new(s))})
    assert (folder / "old.csv").read_text() == "new"


def test_a_signal_between_two_renames_waits_for_both(folder, monkeypatch):
    replace = os.replace
    monkeypatch.setattr(
        os, "replace", lambda *paths: (replace(*paths), signal.raise_signal(signal.SIGTERM))
    )
    with pytest.raises(SystemExit):
        write_all({"old.csv": write_new, "why.csv": write_new})
    assert [(folder / name).read_text() for name in ("old.csv", "why.csv")] == ["new", "new"]


def test_rows_are_private_until_they_are_whole(folder):
    modes = []

    def look(_):
        modes.extend(path.stat().st_mode & 0o077 for path in folder.glob(".isel-*"))

    before = os.umask(0o027)
    try:
        for path, writer in (("old.csv", look), ("new.csv", look), ("parts", FolderWriter(look))):
            write_all({path: writer})
    finally:
        os.umask(before)
    assert modes == [0, 0, 0]
    assert [os.stat(path).st_mode & 0o777 for path in ("new.csv", "parts")] == [0o640, 0o750]


def allow_user(path, kind):
    """Set a POSIX access control list, in the kernel's format, that lets one more user read."""
    entries = [(1, 6, -1), (2, 4, 4321), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    value = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(path, f"system.posix_acl_{kind}", value)
    except (AttributeError, OSError):
        pytest.skip("this file system has no POSIX access control lists")


def access(path):
    status = os.stat(path)
    lists = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return status.st_uid, status.st_gid, status.st_mode, lists


@pytest.mark.parametrize(("path", "kind"), [("old.csv", "access"), (".", "default")])
def test_an_access_list_is_neither_lost_nor_gained(folder, path, kind):
    allow_user(path, kind)
    if os.geteuid() == 0:
        os.chown("old.csv", 1234, 5678)
    before = access("old.csv")
    (folder / "usual.csv").touch()
    write_all({"old.csv": write_new, "new.csv": write_new})
    assert (access("old.csv"), access("new.csv")) == (before, access("usual.csv"))


@pytest.mark.parametrize("content", [b"x", b"longer than before"])
def test_a_file_whose_access_cannot_be_copied_is_rewritten_in_place(folder, monkeypatch, content):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "chmod", refuse)
    inode = os.stat("old.csv").st_ino
    write_all(dict.fromkeys(["old.csv", "new.csv"], lambda stream: stream.write(content)))
    assert os.stat("old.csv").st_ino == inode
    written = {path.name: path.read_bytes() for path in folder.iterdir()}
    assert written == {"old.csv": content, "new.csv": content, "data.csv": DATA.encode()}


def test_a_kill_in_mid_write_leaves_the_old_file(folder):
    script = (
        "import os; from isel_rs.cli.output import write_all\n"
        "write_all({'old.csv': lambda s: (s.write(b'half'), s.flush(), os.kill(os.getpid(), 9))})"
    )
    assert command("-c", script).returncode == -signal.SIGKILL
    assert (folder / "old.csv").read_text() == "old"


def test_a_full_disk_leaves_the_old_file(folder):
    script = (
        "import resource, sys; from isel_rs.cli import main\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)); sys.exit(main())"
    )
    result = command("-B", "-c", script, *SELECT, "-o", "old.csv")
    assert result.returncode == 1
    assert result.stderr.endswith("isel: error: old.csv: File too large\n")
    assert_untouched(folder)


def test_a_closed_pipe_ends_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    result = command("-m", "isel_rs", *SELECT, stdout=writing)
    os.close(writing)
    assert result.returncode == 141
    assert "Error" not in result.stderr


def test_ctrl_c_ends_without_a_traceback(folder):
    with subprocess.Popen(
        [
            sys.executable,
            "-m",
            "isel_rs",
            "select",
            "data.csv",
            "-o",
            "old.csv",
            "-m",
            "gga",
            "--set",
            "n_evaluations=1000000000",
        ],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert any(line.startswith("Selecting") for line in process.stderr)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
        finally:
            process.kill()
        assert process.stderr.read() == "isel: interrupted\n"
    assert_untouched(folder)
