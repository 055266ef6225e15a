"""The files in `data/format-1` must open in every later release.

They were written by the first release.
"""

import json
import shutil
from pathlib import Path

import pytest
from plain_golf import DATA

from golf_agents.storage import tensor_files

each_learner = pytest.mark.parametrize("learner", ["ppo", "expert"])


@pytest.fixture(autouse=True)
def samples(tmp_path):
    shutil.copytree(DATA / "format-1", tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("agent", ["./ppo", "ppo/model.zip", "./expert@0"])
def test_saved_weights_play_as_they_did(golf, agent):
    expected = json.loads(Path("mean_strokes.json").read_text())[agent]
    assert golf(f"benchmark {agent} --deals 1-50 --json").rows[0]["mean_strokes"] == pytest.approx(
        expected, abs=0.1
    )


@each_learner
def test_a_saved_run_resumes(golf, learner):
    before = json.loads(Path(learner, "weights.json").read_text())
    assert golf(f"train {learner} --resume {learner} --steps {2 * before['steps']}").status == 0
    after = json.loads(Path(learner, "weights.json").read_text())
    assert after["steps"] >= 2 * before["steps"]
    assert after["curve"][: len(before["curve"])] == before["curve"]


def test_saved_solutions_are_used_and_not_redone(golf):
    before, outcome = (
        Path("solve.jsonl").read_bytes(),
        golf("solve 1-3 --json --results solve.jsonl"),
    )
    assert outcome.rows == golf("solve 1-3 --json").rows
    assert ("Going on from" in outcome.err, Path("solve.jsonl").read_bytes()) == (True, before)


@pytest.mark.parametrize("sample", ["format-1", "format-2"])
def test_the_games_of_an_older_release_are_kept_and_are_played_again(golf, sample):
    path, line = (
        Path(shutil.copy(DATA / sample / "benchmark.jsonl", "r")),
        "benchmark greedy --deals 1-20 --json",
    )
    before, first, second = (
        path.read_bytes(),
        golf(line, "--results", path),
        golf(line, "--results", path),
    )
    assert (first.err, first.rows, "Going on from the 1 results" in second.err) == (
        "",
        second.rows,
        True,
    )
    assert path.read_bytes().startswith(before)


@each_learner
@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-9], lambda data: data[:-1] + bytes([data[-1] ^ 1]), lambda _: b""],
)
def test_a_damaged_file_gets_a_clear_error_and_is_left_alone(golf, learner, damage):
    for name, line in (
        ("checkpoint.safetensors", f"train {learner} --resume {learner}"),
        ("weights.safetensors", f"benchmark {learner}/"),
        ("config.json", f"train {learner} --resume {learner}"),
    ):
        path = Path(learner, name)
        path.write_bytes(damaged := damage(path.read_bytes()) + b"}" * name.endswith("json"))
        assert f"{name} is damaged" in golf(line).complaint
        assert path.read_bytes() == damaged


def test_a_newer_format_asks_for_an_upgrade(golf, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(tensor_files, "FORMAT", 3)
        for path in map(Path, ("ppo/checkpoint.safetensors", "ppo/weights.safetensors")):
            tensor_files.write_tensors(path, *tensor_files.read_tensors(path))
    for path in map(Path, ("expert/config.json", "expert/weights.json", "solve.jsonl")):
        path.write_text(path.read_text().replace('"format": 1', '"format": 3'))
    for line in (
        "train ppo --resume ppo",
        "benchmark ppo/",
        "benchmark expert/",
        "train expert --resume expert",
        "solve 1 --results solve.jsonl",
    ):
        assert "format 3, newer than this release reads" in golf(line).complaint


def test_a_checkpoints_games_are_never_dropped_in_silence(golf):
    path = Path("ppo/checkpoint.safetensors")
    state, notes = tensor_files.read_tensors(path)
    tensor_files.write_tensors(path, state | {"games": state["games"][:, :-1]}, notes)
    assert "stored games have shape" in golf("train ppo --resume ppo --steps 99999").complaint


@pytest.mark.parametrize(
    "change", [{"curve": [{}]}, {"curve": 3}, {"steps": "many"}, {"budget": []}, {"versions": 1}]
)
def test_a_runs_json_with_a_wrong_part_gets_one_line(golf, change):
    path = Path("ppo/weights.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    assert "weights.json is damaged" in golf("benchmark ./ppo --deals 1 --report r.html").complaint


def test_the_newer_networks_open_and_resume(golf):
    shutil.copytree(DATA / "format-2", "new")
    for agent, strokes in json.loads(Path("new/mean_strokes.json").read_text()).items():
        (row,) = golf(f"benchmark new/{agent} --deals 1-50 --json").rows
        assert row["mean_strokes"] == pytest.approx(strokes, abs=0.1)
    for learner in ("ppo", "expert"):
        assert golf(f"train {learner} --resume new/{learner} --steps 1500").status == 0
