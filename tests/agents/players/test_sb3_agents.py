"""Every Stable-Baselines3 model plays the games that its own `predict` plays, or is refused."""

import copy
import csv
import importlib
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.wrappers import FlattenObservation, NormalizeObservation, TransformObservation
from sb3_contrib import ARS, QRDQN, TRPO, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

import golf_agents
from golf_env import MaskInObservation

pytestmark = pytest.mark.filterwarnings("ignore:.*(Monitor|mini-batch|illegal moves)")
DEALS = range(1, 7)
SMALL = {"net_arch": [16]}
ON_POLICY, OFF_POLICY = (
    {"n_steps": 16, "policy_kwargs": SMALL},
    {"buffer_size": 50, "policy_kwargs": SMALL},
)
LSTM = {"n_steps": 16, "policy_kwargs": SMALL | {"lstm_hidden_size": 8}}
CASES = {
    "A2C": (A2C, "MultiInputPolicy", None, ON_POLICY, False),
    "ARS": (ARS, "MlpPolicy", FlattenObservation, {"n_delta": 2, "policy_kwargs": SMALL}, False),
    "DQN, normalised": (DQN, "MlpPolicy", FlattenObservation, OFF_POLICY, True),
    "MaskablePPO, normalised": (MaskablePPO, "MlpPolicy", FlattenObservation, ON_POLICY, True),
    "PPO": (PPO, "MultiInputPolicy", MaskInObservation, ON_POLICY, False),
    "QRDQN": (QRDQN, "MultiInputPolicy", None, OFF_POLICY, False),
    "RecurrentPPO": (RecurrentPPO, "MlpLstmPolicy", FlattenObservation, LSTM, False),
    "RecurrentPPO, normalised": (
        RecurrentPPO,
        "MultiInputLstmPolicy",
        MaskInObservation,
        LSTM,
        True,
    ),
    "TRPO": (TRPO, "MlpPolicy", FlattenObservation, ON_POLICY, False),
}


def trained(case):
    algorithm, policy, wrapper, keywords, normalised = CASES[case]
    envs = DummyVecEnv([lambda: (wrapper or gymnasium.Wrapper)(gymnasium.make("Golf-v0"))])
    envs = VecNormalize(envs) if normalised else envs
    model = algorithm(policy, envs, seed=0, **copy.deepcopy(keywords)).learn(32)
    with (
        torch.no_grad()
    ):  # large random weights, which draw often, make the games depend on every input
        for name, weight in model.policy.named_parameters():
            weight.normal_(0, 2 if "weight_hh" in name else 0.5)
            if name.endswith("bias") and len(weight) == 8:
                weight[7] += 0 if case == "RecurrentPPO" else 2
    return model, envs


def by_predict(model, envs, remembers=True):
    env, games = envs.unwrapped.envs[0], []
    for deal in DEALS:
        (obs, info), state, draws, illegal = env.reset(options={"deal": deal}), None, 0, 0
        while "is_success" not in info:
            masks = {"action_masks": info["action_mask"]} if isinstance(model, MaskablePPO) else {}
            seen = envs.normalize_obs(obs) if isinstance(envs, VecNormalize) else obs
            action, state = model.predict(
                seen, state if remembers else None, deterministic=True, **masks
            )
            obs, _, _, _, info = env.step(int(action))
            draws, illegal = (
                draws + (action == 7 and not info["illegal"]),
                illegal + info["illegal"],
            )
        games.append((info["strokes"], draws, illegal))
    return games


@pytest.mark.parametrize("case", CASES)
def test_a_model_plays_as_its_predict_does_live_and_from_its_zip(case):
    model, envs = trained(case)
    model.save("model")
    if isinstance(envs, VecNormalize):
        envs.save("vecnormalize.pkl")
    jobs = 2 if case == "RecurrentPPO, normalised" else 1
    live, saved = golf_agents.benchmark([model, "model.zip"], deals=DEALS, jobs=jobs)
    assert live.outcomes.tolist() == saved.outcomes.tolist() == by_predict(model, envs)
    if isinstance(model, RecurrentPPO):
        assert live.outcomes.tolist() != by_predict(model, envs, remembers=False)
        obs, info = gymnasium.make("Golf-v0").reset(seed=0)
        with pytest.raises(ValueError, match="with an id for each row's game"):
            golf_agents.load("model.zip").act(obs, info["action_mask"])


@pytest.mark.parametrize(
    ("archive", "statistics"),
    [
        ("Golf-v0.zip", "Golf-v0/vecnormalize.pkl"),
        ("ppo-Golf-v0.zip", "vec_normalize.pkl"),
        ("best_model.zip", "Golf-v0/vecnormalize.pkl"),
        ("rl_model_32_steps.zip", "rl_model_vecnormalize_32_steps.pkl"),
    ],
)
def test_a_normalised_zip_is_refused_until_its_statistics_are_beside_it(golf, archive, statistics):
    model, envs = trained("MaskablePPO, normalised")
    model.save(archive)
    assert "vecnormalize.pkl" in golf(f"benchmark {archive}").complaint
    Path("Golf-v0").mkdir()
    envs.save(statistics)
    assert golf_agents.benchmark(archive, deals=DEALS)[0].outcomes.tolist() == by_predict(
        model, envs
    )


def test_statistics_for_other_observations_are_refused(golf):
    trained("MaskablePPO, normalised")[0].save("model")
    VecNormalize(DummyVecEnv([lambda: gymnasium.make("CartPole-v1")])).save("vecnormalize.pkl")
    assert "is not the VecNormalize that model.zip had" in golf("benchmark model.zip").complaint


def test_a_zip_plays_without_the_module_of_its_schedules(monkeypatch):
    Path("schedules.py").write_text("def falling(share_left):\n    return 1e-3 * share_left\n")
    with monkeypatch.context() as patch:
        patch.syspath_prepend(Path.cwd())
        falling = importlib.import_module("schedules").falling
        env = gymnasium.make("Golf-v0")
        model = MaskablePPO(
            "MultiInputPolicy", env, learning_rate=falling, clip_range=falling, **ON_POLICY
        )
        model.save("model")
    del sys.modules["schedules"]
    Path("schedules.py").unlink()
    live, stored = golf_agents.benchmark([model, "model.zip"], deals=DEALS)
    assert stored.outcomes.tolist() == live.outcomes.tolist()


def test_another_models_statistics_are_not_applied_to_a_plain_one():
    trained("MaskablePPO, normalised")[1].save("vecnormalize.pkl")
    model, envs = trained("TRPO")
    model.save("plain")
    assert golf_agents.benchmark("plain.zip", deals=DEALS)[0].outcomes.tolist() == by_predict(
        model, envs
    )


@pytest.mark.parametrize(
    "wrap",
    [
        NormalizeObservation,
        lambda env: TransformObservation(env, lambda obs: 1 - obs, env.observation_space),
        lambda env: VecFrameStack(DummyVecEnv([lambda: env]), 2),
    ],
)
def test_a_model_that_saw_something_else_is_refused(wrap):
    model = PPO(
        "MlpPolicy", wrap(FlattenObservation(gymnasium.make("Golf-v0"))), **ON_POLICY
    ).learn(16)
    model.save("model")
    for agent in (model, "model.zip"):
        with pytest.raises(ValueError, match=r"wrapper|trains under"):
            golf_agents.benchmark(agent, deals=DEALS)


def test_a_model_with_weights_that_are_not_numbers_is_refused():
    model, _ = trained("A2C")
    next(model.policy.parameters()).data[0] = np.nan
    with pytest.raises(ValueError, match="not all finite"):
        golf_agents.benchmark(model)


def test_the_callback_logs_the_benchmarks_figures_and_leaves_training_as_it_was():
    def learn(callback):
        envs = golf_agents.GolfVecEnv(4, rules="wrap", reward="blend", count_cards=True)
        policy = {"policy_kwargs": {"rules": "wrap", "width": 8}}
        model = MaskablePPO(
            golf_agents.ChainEndsPolicy, envs, n_steps=16, n_epochs=1, seed=0, **policy
        )
        model.set_logger(configure("log", ["csv"]))
        return model.learn(128, callback=callback)

    plain = learn(None)
    callback = golf_agents.BenchmarkCallback(every=100, deals=range(1, 1001))
    model = learn(callback)
    assert all(map(torch.equal, plain.policy.parameters(), model.policy.parameters()))
    with open("log/progress.csv") as file:
        rows = [row for row in csv.DictReader(file) if row["eval/win_rate"]]
    assert [row["time/total_timesteps"] for row in rows] == ["100", "128"]
    logged = [row["eval/percent_of_optimal"] for row in rows]
    (result,) = golf_agents.benchmark(model, rules="wrap", deals=range(1, 1001))
    assert (list(callback.results), float(logged[-1])) == ([100, 128], result.percent_of_optimal)


def test_the_chain_ends_policy_does_not_train_under_other_rules_in_silence():
    envs = golf_agents.GolfVecEnv(64, rules="wrap", reward="blend")
    model = MaskablePPO(
        golf_agents.ChainEndsPolicy, envs, n_steps=16, seed=0, policy_kwargs={"rules": "standard"}
    )
    with pytest.raises(ValueError, match="give policy_kwargs its rules"):
        model.learn(1024)


def test_a_recurrent_model_begins_a_new_game_afresh_after_a_single_one():
    trained("RecurrentPPO")[0].save("model")
    used, fresh = (golf_agents.load("model.zip") for _ in range(2))
    obs, info = gymnasium.make("Golf-v0").reset(seed=0)
    used.act(obs, info["action_mask"], 1)
    for agent in (used, fresh):
        agent.act(obs, info["action_mask"], 2)
    np.testing.assert_array_equal(used._state, fresh._state)


def test_damaged_statistics_are_named(golf):
    trained("MaskablePPO, normalised")[0].save("model")
    Path("vecnormalize.pkl").write_text("cut short")
    assert "vecnormalize.pkl cannot be loaded" in golf("benchmark model.zip").complaint
