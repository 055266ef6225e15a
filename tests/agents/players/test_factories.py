"""A factory plays in a process of its own, and `load` is a plain import."""

import copy
import importlib
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import golf_agents

PLAYS, DRAWS = "mask.argmax(axis=1)       ", "7 - mask[:,::-1].argmax(1)"
AGENT = """import os, sys
sys.path.append(os.path.join(os.path.dirname(__file__), "src"))
import model
log = open("pids", "a")
class Agent:
    def act(self, obs, mask):
        from parts import deep
        assert deep.model is model
        print(os.getpid(), file=log)
        return model.choose(mask)
"""
GAMES = {"size": "tiny", "deals": range(1, 31)}
MASK = np.array([[0, 1, 0, 0, 0, 0, 0, 1]], bool)


def write(folder, choice, name="agent"):
    for part in ("parts", "src"):
        Path(folder, part).mkdir(parents=True, exist_ok=True)
    Path(folder, "parts/deep.py").write_text("import model")
    Path(folder, "src/model.py").write_text(f"def choose(mask): return {choice}")
    Path(folder, f"{name}.py").write_text(AGENT)


@pytest.mark.parametrize("jobs", [1, 2])
def test_each_factory_plays_its_own_code_and_the_programs_modules_are_left_alone(jobs):
    write("old", DRAWS), write("new", PLAYS)
    loaded = golf_agents.load("old/agent.py:Agent")
    path, model = sys.path.copy(), sys.modules["model"]
    new, old = golf_agents.benchmark(
        ["new/agent.py:Agent", "old/agent.py:Agent"], jobs=jobs, **GAMES
    )
    assert new.strokes_vs_baseline == 0 < old.strokes_vs_baseline
    assert (sys.path, sys.modules["model"], "parts" in sys.modules) == (path, model, False)
    players = set(
        Path("pids").read_text().split()
    )  # a process that was killed would not have flushed them
    assert (len(players), str(os.getpid()) in players, loaded.act({}, MASK)) == (2, False, [7])


def test_a_module_plays_as_it_is_saved_though_the_program_has_imported_it(monkeypatch):
    write("mine", DRAWS)
    monkeypatch.syspath_prepend(Path("mine").resolve())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    program = importlib.import_module("agent")
    assert (
        type(golf_agents.load("agent:Agent"))
        is type(golf_agents.load("mine/agent.py:Agent"))
        is program.Agent
    )
    (before,), was = golf_agents.benchmark("agent:Agent", **GAMES), Path("mine/src/model.py").stat()
    write("mine", PLAYS)
    os.utime(
        "mine/src/model.py", ns=(was.st_atime_ns, was.st_mtime_ns)
    )  # as an edit within the second does
    (after,) = golf_agents.benchmark("agent:Agent", **GAMES)
    assert (after.strokes_vs_baseline, after.checksum != before.checksum) == (0, True)
    assert program.Agent().act({}, MASK) == [7]


def test_a_loaded_agent_can_be_copied_and_pickled():
    write("mine", PLAYS)
    agent = golf_agents.load("mine/agent.py:Agent")
    assert [
        each.act({}, MASK) for each in (copy.deepcopy(agent), pickle.loads(pickle.dumps(agent)))
    ] == [[1]] * 2


@pytest.mark.parametrize(
    ("second", "clash"),
    [("agent", "agent"), ("other", "model"), ("other", "parts.deep"), ("other", "brain")],
)
def test_load_refuses_to_mix_the_modules_of_two_folders(second, clash):
    write("a", PLAYS), write("b", DRAWS, second)
    first = golf_agents.load("a/agent.py:Agent")
    if clash == "parts.deep":
        first.act({}, MASK)
    if clash == "brain":  # which neither has imported yet
        Path("a/brain.py").touch(), Path("b/brain.py").touch()
    for _ in range(2):
        with pytest.raises(
            ValueError, match=rf"its module {clash} would be mixed up with .*a.*own process"
        ):
            golf_agents.load(f"b/{second}.py:Agent")
    assert (first.act({}, MASK), second in sys.modules) == ([1], second == "agent")


def test_a_file_that_failed_to_load_can_be_mended():
    Path("mine.py").write_text("1 / 0")
    with pytest.raises(ValueError, match=r"cannot load mine\.py:A: ZeroDivisionError"):
        golf_agents.load("mine.py:A")
    Path("mine.py").write_text("class A:\n def act(self, obs, mask): return 3")
    assert golf_agents.load("mine.py:A").act({}, MASK) == 3
    with pytest.raises(ValueError, match="there is no file"):
        golf_agents.load("other.py:A")


def test_loading_leaves_a_numba_cache_that_a_plain_import_can_use():
    Path("mine.py").write_text(
        "import numba\n@numba.njit(cache=True)\ndef first(mask): return mask\n"
        "class A:\n def act(self, obs, mask): return first(1)"
    )
    golf_agents.load("mine.py:A").act({}, MASK)
    program = "import mine; mine.first(1); print(len(mine.first.stats.cache_hits))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1\n"


def test_a_file_named_as_a_library_leaves_the_library_alone():
    Path("json.py").write_text(
        "import json\nclass A:\n def act(self, obs, mask): return mask.argmax(json.loads('1'))"
    )
    assert golf_agents.load("json.py:A").act({}, MASK) == [1]
    assert sys.modules["json"].loads("2") == 2


@pytest.mark.parametrize("options", ["", "frozen=True", "slots=True", "frozen=True, slots=True"])
def test_a_dataclass_carries_its_origin(options):
    Path("mine.py").write_text(
        f"from dataclasses import dataclass\n@dataclass({options})\nclass A:\n rules: str\n"
        " def act(self, obs, mask): return mask.argmax(1)"
    )
    agent = golf_agents.load("mine.py:A")
    with pytest.warns(
        UserWarning, match="was made for standard rules, and is playing under wrap rules"
    ):
        golf_agents.benchmark(agent, rules="wrap", deals=[1])
    assert golf_agents.benchmark(agent, deals=[1])[0].warnings == ()


def test_a_factory_is_made_again_for_each_task_with_the_seeds_of_earlier_releases():
    """The second is the seed that 0.4.0 gave to the games from 2,000.

    Saving the file changes no game.
    """
    Path("seeded.py").write_text(
        "import golf_agents\n"
        "def make(seed):\n"
        "    print(seed, file=open('seeds.txt', 'a'), flush=True)\n"
        "    open('seeded.py', 'w').write('raise SystemExit')\n"
        "    return golf_agents.load('greedy')\n"
    )
    golf_agents.benchmark("seeded.py:make", deals=range(1, 2002), seed=5)
    assert Path("seeds.txt").read_text().split() == ["5", "209187028"]
