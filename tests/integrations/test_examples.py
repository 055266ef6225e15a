"""Each example runs against its real library.

The envs of those that mask have `illegal="raise"`, so an illegal move fails.
"""

import re
import subprocess
import sys
from pathlib import Path

import gymnasium
import pytest

import golf_agents

EXAMPLES = Path(__file__).parents[2] / "docs/examples"


def run(name, *flags):
    done = subprocess.run(
        [sys.executable, EXAMPLES / name, *flags], capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, done.stderr[-4000:]
    return done.stdout


def test_this_is_the_oldest_gymnasium_that_the_env_supports():
    assert gymnasium.__version__ == "1.2.2"


@pytest.mark.parametrize(
    "name", ["sb3_ppo.py", "torchrl_ppo.py", "tianshou_dqn.py", "rllib_ppo.py"]
)
def test_a_masked_trainer_beats_random_play_with_no_illegal_move(name):
    assert 'illegal="raise"' in (EXAMPLES / name).read_text()
    assert (
        0 < float(re.findall(r"mean strokes ([\d.]+)", run(name))[-1]) < 21
    )  # random play leaves 23


@pytest.mark.parametrize(
    ("command", "folder"),
    [
        ("rejax_ppo.py", "rejax-ppo"),
        ("sb3_unmasked.py ppo", "sb3-ppo"),
        ("sb3_unmasked.py dqn", "sb3-dqn"),
    ],
)
def test_a_trainer_with_no_masks_beats_greedy_and_gets_its_skills(command, folder):
    printed = " ".join(run(*f"{command} --size tiny --steps 170000".split()).split())
    assert ("loses most on" in printed, 'had the help of illegal="first"' in printed) == (
        True,
        True,
    )
    (result,) = golf_agents.benchmark(f"runs/{folder}-tiny-1")
    assert (result.warnings, result.win_rate_vs_baseline_interval[0] > 0) == ((), True)


def test_a_minari_dataset_is_written_and_read_back(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    written, read = re.findall(r"20 games, mean strokes ([\d.]+)", run("minari_dataset.py"))
    assert written == read
    assert float(read) < 9


def test_a_users_agent_is_judged_against_the_optimum(golf):
    assert len((EXAMPLES / "own_agent.py").read_text().splitlines()) < 30
    (row,) = golf("benchmark --vs-optimal --json", f"{EXAMPLES}/own_agent.py:TallestFirst").rows
    assert (row["illegal_moves"], 0 < row["percent_of_optimal"] < 100) == (0, True)
    assert f"{row['percent_of_optimal']:.1f}%" in run("own_agent.py")


def test_speed_times_every_peer():
    command = [
        sys.executable,
        "-m",
        "golf_scripts",
        "speed",
        "--seconds=0.1",
        "--known-deals=0",
        "--hidden-deals=0",
    ]
    printed = subprocess.check_output(command, text=True)
    assert all(
        re.search(rf"{peer}.*\d", printed) for peer in ("Taxi", "Pgx", "EnvPool", "OpenSpiel")
    )
    assert "Not installed" not in printed
