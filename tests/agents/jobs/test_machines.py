"""Windows, clusters and containers, with a stand-in for the system call that differs there."""

import contextlib
import errno
import multiprocessing
import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

import golf_agents
import golf_env
from golf_agents.solvers.hidden import run
from golf_agents.storage import files
from golf_agents.storage.config import Duration, PPOConfig
from golf_agents.storage.run_folder import Run
from golf_scripts.cli import _parse

BENCHMARK = "benchmark chain --size tiny --deals 1-20 --json"


def python(program, *arguments, **keywords):
    return subprocess.run(
        [sys.executable, "-c", program, *arguments],
        capture_output=True,
        text=True,
        timeout=300,
        **keywords,
    )


def hold_open(monkeypatch, name, refusals=10**6):
    replace, left = os.replace, iter(range(refusals))

    def refusing(scratch, target):
        if target.name == name and next(left, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(scratch, target)

    monkeypatch.setattr(os, "replace", refusing)
    monkeypatch.setattr(files, "time", SimpleNamespace(sleep=lambda seconds: None))


def test_a_pattern_that_names_no_file_is_expanded(golf):
    for name, deal in (("a-1", "1"), ("a-2", "2"), ("[a]-1", "7")):
        Path(f"{name}.txt").write_text(deal)
    assert [row["deal"] for row in golf("solve a-*.txt [a]-1.txt --json").rows] == [1, 2, 7]
    assert golf("benchmark greedy --deals a-?.txt --json").rows[0]["deals"] == 2
    assert "b-*" in golf("solve b-*").complaint


def test_a_groups_members_are_expanded_and_its_name_is_not():
    for folder in ("runs/a-2", "runs/a-1"):
        Path(folder).mkdir(parents=True)
    ((name, *members),) = _parse(["benchmark", "--group", "r*", "runs/a-*"])[1].group
    assert (name, list(map(Path, members))) == ("r*", [Path("runs/a-1"), Path("runs/a-2")])


def test_a_file_that_is_held_for_a_moment_is_written(monkeypatch):
    hold_open(monkeypatch, "out", refusals=3)
    files.write_atomically(Path("out"), "new")
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"out": "new"}


def test_workers_die_with_a_parent_that_getppid_still_names():
    Path("stuck.py").write_text("import os\nos.getppid = lambda parent=os.getppid(): parent\n")
    program = """import os, sys
from golf_agents.jobs.workers import LocalWorkers
def number():
    import stuck
    return os.getpid()
workers = LocalWorkers(2)
print(workers.submit(number, 0).result(), flush=True)
sys.stdin.read()"""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    with contextlib.suppress(psutil.NoSuchProcess):
        for _ in range(600):
            if worker.status() == psutil.STATUS_ZOMBIE:
                return
            time.sleep(0.1)
        worker.kill()
        pytest.fail("the worker outlived its parent")


def test_threads_reserve_little_more_than_one_and_begin_again_if_that_is_short(monkeypatch):
    sizes, make_pool = [], run.make_pool
    monkeypatch.setattr(
        run, "make_pool", lambda *given: sizes.append(len(given[0])) or make_pool(*given)
    )
    alone = golf_agents.solve_hidden(1)
    assert golf_agents.solve_hidden(1, jobs=6) == alone
    assert sizes[1] < 2 * sizes[0]
    pages = run.max_pages

    def too_few(blocks, threads, more_for_a_thread=1):
        return pages(blocks if more_for_a_thread == 1 else 0, threads)

    monkeypatch.setattr(run, "max_pages", too_few)
    sizes.clear()
    (board,) = golf_env.late_starts(1, cards=35, stock=12, seed=1)
    shared = golf_agents.solve_hidden(board, objective="strokes", jobs=3)
    assert len(sizes) == 2
    assert shared == golf_agents.solve_hidden(board, objective="strokes")


@pytest.mark.posix
@pytest.mark.parametrize("number", [errno.ENOLCK, errno.ENOSYS, 524])
def test_work_goes_on_where_there_is_no_lock_service(golf, monkeypatch, number):
    def flock(*_):
        raise OSError(number, "No locks available")

    assert golf(BENCHMARK).status == 0  # which leaves a lock's file in the cache
    Path("run").mkdir()
    Path("run/.lock").touch()
    monkeypatch.setattr("fcntl.flock", flock)
    assert golf(BENCHMARK).rows[0]["games"] == 20
    assert golf("solve 1-3 --json --results kept.jsonl").status == 0
    assert len(Path("kept.jsonl").read_text().splitlines()) == 4
    with Run(Path("run"), PPOConfig(), Duration(steps=1), []).locked():
        assert Path("run").is_dir()


@pytest.mark.posix
def test_anyone_who_shares_a_folder_can_use_its_lock(golf):
    before = os.umask(0o077)
    try:
        assert golf("solve 1-2 --size tiny --results first.jsonl").status == 0
    finally:
        os.umask(before)
    (lock,) = Path().glob(".*.lock")
    assert lock.stat().st_mode & 0o666 == 0o666


def test_a_lock_that_cannot_be_opened_stops_no_work(golf):
    Path(".golf-results.lock").mkdir()
    assert golf("solve 1-2 --size tiny --results second.jsonl").status == 0
    assert len(Path("second.jsonl").read_text().splitlines()) == 3


def test_the_start_methods_of_joblibs_loky_stay_its_own():
    done = python("""import multiprocessing
theirs = multiprocessing.context._concrete_contexts["loky"] = multiprocessing.get_context("spawn")
import golf_agents
(result,) = golf_agents.benchmark("greedy", deals=[1], jobs=2)
print(result.games, multiprocessing.get_context("loky") is theirs)""")
    assert (done.stdout, done.stderr) == ("1 True\n", "")


def test_a_cache_that_fills_up_costs_only_the_resuming(golf, monkeypatch):
    def fsync(descriptor):
        raise OSError(errno.EDQUOT, "Disk quota exceeded")

    monkeypatch.setattr(os, "fsync", fsync)
    done = golf(BENCHMARK, "--vs-optimal")
    assert done.rows[0]["percent_of_optimal"] > 0
    assert "cannot resume" in done.err
    assert "quota" in golf(BENCHMARK, "--results", "mine.jsonl").complaint


@pytest.mark.posix
def test_an_account_with_no_home_can_work_and_leaves_no_folder():
    Path("homeless.py").write_text("""import pwd
def nobody(uid): raise KeyError(uid)
pwd.getpwuid = nobody
from golf_env.system.compiled import compiled
from golf_agents.storage.results_file import CachedResults
@compiled
def one(): return 1
print(one(), CachedResults("a", {}).is_usable)""")
    unset = ("HOME", "XDG_CACHE_HOME", "GOLF_CACHE_DIR", "NUMBA_CACHE_DIR")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    done = python("import homeless", env=environment | {"PYTHONDONTWRITEBYTECODE": "1"})
    assert (done.stdout, "set HOME, or GOLF_CACHE_DIR" in done.stderr) == ("1 False\n", True)
    assert os.listdir() == ["homeless.py"]


def in_a_sweep():
    return golf_agents.benchmark("a.py:A", size="tiny", deals=range(1, 21))[0].strokes_vs_baseline


def test_a_factory_plays_from_a_worker_of_a_pool():
    Path("a.py").write_text("class A:\n def act(self, obs, mask): return mask.argmax(1)")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(in_a_sweep) == 0


@pytest.mark.posix
def test_a_reader_that_has_had_enough_ends_the_command_in_silence():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "golf_scripts", "solve", "1", "--size", "tiny"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")
