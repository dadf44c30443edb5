"""Nothing is lost to a link, a full disk, a signal or a closed pipe."""

import os
import signal
import subprocess
import sys

import pytest

from isel_rs.cli.output import check_destinations, write_all

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs links, signals and limits")

SELECT = ["select", "data.csv", "--method", "enn"]
DATA = "x,class\n" + "".join(f"{i}.5,{'ab'[i // 500]}\n" for i in range(1000))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.csv").write_text(DATA)
    (tmp_path / "old.csv").write_text("old")
    return tmp_path


def assert_untouched(folder):
    assert {path.name: path.read_text() for path in folder.iterdir()} == {
        "data.csv": DATA,
        "old.csv": "old",
    }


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
    ("number", "raised"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, SystemExit)]
)
def test_a_signal_during_the_second_file_changes_neither(folder, number, raised):
    def interrupted(stream):
        stream.write(b"half")
        signal.raise_signal(number)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(raised):
            write_all({"old.csv": lambda stream: stream.write(b"new"), "why.csv": interrupted})
    finally:
        signal.signal(signal.SIGINT, before)
    assert_untouched(folder)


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
