import os
import time
from functools import partial
from pathlib import Path

import pytest

from golf_agents.evaluation.games import Games
from golf_agents.evaluation.play import _item
from golf_agents.evaluation.played import Setup
from golf_agents.jobs.schedule import Item, do_job, open_workers
from golf_agents.players.loading.names import resolve
from golf_env.cards import FULL
from golf_env.settings import Settings
from golf_env.system.memory import free_memory
from golf_env.variant import Variant


def die_once(marker):
    if not marker.exists():
        marker.touch()
        os._exit(1)
    return "survived"


def span():
    began = time.time()
    time.sleep(0.1)
    return began, time.time()


def without_times(rows):
    return [row | {"seconds_per_game": 0} for row in rows]


@pytest.mark.parametrize(
    "line", ["solve 1-600 --json", "benchmark random chain --deals 1-4500 --json"]
)
def test_two_jobs_give_what_one_gives(golf, line):
    assert without_times(golf(line, "--jobs", 2).rows) == without_times(golf(line).rows)


def test_a_dead_workers_task_runs_again_and_big_tasks_take_turns(tmp_path):
    with open_workers(2) as workers:
        items = [Item("a", partial(die_once, tmp_path / "died"), 0), Item("b", partial(str, 2), 0)]
        assert list(do_job(items, workers)) == ["survived", "2"]
        first, second = do_job(
            [Item(key, span, int(0.6 * workers.memory)) for key in "ab"], workers
        )
        assert first[1] <= second[0]


def test_a_job_cut_off_in_mid_line_goes_on_from_its_results(golf):
    expected = golf("solve 1-6 --json --results kept.jsonl").rows
    lines = Path("kept.jsonl").read_text().splitlines(keepends=True)
    Path("kept.jsonl").write_text("".join([*lines[:3], lines[3][:20]]))
    assert golf("solve 1-6 --json --results kept.jsonl").rows == expected
    assert (
        Path("kept.jsonl").read_text().splitlines(keepends=True) == lines
    )  # so none was solved twice


def test_another_jobs_file_is_left_alone(golf):
    golf("solve 1 --results kept.jsonl")
    Path("notes.txt").write_text("mine")
    assert "another job" in golf("solve 1 --rules wrap --results kept.jsonl").complaint
    assert "not a Golf results file" in golf("solve 1 --results notes.txt").complaint
    assert Path("notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/a/b",
            {"a/b/memory.max": "max", "a/memory.max": "5000", "a/memory.stat": "anon 1000"},
        ),
        (
            "4:cpu,memory:/host/a",
            {"memory/memory.limit_in_bytes": "7000", "memory/memory.stat": "total_rss 3000"},
        ),
    ],
)
def test_free_memory_heeds_every_control_group_above_the_process(tmp_path, membership, files):
    for name, text in (
        {f"sys/fs/cgroup/{n}": t for n, t in files.items()} | {"proc/self/cgroup": membership}
    ).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    assert free_memory(tmp_path) == 4000


def test_an_expert_declares_the_memory_that_its_budget_could_need():
    setup = Setup(Settings(Variant(), count_cards=True), Games([19], 0, FULL), 0)
    players = [resolve(name, Variant()) for name in ("greedy", "expert", "expert@10000", "optimal")]
    least, *needs = (_item(player, setup, range(1)).memory for player in players)
    assert least < needs[0] < 10**9 < needs[1] == needs[2]


def test_a_long_solve_stays_in_the_cache(golf, monkeypatch):
    expected = golf("solve 1-251 --size tiny --json").rows
    monkeypatch.setattr("golf_agents.solvers.solve_job.solve", None)
    assert golf("solve 1-251 --size tiny --json").rows == expected
