"""A refusal's advice on deals, groups and zips leads out in one step."""

from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import FlattenObservation, TransformAction, TransformObservation
from sb3_contrib import MaskablePPO
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

import golf_agents
from golf_agents import Curve, benchmark

FEW = {"deals": range(1, 6)}


@pytest.fixture
def curves():
    for folder, agent, seed in (("a", "greedy", 1), ("b", "chain", 2), ("like-a", "random", 1)):
        curve = Curve(folder, size="tiny", about={"seed": seed})
        curve.finish(agent, **FEW, skills=False)


@pytest.mark.parametrize(
    ("line", "advice", "mended"),
    [
        ("benchmark greedy --deals 5", "write 1-5", "benchmark greedy --deals 1-5"),
        ("benchmark greedy --deals 5", "for one, 5-5", "benchmark greedy --deals 5-5"),
        (
            "benchmark greedy --deals 1,3 --adjust-luck",
            "give consecutive deals",
            "benchmark greedy --deals 1-3 --adjust-luck",
        ),
        (
            "benchmark greedy --deals 1,3 --adjust-luck",
            "or --shuffles",
            "benchmark greedy --deals 1,3 --adjust-luck --shuffles 2",
        ),
        ("review greedy chain", "add --deals", "review greedy chain --deals 1-2 --jobs 1"),
        (
            "review chain --out r.npz",
            "add --deals",
            "review chain --out r.npz --deals 1-2 --jobs 1",
        ),
        ("benchmark a", "give --deals 1-5", "benchmark a --deals 1-5"),
        ("benchmark --deals 1-5 --group A a", "on its own", "benchmark --deals 1-5 a"),
        ("benchmark --deals 1-5 --group A a", "add more", "benchmark --deals 1-5 --group A a b"),
        ("benchmark --deals 1-5 --group a b", "add a name", "benchmark --deals 1-5 --group A a b"),
        (
            "benchmark --deals 1-5 --group A a like-a",
            "a seed of its own",
            "benchmark --deals 1-5 --group A a b",
        ),
    ],
)
def test_the_advice_of_a_command_leads_out(golf, curves, line, advice, mended):
    assert advice in golf(line, "--size", "tiny").complaint
    assert golf(mended, "--size", "tiny").status == 0


@pytest.mark.filterwarnings("ignore")
def test_a_group_of_prompt_versions_is_judged_once_its_older_run_is_judged_again():
    models = [golf_agents.TextAgent(lambda prompts, r=reply: [r] * len(prompts)) for reply in "07"]
    older, newer = (Curve(size="tiny") for _ in models)
    older.finish(models[0], **FEW), newer.finish(models[1], **FEW)
    older.finished["prompt_version"] = 2
    with pytest.raises(ValueError, match="judge its older runs again"):
        benchmark({"A": [older, newer]}, **FEW)
    older.finish(models[0], **FEW)
    assert benchmark({"A": [older, newer]}, **FEW)[0].games == 10


def trained(env):
    policy = "MlpPolicy" if env.observation_space.shape else "MultiInputPolicy"
    return MaskablePPO(policy, env, n_steps=8, batch_size=8, policy_kwargs={"net_arch": []}).learn(
        8
    )


def as_they_are(obs, mask):
    return obs, mask


def only_the_first(mask):
    return np.arange(8) == mask.argmax(axis=-1)[..., None]


def upside_down(obs):
    return obs | {"tableau": obs["tableau"][..., ::-1].copy()}


@pytest.mark.parametrize(
    ("wrap", "change"),
    [
        (lambda env: TransformAction(env, int, None), as_they_are),
        (
            lambda env: TransformObservation(env, upside_down, env.observation_space),
            lambda obs, mask: (upside_down(obs), mask),
        ),
        (
            lambda env: TransformObservation(
                env, lambda o: o["tableau"], env.observation_space["tableau"]
            ),
            lambda obs, mask: (obs["tableau"], mask),
        ),
        (
            lambda env: ActionMasker(env, lambda own: only_the_first(own.unwrapped.action_masks())),
            lambda obs, mask: (obs, only_the_first(mask)),
        ),
    ],
)
def test_a_wrapped_model_is_judged_through_an_act_of_its_own_with_its_env(wrap, change):
    model = trained(wrap(gymnasium.make("GolfTiny-v0")))
    with pytest.raises(ValueError, match=r"act\(obs, mask\) that does the same, and .* with env="):
        benchmark(model, **FEW)

    def act(obs, mask):
        obs, mask = change(obs, mask)
        return model.predict(obs, action_masks=mask, deterministic=True)[0]

    (result,) = benchmark(SimpleNamespace(act=act), env=model.get_env(), **FEW)
    assert (result.size, result.illegal_moves) == ("tiny", 0)


def test_the_advice_on_missing_statistics_leads_out():
    envs = VecNormalize(DummyVecEnv([lambda: FlattenObservation(gymnasium.make("GolfTiny-v0"))]))
    trained(envs).save("model")
    MaskablePPO.load("model", envs).save("loaded")
    with pytest.raises(
        ValueError, match=r"save its statistics beside the zip as vecnormalize\.pkl"
    ):
        benchmark("model.zip", **FEW)
    with pytest.raises(ValueError, match="load it with that as its env, and judge the model"):
        benchmark("loaded.zip", **FEW)
    envs.save("vecnormalize.pkl")
    saved, loaded = benchmark(["model.zip", MaskablePPO.load("loaded", envs)], **FEW)
    assert saved.outcomes.tolist() == loaded.outcomes.tolist()
