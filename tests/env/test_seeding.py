import copy
import json
import pickle

import numpy as np
import pytest
from plain_golf import plain

from golf_env import GolfEnv, GolfVectorEnv
from golf_env.errors import InputError
from golf_env.seeding import game_seeds

EITHER = pytest.mark.parametrize(
    "make", [GolfEnv, lambda: GolfVectorEnv(3)], ids=["single", "batch"]
)


def next_deals(env):
    return plain([env.reset(), env.reset()])


@EITHER
@pytest.mark.parametrize("given_a_generator", [False, True])
def test_the_generators_state_carries_the_next_deals(make, given_a_generator):
    env, other = make(), make()
    env.reset(seed=1)
    if given_a_generator:
        env.np_random = np.random.default_rng(5)
    env.reset()
    state = json.loads(json.dumps(env.np_random.bit_generator.state))
    expected = next_deals(env)
    assert expected[0] != expected[1]
    for restored in (other, env):
        restored.np_random.bit_generator.state = state
        assert next_deals(restored) == expected


@EITHER
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda rng: pickle.loads(pickle.dumps(rng))])
def test_a_copy_of_the_generator_carries_the_next_deals(make, clone):
    env, other = make(), make()
    env.reset(seed=1)
    other.np_random = clone(env.np_random)
    assert next_deals(other) == next_deals(env)


@EITHER
def test_the_seed_of_an_unseeded_env_deals_its_games_again(make):
    env = make()
    first = plain(env.reset())
    assert first == plain(make().reset(seed=env.np_random_seed)) != plain(make().reset())


@EITHER
def test_a_wrappers_draws_are_numpys_own_and_leave_the_seeded_deals_alone(make):
    env, other = make(), make()
    env.reset(seed=1), other.reset(seed=1)
    assert env.np_random.random() == np.random.default_rng(1).random()
    assert next_deals(env) == next_deals(other)


def test_a_batchs_state_also_carries_its_automatic_resets_but_not_to_another_size():
    envs, others = (GolfVectorEnv(3, max_episode_steps=1) for _ in range(2))
    envs.reset(seed=[4, None, 6], options={"deal": 1}), others.reset(options={"deal": 1})
    others.np_random.bit_generator.state = envs.np_random.bit_generator.state
    assert plain([envs.step([7] * 3) for _ in range(4)]) == plain(
        [others.step([7] * 3) for _ in range(4)]
    )
    single = GolfEnv()
    single.np_random.bit_generator.state = envs.np_random.bit_generator.state
    with pytest.raises(InputError, match="the state of 3 games"):
        single.reset()


@pytest.mark.parametrize("seed", [10, [10, 11, 12]])
def test_a_partial_reset_seeds_only_its_own_games(seed):
    second = 11 if isinstance(seed, list) else game_seeds(10, 3)[1]
    envs, singles = GolfVectorEnv(3), [GolfEnv() for _ in range(3)]
    envs.reset(seed=[0, 1, 2])
    envs.reset(seed=seed, options={"reset_mask": np.array([False, True, False])})
    for env, its_seed in zip(singles, (0, second, 2), strict=True):
        env.reset(seed=its_seed)
    assert envs.reset()[0]["tableau"].tolist() == [
        env.reset()[0]["tableau"].tolist() for env in singles
    ]
