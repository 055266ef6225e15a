import errno
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from golf_agents.storage.files import check_writable, replacing, write_atomically
from golf_env.errors import InputError, printable


@pytest.mark.posix
@pytest.mark.parametrize("exists", [True, False])
def test_a_link_stays_and_its_target_is_written(exists):
    Path("elsewhere").mkdir()
    if exists:
        Path("elsewhere/real.csv").write_text("old")
    Path("link.csv").symlink_to("elsewhere/real.csv")
    write_atomically(Path("link.csv"), "new")
    assert (Path("link.csv").is_symlink(), Path("elsewhere/real.csv").read_text()) == (True, "new")


@pytest.mark.posix
def test_a_pipe_stays_and_gets_the_content():
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(Path("pipe"), "new")
        assert (reader.read(), Path("pipe").is_fifo()) == (b"new", True)


def test_the_file_that_stdout_goes_to_keeps_what_is_printed_before_and_after():
    program = """from golf_agents.storage.files import Path, write_atomically
print(1); write_atomically(Path("out"), "2"); print(3)"""
    with Path("out").open("w") as out:
        subprocess.run([sys.executable, "-c", program], stdout=out, check=True)
    assert Path("out").read_text() == "1\n23\n"


@pytest.mark.posix
def test_a_file_keeps_its_permissions_and_may_have_the_longest_name():
    path = Path("n" * 251 + ".csv")
    path.write_text("old")
    path.chmod(0o640)
    write_atomically(path, "new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o640)


@pytest.mark.posix
def test_an_output_that_cannot_be_written_is_refused_before_any_work():
    Path("kept").write_text("old")
    Path("kept").chmod(0o444)
    Path("loop").symlink_to("loop")
    Path("astray").symlink_to("nowhere/file")
    causes = {
        "kept": "read-only",
        "loop": "links",
        "astray": "no folder",
        ".": "a folder",
        "n" * 300: "too long",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"cannot write {name}: .*{cause}"):
            check_writable(Path(name))


def test_a_failed_write_names_its_file_and_leaves_the_old_one():
    Path("out.csv").write_text("old")
    with (
        pytest.raises(OSError, match=r"cannot write out\.csv: No space"),
        replacing(Path("out.csv")) as scratch,
    ):
        scratch.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"out.csv": "old"}


def test_any_name_can_be_made_printable():
    assert printable("a\x1b[31m\n\u202e\udce9") == r"a\x1b[31m\n\u202e\udce9"
    assert printable("café 高尔夫 runs\\a") == "café 高尔夫 runs\\a"
    everything = printable("".join(map(chr, range(0x10000))).translate(dict.fromkeys(b"<&")))
    assert ElementTree.fromstring(f"<a>{everything}</a>".encode()).text == everything
    assert len(everything.splitlines()) == 1
