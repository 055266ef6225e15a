"""`illegal="first"` in the compiled envs. The functional env's tests are with its others."""

import gymnasium
import numpy as np
import pytest
from functional_checks import REWARDS, VARIANTS
from plain_golf import PlainGolf, plain

import golf_agents
import golf_env

GAMES = 12


def single(**keywords):
    return gymnasium.make_vec("Golf-v0", GAMES, vectorization_mode="sync", **keywords)


def batch(**keywords):
    return gymnasium.make_vec("Golf-v0", GAMES, **keywords)


def started(make, keywords):
    """Return the boards, and a step that gives the observations, rewards, ends and errors."""
    if make:
        envs = make(**keywords)
        envs.reset(seed=3)

        def step(actions):
            obs, rewards, ended, _, info = envs.step(actions)
            return obs, rewards, ended, info["illegal"]

        return envs.unwrapped.call("board_text"), step

    pytest.importorskip("stable_baselines3")
    envs = golf_agents.GolfVecEnv(GAMES, **keywords)
    envs.seed(3), envs.reset()

    def step_as_sb3(actions):
        obs, rewards, ended, infos = envs.step(actions)
        for game in np.flatnonzero(ended):
            for key, part in infos[game]["terminal_observation"].items():
                obs[key][game] = part
        return obs, rewards, ended, [info["illegal"] for info in infos]

    return envs.env_method("board_text"), step_as_sb3


@pytest.mark.parametrize("make", [single, batch, None], ids=["single", "batch", "GolfVecEnv"])
@pytest.mark.parametrize("place", range(len(VARIANTS)))
def test_any_actions_play_as_in_plain_golf(make, place):
    keywords = VARIANTS[place] | {"reward": REWARDS[place % 4], "illegal": "first"}
    boards, step = started(make, keywords | {"count_cards": True})
    del keywords["size"]
    twins = dict(enumerate(PlainGolf(board, **keywords) for board in boards))
    rng, replaced = np.random.default_rng(place), 0
    while twins:
        actions = rng.integers(8, size=GAMES)
        obs, rewards, ended, erred = step(actions)
        for game, twin in list(twins.items()):
            assert erred[game] == (actions[game] not in twin.legal())
            assert rewards[game] == pytest.approx(twin.step(actions[game]), abs=1e-6)
            assert plain({key: part[game] for key, part in obs.items()}) == twin.observation()
            assert ended[game] == (not twin.legal())
            replaced += erred[game]
            if ended[game]:
                del twins[game]
    assert replaced > 3 * GAMES


@pytest.mark.parametrize("size", golf_env.SIZES.values())
def test_the_ids_still_penalize_by_default(size):
    env = gymnasium.make(size.env_id)
    before, info = env.reset(seed=0)
    after, reward, *_ = env.step(info["action_mask"].argmin())
    assert (plain(after), reward) == (plain(before), -1)
