"""Keeps every test off the screen and out of the user's folders.

It also makes property tests repeatable.
"""

import gc
import json
import os
import sys
from typing import NamedTuple

import pytest
from hypothesis import Phase, settings

os.environ["SDL_VIDEODRIVER"] = os.environ["SDL_AUDIODRIVER"] = "dummy"
os.environ["OMP_NUM_THREADS"] = "1"  # the test processes already share the cores
os.environ["GOLF_QUIET_COMPILE"] = "1"  # tests count the lines on stderr
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=30,
    database=None,
    phases=set(Phase) - {Phase.explain},  # which takes many minutes over a failing solver
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("GOLF_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("GOLF_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    before = set(sys.modules)
    yield
    for name in sys.modules.keys() - before:  # those that a test wrote and imported
        if str(tmp_path.name) in repr(getattr(sys.modules[name], "__dict__", {}).get("__spec__")):
            del sys.modules[name]
    if factories := sys.modules.get("golf_agents.players.loading.factories"):
        factories._loaded_folders.clear()


def pytest_collection_finish():
    """Keep the garbage collector away from what has been imported.

    Otherwise a third of the solvers' tests goes on searching torch's and SciPy's objects for
    garbage.
    """
    gc.freeze()
    gc.set_threshold(100_000)


def pytest_runtest_setup(item):
    if item.get_closest_marker("posix") and os.name != "posix":
        pytest.skip("it needs a POSIX system")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.status == 0, self.err
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def complaint(self):
        """The message of a user's mistake, which must be one line and exit status 2."""
        assert (self.status, self.err.count("\n")) == (2, 1), self.err
        return self.err


@pytest.fixture
def golf(capsys):
    """Run the `golf` command in this process."""
    from golf_scripts.cli import main

    def run(line, *more):
        capsys.readouterr()
        return Outcome(main([*line.split(), *map(str, more)]), *capsys.readouterr())

    return run
