import copy
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from plain_golf import PlainGolf, plain
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

import golf_agents
from golf_env import GolfEnv

SHORT = {"n_steps": 64, "n_epochs": 1, "seed": 0}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count_cards", [False, True])
def test_sb3s_checker_passes(count_cards):
    check_env(gymnasium.make("Golf-v0", count_cards=count_cards))


@pytest.mark.parametrize("count_cards", [False, True])
@pytest.mark.parametrize("algorithm", [PPO, MaskablePPO])
def test_a_stock_model_trains_and_its_zip_plays_as_it_does(algorithm, count_cards):
    model = algorithm(
        "MultiInputPolicy", gymnasium.make("Golf-v0", count_cards=count_cards), **SHORT
    ).learn(64)
    model.save("model")
    obs, info = gymnasium.make_vec("Golf-v0", 50, count_cards=True).reset(seed=0)
    masking = {"action_masks": info["action_mask"]} if algorithm is MaskablePPO else {}
    expected = model.predict(
        {key: obs[key] for key in model.observation_space}, deterministic=True, **masking
    )[0]
    assert golf_agents.load("model.zip").act(obs, info["action_mask"]).tolist() == expected.tolist()


def test_masked_training_in_subprocesses_with_evaluation_makes_no_illegal_move():
    envs = make_vec_env(
        "golf_env:Golf-v0", 2, env_kwargs={"illegal": "raise"}, vec_env_cls=SubprocVecEnv
    )
    env, strokes = gymnasium.make("Golf-v0", illegal="raise"), []
    env.reset(seed=7)
    judge = MaskableEvalCallback(
        Monitor(copy.deepcopy(env)), eval_freq=64, n_eval_episodes=3, verbose=0
    )
    model = MaskablePPO("MultiInputPolicy", envs, learning_rate=0, **SHORT).learn(
        128, callback=judge
    )
    envs.close()
    for _ in range(3):
        obs, _ = env.reset()
        twin = PlainGolf(env.unwrapped.board_text())
        while twin.legal():
            twin.step(
                action := int(model.predict(obs, action_masks=twin.mask(), deterministic=True)[0])
            )
            obs = env.step(action)[0]
        strokes.append(twin.strokes())
    assert judge.last_mean_reward == pytest.approx(-np.mean(strokes))


def test_golf_vec_env_returns_what_dummy_vec_env_returns():
    ours, theirs = (
        golf_agents.GolfVecEnv(3, count_cards=True),
        DummyVecEnv([lambda: GolfEnv(count_cards=True)] * 3),
    )
    ours.seed(theirs.seed(5))
    assert plain(ours.reset()) == plain(theirs.reset())
    games = 0
    for _ in range(120):
        masks = get_action_masks(ours)
        assert np.array_equal(masks, get_action_masks(theirs))
        outcome = ours.step(masks.argmax(axis=1))
        assert plain(outcome) == plain(theirs.step(masks.argmax(axis=1)))
        games += outcome[2].sum()
    assert games >= 6


def test_a_zip_that_is_damaged_or_from_another_env_is_refused(golf):
    PPO("MlpPolicy", "CartPole-v1").save("pole")
    Path("cut.zip").write_bytes(Path("pole.zip").read_bytes()[:500])
    assert "not trained on Golf-v0" in golf("benchmark pole.zip").complaint
    assert "damaged" in golf("benchmark cut.zip").complaint
