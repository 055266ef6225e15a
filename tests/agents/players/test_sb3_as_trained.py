"""A Stable-Baselines3 model is judged as it trained or is refused, and its zip runs no code."""

import base64
import json
import os
import pickle
import zipfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.wrappers import FlattenObservation, TransformObservation
from sb3_contrib import MaskablePPO
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3.common.torch_layers import CombinedExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnvWrapper, VecNormalize

import golf_agents
import golf_env
from golf_agents import benchmark
from golf_agents.players.loading import sb3_record
from golf_agents.players.playing import OUTCOME
from golf_env.variant import Variant

FEW = {"deals": range(1, 21)}


class DrawIsZero(gymnasium.ActionWrapper):
    def action(self, action):
        return (int(action) - 1) % 8

    def action_masks(self):
        return np.roll(self.env.unwrapped.action_masks(), 1)


class DrawsLastInBatches(VecEnvWrapper):
    def reset(self):
        return self.venv.reset()

    def step_wait(self):
        return self.venv.step_wait()

    def step_async(self, actions):
        self.venv.step_async(self.venv.action_masks().argmax(axis=1))


def draws_last(env):
    mask = env.unwrapped.action_masks()
    return mask & ((np.arange(8) < 7) | (not mask[:7].any()))


def model_on(env, steps=384, avoids=None, **keywords):
    """It learns nothing. It plays at random, except that it `avoids` one action."""
    keywords = {"policy_kwargs": {"net_arch": []}} | keywords
    policy = (
        "MultiInputPolicy"
        if isinstance(env.observation_space, gymnasium.spaces.Dict)
        else "MlpPolicy"
    )
    model = MaskablePPO(
        policy,
        env,
        learning_rate=0,
        n_steps=steps,
        batch_size=steps,
        n_epochs=1,
        seed=0,
        **keywords,
    )
    if avoids is not None:
        model.policy.action_net.bias.data[avoids] = -9
    return model.learn(steps)


def tiny(**keywords):
    return gymnasium.make("GolfTiny-v0", **keywords)


@pytest.mark.parametrize(
    "make",
    [
        lambda: model_on(ActionMasker(tiny(), draws_last)),
        lambda: model_on(DrawIsZero(tiny()), avoids=0),
        lambda: model_on(DrawsLastInBatches(golf_agents.GolfVecEnv(8, size="tiny")), steps=64),
    ],
)
def test_a_zip_that_plays_far_worse_than_it_trained_is_refused(make):
    make().save("model")
    state = torch.get_rng_state()
    for agent in ("model.zip", MaskablePPO.load("model")):
        torch.set_rng_state(state)
        with pytest.raises(
            ValueError, match=r"at the end of its training, so a wrapper.*act\(obs, mask\)"
        ):
            benchmark(agent, **FEW)
        assert torch.equal(state, torch.get_rng_state())


def test_a_live_model_under_an_unknown_wrapper_is_checked_by_its_effect_too():
    with pytest.raises(ValueError, match="at the end of its training"):
        benchmark(
            model_on(DrawsLastInBatches(golf_agents.GolfVecEnv(8, size="tiny")), steps=64), **FEW
        )


def test_an_ordinary_zip_is_not_refused():
    late = gymnasium.make("Golf-v0", starts=golf_env.late_starts(9, cards=3, stock=2))
    models = [
        model_on(tiny(), avoids=7),
        model_on(late),
        model_on(golf_agents.GolfVecEnv(8, size="tiny"), 64),
    ]
    collapsed = model_on(tiny(), avoids=7)
    collapsed.policy.action_net.bias.data[7] = 9
    collapsed.set_env(tiny())
    for model in (*models, collapsed.learn(384)):
        model.save("model")
        live, saved = benchmark([model, "model.zip"], **FEW)
        assert live.outcomes.tolist() == saved.outcomes.tolist()


def test_judging_a_live_model_writes_nothing_into_it():
    model = model_on(ActionMasker(tiny(), draws_last), steps=16)
    before = pickle.dumps(model.action_space)
    assert benchmark(model, **FEW)[0].mean_strokes < 4
    assert pickle.dumps(model.action_space) == before


@pytest.mark.parametrize("flat", [False, True])
def test_a_zip_whose_observations_were_reordered_is_refused(flat):
    def deepest_first(obs):
        return obs | {"tableau": obs["tableau"].reshape(7, 5)[:, ::-1].ravel()}

    env = TransformObservation(tiny(), deepest_first, tiny().observation_space)
    model_on(FlattenObservation(env) if flat else env, steps=8).save("model")
    with pytest.raises(ValueError, match="observations that a wrapper had changed"):
        benchmark("model.zip", **FEW)


def test_a_zip_takes_only_its_own_statistics_unless_others_are_given_to_the_model():
    envs = VecNormalize(DummyVecEnv([lambda: FlattenObservation(tiny())]))
    model = model_on(envs, steps=16)
    model.save("model")
    model.learn(16), envs.save("vecnormalize.pkl")
    with pytest.raises(
        ValueError, match=r"vecnormalize\.pkl is not the VecNormalize that model\.zip had"
    ):
        benchmark("model.zip", **FEW)
    loaded = MaskablePPO.load("model", envs)
    assert benchmark(loaded, **FEW)[0].games == 20
    loaded.save("again")
    with pytest.raises(ValueError, match="VecNormalize"):
        benchmark("again.zip", **FEW)


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("made",)


@pytest.mark.parametrize("place", ["zip", "statistics"])
def test_a_zip_and_its_statistics_run_no_code_unless_they_are_trusted(monkeypatch, place):
    envs = VecNormalize(DummyVecEnv([lambda: FlattenObservation(tiny())]))
    model = model_on(envs, steps=8)
    (model.action_space if place == "zip" else envs).note = MakesAFolder()
    model.save("model"), envs.save("vecnormalize.pkl")
    with pytest.raises(
        ValueError, match=r"through \w+\.mkdir; if you trust the file, set GOLF_TRUST_ZIPS=1"
    ):
        benchmark("model.zip", **FEW)
    assert not Path("made").exists()
    monkeypatch.setenv("GOLF_TRUST_ZIPS", "1")
    del (model.action_space if place == "zip" else envs).note
    model.save("model"), envs.save("vecnormalize.pkl")
    assert benchmark("model.zip", **FEW)[0].games == 20


def with_pickled_seed(content):
    model_on(tiny(), steps=8).save("plain")
    with zipfile.ZipFile("plain.zip") as plain, zipfile.ZipFile("model.zip", "w") as changed:
        parts = {name: plain.read(name) for name in plain.namelist()}
        seed = {":serialized:": base64.b64encode(content).decode()}
        parts["data"] = json.dumps(json.loads(parts["data"]) | {"seed": seed})
        for name, part in parts.items():
            changed.writestr(name, part)


@pytest.mark.parametrize(
    "shared",
    [gymnasium.spaces.Discrete, torch.nn.ReLU, np.random._pickle.__dict__["__generator_ctor"]],
)
def test_a_zip_sets_no_attribute_of_a_class_or_a_function(shared):
    sets_marker = b"N}Vmarker\nK\x01s\x86b."
    with_pickled_seed(f"c{shared.__module__}\n{shared.__name__}\n".encode() + sets_marker)
    with pytest.raises(ValueError, match=f"would change {shared.__name__}.*GOLF_TRUST_ZIPS"):
        golf_agents.load("model.zip")
    assert not hasattr(shared, "marker")


def test_a_zip_cannot_turn_one_of_numpys_own_dtypes_round():
    whole = pickle.dumps(np.dtype(">u2"), protocol=2)
    with_pickled_seed(whole.replace(b"\x89\x88", b"\x89\x89"))  # it now asks for no copy
    with pytest.raises(ValueError, match="would change"):
        golf_agents.load("model.zip")
    assert np.dtype("u2").isnative


def test_a_torch_with_the_published_flaw_reads_only_trusted_zips(monkeypatch):
    model_on(tiny(), steps=8).save("model")
    monkeypatch.setattr(torch, "__version__", "2.9.1+cpu")
    with pytest.raises(ValueError, match=r"upgrade torch to 2\.10 or later"):
        golf_agents.load("model.zip")
    monkeypatch.setenv("GOLF_TRUST_ZIPS", "1")
    assert benchmark("model.zip", **FEW)[0].games == 20


class Features(CombinedExtractor):
    pass


@pytest.mark.parametrize(
    "value", [Features, torch.nn.modules.module._addindent, torch.nn.modules.Linear]
)
def test_the_games_of_a_zip_that_needs_trust_are_not_stored(monkeypatch, value):
    model = model_on(
        tiny(),
        steps=8,
        policy_kwargs={"activation_fn": torch.nn.ReLU, "optimizer_class": torch.optim.SGD},
    )
    model.save("plain")
    model.action_space.note = value
    model.save("model")
    with pytest.raises(ValueError, match="GOLF_TRUST_ZIPS"):
        golf_agents.load("model.zip")
    monkeypatch.setenv("GOLF_TRUST_ZIPS", "1")
    benchmark(["plain.zip", "model.zip"], results="r.jsonl", **FEW)
    assert Path("r.jsonl").read_text().count('"key": "zip') == 1


@pytest.mark.parametrize("reward", ["win", "strokes", "activity", "blend"])
def test_the_chain_ends_policy_takes_the_steps_that_golf_train_takes_on_any_reward(reward):
    """`golf train` scales the rewards, so the policy must give its critic that scale's gradient."""
    scale, gradients = {"strokes": 35 / 12 / 10, "activity": 35 / 12 / 150}.get(reward, 1), []
    for label, unit in ((reward, 1), (f"scaled {reward}", scale)):
        envs = golf_agents.GolfVecEnv(8, size="tiny", reward=reward, count_cards=True)
        envs.golf_label["reward"] = label
        policy = MaskablePPO(
            golf_agents.ChainEndsPolicy, envs, seed=0, policy_kwargs={"width": 4}
        ).policy
        values = policy.predict_values(policy.obs_to_tensor(envs.reset())[0])
        ((values - 3 * unit) ** 2).mean().backward()
        gradients.append((values.detach() / unit, policy.value_net.weight.grad))
        assert policy.reward == reward
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-5)


def test_the_chain_ends_policy_refuses_what_it_cannot_use_but_an_older_zip_opens():
    envs = golf_agents.GolfVecEnv(4, size="tiny")
    with pytest.raises(ValueError, match="takes no net_arch; the keyword width"):
        MaskablePPO(golf_agents.ChainEndsPolicy, envs, policy_kwargs={"net_arch": [9]})
    del envs.golf_label["version"]
    MaskablePPO(golf_agents.ChainEndsPolicy, envs, policy_kwargs={"net_arch": [9]}).save("old")
    assert benchmark("old.zip", **FEW)[0].size == "tiny"


@pytest.mark.parametrize(
    ("recorded", "games", "trial_wins", "is_refused"),
    [
        (40, 100, 26, True),
        (40, 100, 27, False),
        (1, 10, 0, False),
        (4, 10, 0, True),
        (9, 9, 0, False),
    ],
)
def test_a_model_is_refused_only_if_it_wins_far_less_beyond_doubt(
    recorded, games, trial_wins, is_refused
):
    outcomes = np.zeros(200, OUTCOME)
    outcomes["strokes"][trial_wins:] = 1
    assert bool(sb3_record._wins_far_less(np.arange(games) < recorded, outcomes)) == is_refused


@pytest.mark.parametrize(("recorded", "is_refused"), [(31, True), (30, False), (60, False)])
def test_a_masked_model_is_refused_if_its_games_are_far_shorter(recorded, is_refused):
    outcomes = np.array([(23, 16, 0)] * 200, OUTCOME)  # 28 moves each
    fault = sb3_record._plays_far_fewer_cards(np.full(20, recorded), outcomes, Variant())
    assert bool(fault) == is_refused


def test_a_zip_that_was_cut_short_is_named_as_damaged():
    Path("model.zip").write_bytes(b"PK\x03\x04")
    with pytest.raises(ValueError, match=r"model\.zip is damaged"):
        golf_agents.load("model.zip")
