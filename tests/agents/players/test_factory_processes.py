"""A factory may start processes of its own, and none of them outlasts the work."""

import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import golf_agents
from golf_agents.jobs import workers
from golf_agents.jobs.process_trees import ending_trees

GAMES = {"size": "tiny", "deals": range(1, 11)}
PLAYS = "    def act(self, obs, mask):\n        return mask.argmax(axis=-1)\n"
HELPED = f"""
import multiprocessing, subprocess, sys, time
class Agent:
    def __init__(self):
        self.waited_for = multiprocessing.Process(target=time.sleep, args=(100,))
        if KIND == "waited for":
            self.waited_for.start()
        self.left = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"])
        with open("pids", "w") as file:
            print(self.waited_for.pid or "", self.left.pid, file=file)
{PLAYS}"""


def helpers_still_running():
    def runs(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    pids, deadline = list(map(int, Path("pids").read_text().split())), time.monotonic() + 10
    while any(map(runs, pids)) and time.monotonic() < deadline:
        time.sleep(0.05)
    return list(filter(runs, pids))


def test_a_factory_can_start_processes_and_its_pool_ends_as_in_any_program(monkeypatch):
    monkeypatch.setattr(workers, "_SECONDS_TO_END", 60)
    Path("pooled.py").write_text(f"""
import atexit, multiprocessing, pathlib
from concurrent.futures import ProcessPoolExecutor
class Agent:
    def __init__(self):
        spawn = multiprocessing.get_context("spawn")
        self.pools = [ProcessPoolExecutor(1), ProcessPoolExecutor(1, spawn)]
        assert [pool.submit(abs, -1).result() for pool in self.pools] == [1, 1]
        atexit.register(pathlib.Path("ended").touch)
{PLAYS}""")
    (result,) = golf_agents.benchmark("pooled.py:Agent", **GAMES)
    assert (result.strokes_vs_baseline, Path("ended").exists()) == (0, True)


@pytest.mark.parametrize("kind", ["waited for", "left behind"])
def test_a_helper_that_never_ends_is_ended(monkeypatch, kind):
    monkeypatch.setattr(workers, "_SECONDS_TO_END", 0.3 if kind == "waited for" else 60)
    Path("helped.py").write_text(f"KIND = {kind!r}{HELPED}")
    assert golf_agents.benchmark("helped.py:Agent", **GAMES)[0].games == 10
    assert helpers_still_running() == []


@pytest.mark.parametrize("end", ["sys.exit()", "os._exit(0)"])
def test_a_program_that_ends_before_the_games_takes_the_helpers_with_it(end):
    Path("helped.py").write_text(f"KIND = 'waited for'{HELPED}")
    program = f"""import os, sys
from golf_agents.jobs import workers
from golf_agents.players.loading.names import Variant, resolve
workers._SECONDS_TO_END = 0.3
recipe = resolve("helped.py:Agent", Variant())
{end}"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=60)
    assert helpers_still_running() == []


@pytest.mark.posix
def test_the_end_of_a_fork_leaves_the_workers_alone(monkeypatch):
    monkeypatch.setattr(workers, "_SECONDS_TO_END", 0)
    pool = workers.LocalWorkers(1)
    before = pool.submit(os.getpid, 0).result()
    if not (fork := os.fork()):
        pool.let_end()
        os._exit(0)
    os.waitpid(fork, 0)
    assert pool.submit(os.getpid, 0).result() == before
    pool.close()


def test_the_slowest_worker_gets_its_time_to_end():
    programs = ["", "import time; time.sleep(0.5)"]
    started = [subprocess.Popen([sys.executable, "-c", program]) for program in programs]
    with ending_trees([each.pid for each in started], 60):
        pass
    assert [each.wait() for each in started] == [0, 0]
