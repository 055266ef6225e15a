"""An agent is judged the same, with the same warnings, by every route."""

import contextlib
import copy
import json
import signal
import warnings
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import FlattenObservation, TransformAction
from plain_golf import DATA as SAMPLES
from plain_golf import reference
from sb3_contrib import MaskablePPO
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3.common.vec_env import SubprocVecEnv

import golf_agents
import golf_env
from golf_agents.data import DATA
from golf_agents.storage import run_folder

pytestmark = pytest.mark.filterwarnings("ignore")
DEALS = range(1, 31)
TINY = {"n_envs": 16, "batch_size": 128, "width": 8, "steps": 1024, "eval_deals": 0}
SHORT = {
    "n_steps": 16,
    "batch_size": 16,
    "n_epochs": 1,
    "seed": 0,
    "policy_kwargs": {"net_arch": [8]},
}
MISMATCHES = {
    "none": ({}, {}, None),
    "rules": (
        {},
        {"rules": "wrap"},
        "was trained under standard rules, and is playing under wrap rules",
    ),
    "forced play": (
        {"forced_play": True},
        {"forced_play": False},
        "was trained under standard rules with forced play, and is playing under standard rules",
    ),
    "deals": ({"starts": range(21, 41)}, {}, "trained on 10 of these 30 deals, which flatters it"),
    "unfinished": ({}, {}, None),
}
OBS, INFO = gymnasium.make("Golf-v0").reset(seed=0)


def heard(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return call(), [str(each.message) for each in caught]


def judged(agent, **game):
    (result,), said = heard(lambda: golf_agents.benchmark({"it": agent}, deals=DEALS, **game))
    assert [line for line in said if line.startswith("it ")] == [
        f"it {warning}" for warning in result.warnings
    ]
    return result


@pytest.mark.parametrize("policy", ["ends", "mlp"])
@pytest.mark.parametrize("mismatch", MISMATCHES)
def test_every_route_gives_the_same_figures_and_warnings(golf, monkeypatch, mismatch, policy):
    training, game, warning = MISMATCHES[mismatch]
    with monkeypatch.context() as patch, contextlib.suppress(KeyboardInterrupt):
        if mismatch == "unfinished":
            patch.setattr(
                "golf_agents.learning.loop._chart",
                lambda *_: signal.raise_signal(signal.SIGINT) or {},
            )
        golf_agents.train("ppo", out="run", policy=policy, **TINY, **training)
    live = MaskablePPO.load(
        "run/model.zip", golf_agents.GolfVecEnv(16, reward="blend", count_cards=True, **training)
    )
    Path("mine.py").write_text("import golf_agents\ndef make(): return golf_agents.load('run')")
    factory = (
        "mine.py:make"
        if policy == "mlp" and mismatch != "none"
        else golf_agents.load("mine.py:make")
    )
    routes = ["run", "run/weights.safetensors", "run/model.zip", factory, live]
    routes += [
        golf_agents.load("run"),
        copy.deepcopy(golf_agents.load("run")),
        golf_agents.load("run/model.zip"),
    ]
    results = [judged(route, **game) for route in routes]
    callback = golf_agents.BenchmarkCallback(deals=DEALS, **game)
    live.learn(0, callback, reset_num_timesteps=False)
    results.append(callback.curve.finish(live, deals=DEALS))
    if mismatch == "unfinished":
        warning = f"has done only {100 * results[0].env_steps // TINY['steps']}% of its training"
    expected = (results[0].outcomes.tolist(), (warning,) if warning else ())
    terms = (
        "rules" if policy == "ends" else "env",
        json.loads(Path("run/weights.json").read_text())["env_steps"],
    )
    assert [(each.track, each.env_steps) for each in results[:-1]] == [terms] * 8
    assert results[-1].env_steps == terms[1]
    assert [(each.outcomes.tolist(), each.warnings) for each in results] == [expected] * 9
    flags = {"rules": "--rules wrap", "forced play": "--no-forced-play"}.get(mismatch, "")
    assert (
        tuple(golf(f"benchmark run --deals 1-30 --json {flags}").rows[0]["warnings"]) == expected[1]
    )


@pytest.mark.parametrize("game", [{"rules": "wrap"}, {"forced_play": True}])
@pytest.mark.parametrize("name", ["chain", "ppo", "expert@1", "optimal"])
def test_a_loaded_agent_plays_other_rules_as_its_path_would(name, game):
    learner, at, budget = name.partition("@")
    path = (
        f"{DATA}/{learner}-standard.safetensors{at}{budget}"
        if learner in ("ppo", "expert")
        else name
    )
    layouts = golf_env.late_starts(40, cards=14, stock=5)
    loaded, by_path = golf_agents.review(
        [golf_agents.load(name), path], layouts, shuffles=1, **game
    )
    assert (loaded.actions.tolist(), loaded.warnings) == (
        by_path.actions.tolist(),
        by_path.warnings,
    )
    assert len(loaded.warnings) == (path != name)


def test_an_agent_that_cannot_be_made_anew_is_warned_of():
    class Holder:
        def __init__(self):
            self.inner = golf_agents.load("chain")

        def act(self, obs, mask):
            self.inner.act(OBS, INFO["action_mask"])
            return mask.argmax(axis=1)

    Path("mine.py").write_text(
        "class A:\n"
        " def __init__(self, rules): ...\n"
        " def act(self, obs, mask): return mask.argmax(1)"
    )
    for agent in (Holder(), golf_agents.load("mine.py:A")):
        assert judged(agent).warnings == ()
        assert judged(agent, rules="wrap").warnings == (
            "was made for standard rules, and is playing under wrap rules",
        )


def test_ones_own_model_and_its_zip_know_the_env_that_it_trained_on():
    env = FlattenObservation(gymnasium.make("Golf-v0", rules="wrap", starts=range(1, 6)))
    model = MaskablePPO("MlpPolicy", env, **SHORT).learn(16)
    env.unwrapped.set_starts([reference("stock_known.jsonl")[8]["board"]])
    model.save("model")
    expected = (
        "was trained under wrap rules, and is playing under standard rules",
        "trained on 6 of these 30 deals, which flatters it",
    )
    assert (
        judged(model, rules="standard").warnings
        == judged("model.zip", rules="standard").warnings
        == expected
    )
    callback = golf_agents.BenchmarkCallback(every=8, deals=DEALS)
    model.learn(16, callback)
    assert [result.warnings for result in callback.results.values()] == [expected[1:]] * 2


def test_a_zip_from_the_first_release_still_warns_of_other_rules():
    (warning,) = judged(SAMPLES / "format-2/ppo/model.zip", rules="microsoft").warnings
    assert warning.startswith("was trained under standard rules")


def late_draws(env):
    mask = env.unwrapped.action_masks()
    return mask & ((np.arange(8) < 7) | (not mask[:7].any()))


def test_a_model_is_played_under_its_own_mask_or_refused():
    env = ActionMasker(gymnasium.make("Golf-v0"), late_draws)
    model, strokes = MaskablePPO("MultiInputPolicy", env, **SHORT).learn(16), []
    for deal in DEALS:
        obs, info = env.reset(options={"deal": deal})
        while "is_success" not in info:
            action = model.predict(obs, action_masks=env.action_masks(), deterministic=True)[0]
            obs, _, _, _, info = env.step(int(action))
        strokes.append(info["strokes"])
    assert judged(model).outcomes["strokes"].tolist() == strokes
    env._action_mask_fn = lambda env: env.unwrapped.action_masks()
    assert judged(model).mean_strokes > np.mean(strokes)
    env._action_mask_fn = lambda env: np.arange(8) == env.unwrapped.action_masks().argmax()
    with pytest.raises(ValueError, match="a mask of its own"):
        judged(model)


@pytest.mark.posix
def test_wrappers_in_other_processes_are_noticed():
    def masked():
        return ActionMasker(
            gymnasium.make("golf_env:Golf-v0", rules="wrap").unwrapped, "action_masks"
        )

    envs = SubprocVecEnv([masked], "fork")
    assert judged(MaskablePPO("MultiInputPolicy", envs, **SHORT)).rules == "wrap"
    envs.close()
    envs = SubprocVecEnv(
        [masked, lambda: TransformAction(masked(), lambda action: 7 - action, None)], "fork"
    )
    with pytest.raises(ValueError, match="an ActionWrapper"):
        judged(MaskablePPO("MultiInputPolicy", envs, **SHORT))
    envs.close()


def test_a_group_counts_no_run_twice_and_knows_its_seeds(golf):
    golf_agents.train("ppo", out="a", seeds=[1, 2], **TINY)
    for twin in ("a-1/model.zip", golf_agents.load("a-1"), MaskablePPO.load("a-1/model.zip")):
        with pytest.raises(ValueError, match="holds a-1 twice"):
            judged(["a-1", "a-2", twin])
    golf_agents.train("ppo", out="longer", seed=1, **TINY | {"steps": 1280})
    assert judged(["a-1", "a-2"]).warnings == ()
    with pytest.raises(ValueError, match="has 2 runs with the seed 1, which are not independent"):
        judged(["a-1", "longer"])
    assert "--group takes a name first" in golf("benchmark --group a-1 a-2").complaint


@pytest.mark.parametrize("killed_at", ["write_tensors", "write_document"])
def test_a_kill_between_a_runs_two_files_never_passes_for_finished(monkeypatch, killed_at):
    write, save = getattr(run_folder, killed_at), run_folder.Run.save

    def write_or_die(path, *more):
        if path.stem == "weights":
            raise SystemExit
        write(path, *more)

    def save_until_the_last(run, state, weights, history):
        if history.env_steps >= TINY["steps"]:
            patch.setattr(run_folder, killed_at, write_or_die)
        save(run, state, weights, history)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(run_folder.Run, "save", save_until_the_last)
        golf_agents.train("ppo", out="run", **TINY)
    if killed_at == "write_tensors":
        assert judged("run").warnings[0].startswith("has done only")
    else:
        with pytest.raises(ValueError, match="has other weights than its JSON describes"):
            judged("run")
    golf_agents.train("ppo", resume="run")
    assert judged("run").warnings == ()
