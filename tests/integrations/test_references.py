"""The script that makes the shipped references runs, here on a tiny budget."""

import subprocess
import sys
from pathlib import Path

import golf_agents

MAKE = Path(__file__).parents[2] / "references/make.py"
LEARNERS = ("ppo-mlp", "dqn-mlp", "td-mlp", "ppo-ends", "ppo-graph")  # each way of training


def make(*flags):
    command = [
        sys.executable,
        MAKE,
        "--sizes=tiny",
        "--seeds=1",
        "--steps=4096",
        "--points=1",
        *flags,
    ]
    return subprocess.run(command, capture_output=True, text=True, timeout=900)


def test_each_kind_of_reference_is_trained_and_finished_with_its_skills():
    done = make("--out=made", "--learners", *LEARNERS, "ppo-graph-gru")
    assert done.returncode == 0, done.stderr[-4000:]
    assert {file.stem for file in Path("made/tiny").iterdir()} == {f"{name}-1" for name in LEARNERS}
    for name in LEARNERS:
        made = golf_agents.Curve.read(f"made/tiny/{name}-1.json")
        shipped = golf_agents.references("small")[name][0]
        assert (made.has_skills, made.track) == (True, shipped.track)
        budget = dict.fromkeys(["size", "steps", "points"])
        assert made.about["config"] | budget == shipped.about["config"] | budget
    assert "jax" in made.about["versions"]
    assert make("--out=made", "--learners", *LEARNERS).stdout == ""


def test_a_short_run_cannot_ship():
    assert "must not ship" in make().stderr
