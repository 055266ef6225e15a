import errno
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from golf_agents.storage.config import Duration, PPOConfig
from golf_agents.storage.files import check_writable, export, write_atomically
from golf_agents.storage.run_folder import Run
from golf_agents.storage.scratch import new_scratch_file
from golf_env.errors import InputError, printable


@pytest.mark.posix
@pytest.mark.parametrize("write", [export, write_atomically])
@pytest.mark.parametrize("exists", [True, False])
def test_a_link_stays_and_its_target_is_written(exists, write):
    Path("elsewhere").mkdir()
    if exists:
        Path("elsewhere/real.csv").write_text("old")
    Path("link.csv").symlink_to("elsewhere/real.csv")
    check_writable(Path("link.csv"))
    write(Path("link.csv"), "new")
    assert (Path("link.csv").is_symlink(), Path("elsewhere/real.csv").read_text()) == (True, "new")


@pytest.mark.posix
def test_a_pipe_stays_and_gets_the_content():
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        check_writable(Path("pipe"))
        export(Path("pipe"), "new")
        assert (reader.read(), Path("pipe").is_fifo()) == (b"new", True)


@pytest.mark.posix
def test_an_output_that_cannot_be_written_is_refused_before_any_work():
    Path("astray").symlink_to("nowhere/file")
    causes = {
        "astray": "no folder",
        ".": "a directory",
        "n" * 300: "too long",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"cannot write {name}: .*{cause}"):
            check_writable(Path(name))


def test_a_failed_write_names_its_file_and_leaves_the_old_one(monkeypatch):
    def fsync(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    Path("out.json").write_text("old")
    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OSError, match=r"cannot write out\.json: No space"):
        write_atomically(Path("out.json"), "new")
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"out.json": "old"}


def test_any_name_can_be_made_printable():
    assert printable("a\x1b[31m\n\u202e\udce9") == r"a\x1b[31m\n\u202e\udce9"
    assert printable("café 高尔夫 runs\\a") == "café 高尔夫 runs\\a"
    everything = printable("".join(map(chr, range(0x10000))).translate(dict.fromkeys(b"<&")))
    assert ElementTree.fromstring(f"<a>{everything}</a>".encode()).text == everything
    assert len(everything.splitlines()) == 1


def killed_while_writing(path):
    program = f"""import os, pathlib
from golf_agents.storage.files import write_atomically
os.fsync = lambda descriptor: os._exit(9)
write_atomically(pathlib.Path({path!r}), "half")"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 9


def test_a_write_removes_the_scratch_files_of_dead_writers_and_nothing_else():
    killed_while_writing("run/config.json")
    (dead,) = Path("run").iterdir()
    Run(Path("run"), PPOConfig(), Duration(steps=1), []).check_unused()

    of_another_host = Path(re.sub(r"-\w{8}-", "-00000000-", str(dead)))
    kept = [of_another_host, new_scratch_file(Path("run")), Path("run/.golf-notes")]
    old = Path("run", f".golf-{'0' * 32}")
    for path in [*kept, old]:
        path.touch()
    for path in (old, kept[-1]):
        os.utime(path, (0, 0))
    write_atomically(Path("run/other.json"), "whole")
    assert set(Path("run").iterdir()) == {*kept, Path("run/other.json")}
