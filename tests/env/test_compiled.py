"""Most tests here compile functions of their own.

A module that is run again stands for a new process.
"""

import gzip
import os
import re
import runpy
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numba
import pytest

from golf_env.system import compiled

MODULE = """import numpy as np
from golf_env.system.compiled import compiled
LARGE = np.arange(200_000)
@compiled
def double(number): return 2 * number
@compiled
def look_up(index): return LARGE[index]
"""


def doubled(*numbers):
    """Return the results, and how many of them ran code from the cache."""
    double = runpy.run_path("module.py")["double"]
    return [double(number) for number in numbers], sum(double.stats.cache_hits.values())


def folder_of(package):
    return Path(find_spec(package).origin).parent


@pytest.fixture(autouse=True)
def module(private_folders, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "kept")
    Path("module.py").write_text(MODULE)


def test_code_is_kept_for_each_signature_until_a_source_changes(monkeypatch):
    assert doubled(2, 0.25) == ([4, 0.5], 0)
    assert doubled(0.25, 2) == ([0.5, 4], 2)
    Path("module.py").write_text(MODULE.replace("2 *", "3 *"))
    assert doubled(2) == ([6], 0)
    monkeypatch.setattr(compiled, "_DIGEST", "another")
    assert doubled(2) == ([6], 0)


def test_the_digest_follows_the_sources_of_compiled_code_and_no_others(monkeypatch, tmp_path):
    for package in compiled.SOURCES:
        shutil.copytree(
            folder_of(package), package, ignore=shutil.ignore_patterns("data", "__pycache__")
        )
        monkeypatch.delitem(sys.modules, package, raising=False)
    monkeypatch.syspath_prepend(tmp_path)

    def is_followed(name):
        before = compiled.digest_sources(compiled.SOURCES)
        Path(name).write_text("LIMIT = 1")
        return compiled.digest_sources(compiled.SOURCES) != before

    assert compiled.digest_sources(compiled.SOURCES) == compiled._DIGEST
    assert all(map(is_followed, ["golf_env/cards.py", "golf_agents/solvers/hidden/plan.py"]))
    assert not is_followed("golf_agents/players/expert.py")


def test_no_compiled_code_and_none_of_its_imports_lie_outside_the_digest():
    covered = {
        path
        for package, patterns in compiled.SOURCES.items()
        for pattern in patterns
        for path in folder_of(package).glob(pattern)
    }
    allowed = ("golf_agents.solvers", "golf_agents.networks")
    for package in ("golf_env", "golf_agents", "golf_scripts"):
        for path in folder_of(package).rglob("*.py"):
            text = path.read_text(encoding="utf-8")
            if re.search(r"system\.compiled import (?!digest_sources\n)", text):
                assert path in covered
                assert all(
                    word.startswith(allowed)
                    for word in text.split()
                    if word.startswith("golf_agents")
                )


def with_other_code(content):
    """The result is still a pickle, but of code that is damaged.

    It keeps the checksum of the sound code.
    """
    return gzip.compress(gzip.decompress(content).replace(b"number", b"numbed"))[:-8] + content[-8:]


@pytest.mark.parametrize(
    "damage", [lambda content: b"", lambda content: content[:100], with_other_code]
)
def test_a_damaged_cache_is_compiled_again_and_mended(damage):
    doubled(2)
    [entry] = Path("kept").rglob("*.gz")
    entry.write_bytes(damage(entry.read_bytes()))
    assert (doubled(2), doubled(2)) == (([4], 0), ([4], 1))


def test_code_that_holds_an_address_in_its_process_is_not_kept():
    assert runpy.run_path("module.py")["look_up"](7) == 7
    assert not list(Path("kept").rglob("*.gz"))


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="it needs a device that is always full")
def test_code_runs_when_the_disk_is_full(monkeypatch):
    write_bytes = Path.write_bytes
    monkeypatch.setattr(
        Path, "write_bytes", lambda path, content: write_bytes(Path("/dev/full"), content)
    )
    assert doubled(2) == ([4], 0)


@pytest.mark.skipif(
    sys.platform != "linux", reason="XDG_CACHE_HOME names the user's cache only there"
)
@pytest.mark.parametrize("is_writable", [True, False])
def test_the_cache_is_in_the_users_folder_and_never_beside_the_source(
    monkeypatch, tmp_path, is_writable
):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ("mine" if is_writable else "module.py")))
    assert (doubled(2), numba.config.CACHE_DIR) == (([4], 0), "")
    assert set(os.listdir()) - {"module.py"} == ({"mine"} if is_writable else set())


@pytest.mark.parametrize("private", ["_reduce", "_rebuild"])
def test_a_change_to_numbas_private_parts_costs_only_time(monkeypatch, private):
    monkeypatch.delattr(numba.core.compiler.CompileResult, private)
    assert doubled(2) == doubled(2) == ([4], 0)


def test_compiling_is_announced_once_and_only_when_our_code_is_compiled(monkeypatch, capsys):
    monkeypatch.setenv(compiled.QUIET, "")
    doubled(2, 0.25)
    notice = capsys.readouterr().err
    assert (notice.count("\n"), "compiling" in notice, os.environ[compiled.QUIET]) == (1, True, "1")
    monkeypatch.setenv(compiled.QUIET, "")
    doubled(2)
    numba.njit(lambda: 1)()
    assert capsys.readouterr().err == ""


@pytest.mark.posix
def test_processes_that_compile_into_one_empty_cache_each_get_the_right_code():
    program = """import os, numba, numpy as np, module
numba.njit(lambda: 1)()  # This loads numba's compiler once for all the processes.
kinds = [np.int8, np.uint16, np.float32, np.float64]
for child in range(4):
    if os.fork() == 0:
        os._exit(any(module.double(kind(3)) != 6 for kind in np.roll(kinds, child)[:2]))
print([os.wait()[1] for _ in kinds], [module.double(kind(3)) for kind in kinds])
print(sum(module.double.stats.cache_hits.values()))"""
    environment = os.environ | {"NUMBA_CACHE_DIR": "shared"}
    done = subprocess.run(
        [sys.executable, "-c", program], env=environment, text=True, capture_output=True
    )
    results, hits = done.stdout.splitlines()
    assert (results, int(hits) > 0) == ("[0, 0, 0, 0] [6, 6, 6.0, 6.0]", True), done.stderr
    assert Path("shared").is_dir()
