"""The curve of a run of `golf train`."""

import json
import shutil
from pathlib import Path

import pytest
from plain_golf import DATA

import golf_agents
from golf_agents import Curve
from golf_agents.learning import loop
from golf_agents.storage.run_folder import Run

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
FEW = {"size": "tiny", "deals": range(1, 21)}
RUN = {"size": "tiny", "n_envs": 16, "width": 8, "eval_deals": 5}


def made(folder, *agents, **keywords):
    curve = Curve(folder, **FEW | keywords)
    for place, agent in enumerate(agents, 1):
        curve.add(100 * place, agent)
    return curve


def test_a_runs_curve_avoids_the_deals_that_it_trained_on():
    golf_agents.train("ppo", out="run", steps=256, starts="3-9", count_cards=False, **RUN)
    curve = Curve.read("run")
    assert (curve.warnings, curve.deals) == ((), ("2000001-2000005",))
    assert not curve.settings.count_cards


def test_a_run_from_0_4_opens_with_its_warning_and_goes_on():
    shutil.copytree(DATA / "run-0.4.0", "run")
    old = json.loads(Path("run/weights.json").read_text())["held_out"]
    assert Curve.read("run").warnings == ("trained on 3 of these 5 deals, which flatters it",)
    with pytest.warns(UserWarning, match="among its starts|trained on 3"):
        golf_agents.train("ppo", resume="run", steps=768)
    frame = Curve.read("run").to_frame()
    assert frame["decisions"].tolist() == [256, 512, 768]
    assert frame[["steps", "mean_strokes"]][:2].values.tolist() == [
        [p["env_steps"], p["mean_strokes"]] for p in old
    ]


def test_a_killed_run_resumes_to_the_curve_of_an_unbroken_one(monkeypatch):
    golf_agents.train("ppo", out="whole", steps=1024, **RUN)
    save = Run.save
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(
            Run, "save", lambda *given: save(*given) if given[-1].steps == 256 else exit()
        )
        golf_agents.train("ppo", out="killed", steps=1024, **RUN)
    golf_agents.train("ppo", resume="killed")
    assert Curve.read("killed").points == Curve.read("whole").points
    assert len(Curve.read("whole").steps) == 3


def test_resuming_drops_the_points_that_came_after_the_checkpoint(monkeypatch):
    golf_agents.train("ppo", out="run", steps=256, **RUN)
    stored = json.loads(Path("run/curve.json").read_text())
    later = stored["points"][-1] | {"steps": 9000, "extra": {"decisions": 8000}}
    Path("run/curve.json").write_text(json.dumps(stored | {"points": [*stored["points"], later]}))
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop, "_judge", lambda *given: exit())
    with pytest.raises(SystemExit):
        golf_agents.train("ppo", resume="run", steps=25_600)
    assert Curve.read("run").to_frame()["decisions"].tolist() == [256]


def test_a_folder_is_made_with_its_parents_and_a_runs_folder_is_refused():
    made("deep/er/a", "greedy")
    assert Curve.read("deep/er/a").steps.tolist() == [100]
    shutil.copytree(DATA / "run-0.4.0", "run")
    with pytest.raises(ValueError, match="is a run of golf train"):
        made("run")
