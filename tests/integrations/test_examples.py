"""Each example runs against its real library.

Their envs have `illegal="raise"`, so an illegal move fails.
"""

import re
import subprocess
import sys
from pathlib import Path

import gymnasium
import pytest

EXAMPLES = Path(__file__).parents[2] / "docs/examples"


def run(name):
    done = subprocess.run(
        [sys.executable, EXAMPLES / name], capture_output=True, text=True, timeout=900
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
