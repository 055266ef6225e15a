"""Ordinary Stable-Baselines3 set-ups are judged, and those that would be misjudged are not."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import FlattenObservation
from sb3_contrib import QRDQN, TRPO, MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.evaluation import evaluate_policy as evaluate_with_masks
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback, CheckpointCallback, EvalCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecNormalize

import golf_agents
from golf_agents import BenchmarkCallback, Curve, benchmark
from golf_env import MaskInObservation

pytestmark = pytest.mark.filterwarnings("ignore:.*illegal moves")
FEW = {"deals": range(1, 11)}
SMALL = {"policy_kwargs": {"net_arch": [8]}, "seed": 0}
ON_POLICY = SMALL | {"n_steps": 32, "batch_size": 128}
ALGORITHMS = {
    MaskablePPO: ON_POLICY | {"n_epochs": 1},
    PPO: ON_POLICY | {"n_epochs": 1},
    TRPO: ON_POLICY | {"n_critic_updates": 1},
    A2C: SMALL | {"n_steps": 32},
    DQN: SMALL | {"buffer_size": 512, "train_freq": 32},
    QRDQN: SMALL | {"buffer_size": 512, "train_freq": 32},
}


def flat_envs(count=4):
    return make_vec_env("GolfTiny-v0", count, seed=0, wrapper_class=FlattenObservation)


def masked(env, **settings):
    return MaskablePPO("MultiInputPolicy", env, **ALGORITHMS[MaskablePPO] | settings)


class SavesStatistics(BaseCallback):
    """As RL Zoo does at each new best model, and again when training ends."""

    def _on_step(self):
        Path("run/GolfTiny-v0").mkdir(exist_ok=True)
        self.training_env.save("run/GolfTiny-v0/vecnormalize.pkl")
        return True


@pytest.mark.filterwarnings("ignore:.*has done only")
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_zip_that_the_libraries_callbacks_save_is_judged(algorithm):
    """Checkpoints with their own statistics, and RL Zoo's checkpoint, best model and last model."""
    envs = VecNormalize(flat_envs())
    model = algorithm("MlpPolicy", envs, **ALGORITHMS[algorithm])
    keeps_best = MaskableEvalCallback if algorithm is MaskablePPO else EvalCallback
    on_new_best = SavesStatistics()
    callbacks = [
        CheckpointCallback(40, "checkpoints", save_vecnormalize=True),
        CheckpointCallback(40, "run"),
        keeps_best(VecNormalize(flat_envs(1)), on_new_best, None, 1, 40, None, "run", verbose=0),
    ]
    model.learn(256, callbacks).save("run/GolfTiny-v0")
    on_new_best.on_step()
    zips = sorted(Path().glob("*/*.zip"))
    *_, last, live = benchmark([*zips, "run/GolfTiny-v0.zip", model], **FEW)
    assert (len(zips), last.outcomes.tolist()) == (4, live.outcomes.tolist())


@pytest.mark.parametrize("normalizes", [False, True])
def test_a_model_that_was_evaluated_on_its_own_env_and_then_saved_is_judged(normalizes):
    envs = VecNormalize(flat_envs()) if normalizes else flat_envs()
    model = MaskablePPO("MlpPolicy", envs, **ALGORITHMS[MaskablePPO]).learn(768)
    # Its best moves are then far better than its samples.
    model.policy.action_net.bias.data[7] = -0.1
    evaluate_with_masks(model, envs, n_eval_episodes=32)
    model.save("model")
    if normalizes:
        envs.save("vecnormalize.pkl")
    live, saved = benchmark([model, "model.zip"], **FEW)
    assert live.outcomes.tolist() == saved.outcomes.tolist()


@pytest.mark.parametrize("place", ["vecnormalize.pkl", "other/vecnormalize.pkl"])
def test_the_statistics_of_another_run_are_refused_and_the_advice_leads_out(place):
    own, other = (
        MaskablePPO(
            "MlpPolicy", VecNormalize(flat_envs()), **ALGORITHMS[MaskablePPO] | {"seed": seed}
        )
        for seed in (1, 2)
    )
    own.learn(128).save("best_model")
    Path("other").mkdir()
    other.learn(128).get_env().save(place)
    with pytest.raises(ValueError, match="Save the two together"):
        benchmark("best_model.zip", **FEW)
    own.get_env().save(place)
    assert benchmark("best_model.zip", **FEW)[0].games == 10


def test_statistics_saved_with_a_zip_are_taken_though_its_label_names_no_env():
    envs = VecNormalize(flat_envs())
    model = MaskablePPO("MlpPolicy", envs, **ALGORITHMS[MaskablePPO]).learn(128)
    del model.action_space.golf_label["id"]  # as in a zip from 0.6.0
    model.save("model")
    envs.save("vecnormalize.pkl")
    live, saved = benchmark([model, "model.zip"], **FEW)
    assert live.outcomes.tolist() == saved.outcomes.tolist()


def test_the_statistics_of_a_dict_observation_must_be_the_models_own():
    def trained(seed):
        envs = make_vec_env("GolfTiny-v0", 4, seed=seed, wrapper_class=MaskInObservation)
        return masked(VecNormalize(envs, norm_obs_keys=["observation"]), seed=seed).learn(128)

    own, other = trained(1), trained(2)
    own.save("model")
    other.get_env().save("vecnormalize.pkl")
    with pytest.raises(ValueError, match="Save the two together"):
        benchmark("model.zip", **FEW)
    own.get_env().save("vecnormalize.pkl")
    assert benchmark("model.zip", **FEW)[0].games == 10


def test_a_model_that_trained_on_two_sizes_under_a_wrapper_passes_the_check_of_its_record():
    model = masked(Shaped(gymnasium.make("GolfSmall-v0")), n_steps=256).learn(256)
    model.set_env(Shaped(gymnasium.make("GolfTiny-v0")))
    assert benchmark(model.learn(256), size="tiny", **FEW)[0].warnings == ()


def test_a_model_that_counts_cards_passes_the_check_of_its_record():
    masked(gymnasium.make("GolfTiny-v0", count_cards=True), n_steps=256).learn(256).save("model")
    assert benchmark("model.zip", **FEW)[0].count_cards


class Shaped(gymnasium.Wrapper):
    def step(self, action):
        obs, reward, *rest = self.env.step(action)
        return obs, reward / 10, *rest


def test_the_callback_goes_on_after_an_evaluation_under_a_reward_wrapper():
    model = masked(Shaped(gymnasium.make("GolfTiny-v0")), n_steps=128).learn(256)
    model.policy.action_net.bias.data[7] = -0.1
    evaluate_with_masks(model, model.get_env(), n_eval_episodes=30)
    callback = BenchmarkCallback(64, **FEW)
    model.learn(128, callback, reset_num_timesteps=False)
    assert list(callback.results) == [320, 384]


def no_early_draws(env):
    mask = env.unwrapped.action_masks()
    return mask & ((np.arange(8) < 7) | (not mask[:7].any()))


@pytest.mark.parametrize(
    ("batch", "game"),
    [
        (DummyVecEnv, {"size": "tiny", "starts": range(1_000_001, 1_001_001)}),
        pytest.param(
            lambda makers: SubprocVecEnv(makers, "fork"), {"size": "tiny"}, marks=pytest.mark.posix
        ),
        (lambda makers: makers[0](), {"size": "full"}),  # which gets a Monitor, and almost no wins
    ],
)
def test_a_zip_that_trained_under_its_own_mask_is_refused_and_the_advice_leads_out(batch, game):
    envs = batch([lambda: ActionMasker(gymnasium.make("Golf-v0", **game), no_early_draws)])
    model = masked(envs, n_steps=768, batch_size=768).learn(768)
    model.save("model")
    envs.close()
    with pytest.raises(ValueError, match=r"end of its training.*give it an act\(obs, mask\)"):
        benchmark("model.zip", **FEW)

    class AsTrained:
        def act(self, obs, mask):
            mask[:, 7] &= ~mask[:, :7].any(axis=1)
            return model.predict(obs, action_masks=mask, deterministic=True)[0]

    assert benchmark(AsTrained(), size=game["size"], count_cards=False, **FEW)[0].illegal_moves == 0


class Legalises(gymnasium.Wrapper):
    def step(self, action):
        mask = self.unwrapped.action_masks()
        return self.env.step(action if mask[action] else mask.argmax())


def test_a_dqn_whose_wrapper_replaced_its_illegal_moves_is_refused():
    env = Legalises(gymnasium.make("GolfTiny-v0"))
    model = DQN("MultiInputPolicy", env, **ALGORITHMS[DQN]).learn(1024)
    model.save("model")
    for agent in (model, "model.zip"):
        with pytest.raises(ValueError, match=r"wins \d% of games here, but won \d\d%"):
            benchmark(agent, **FEW)


def test_a_model_that_went_on_to_another_size_needs_its_game_stated():
    masked(golf_agents.GolfVecEnv(8, size="tiny")).learn(256).save("first")
    model = MaskablePPO.load("first", golf_agents.GolfVecEnv(8, size="small"))
    with pytest.raises(ValueError, match="state which size"):
        benchmark(model, **FEW)
    model.learn(256).save("larger")
    with pytest.raises(ValueError, match="'small' or 'tiny'; give env=, or state which size"):
        benchmark("larger.zip", **FEW)
    assert benchmark("larger.zip", size="small", **FEW)[0].warnings == ()


def test_a_model_that_went_on_to_a_smaller_size_is_not_taken_for_a_wrapped_one():
    first = masked(golf_agents.GolfVecEnv(8, size="medium"), learning_rate=0)
    first.policy.action_net.bias.data[7] = -9
    first.save("first")
    MaskablePPO.load("first", golf_agents.GolfVecEnv(8, size="tiny")).learn(1024).save("smaller")
    assert benchmark("smaller.zip", size="tiny", **FEW)[0].warnings == ()


def test_runs_and_models_that_differ_in_a_setting_do_not_pass_for_seeds():
    run = {
        "size": "tiny",
        "n_envs": 16,
        "batch_size": 128,
        "width": 8,
        "steps": 256,
        "eval_deals": 0,
    }
    golf_agents.train("ppo", out="a", seed=1, **run)
    golf_agents.train("ppo", out="b", seed=2, reward="win", policy="mlp", count_cards=False, **run)
    for group in (["a", "b"], ["a/model.zip", "b/model.zip"], ["a", "b/model.zip"]):
        with pytest.warns(UserWarning, match="differ in .*count_cards.*reward"):
            benchmark({"Mine": group}, **FEW)


def test_a_new_model_begins_the_callbacks_curve_again_and_a_resumed_model_goes_on_with_it():
    def learn(model, steps, **keywords):
        callback = BenchmarkCallback(10**6, out="a", skills=False, **FEW)
        model.learn(steps, callback, **keywords).save("model")
        return Curve.read("a").steps.tolist()

    def envs():
        return golf_agents.GolfVecEnv(4, size="tiny")

    assert learn(masked(envs()), 128) == [128]
    assert learn(MaskablePPO.load("model", envs()), 128, reset_num_timesteps=False) == [128, 256]
    with pytest.warns(UserWarning, match="the curve was another model's"):
        assert learn(masked(envs(), seed=1), 384) == [384]
    (earlier,) = Path("a").glob("curve-earlier-*")
    assert Curve.read(earlier).steps.tolist() == [128, 256]
