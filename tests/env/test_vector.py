import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import FilterObservation, FlattenObservation, TimeAwareObservation, vector
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_golf import RULES, plain

from golf_env import GolfVectorEnv, MaskInObservation, late_starts

KEYWORDS = st.fixed_dictionaries(
    {
        "rules": st.sampled_from(RULES),
        "reward": st.sampled_from(["strokes", "activity", "win", "blend"]),
        "forced_play": st.booleans(),
        "count_cards": st.booleans(),
        "starts": st.sampled_from([None, range(1, 6), late_starts(9, cards=3, stock=2)]),
        "reshuffle": st.booleans(),
        "max_episode_steps": st.sampled_from([None, 1, 3, 30]),
    }
)


def sync(mode, wrappers=(), **keywords):
    options = {"vector_kwargs": {"autoreset_mode": mode}, "wrappers": wrappers}
    return gymnasium.make_vec("Golf-v0", 3, vectorization_mode="sync", **options, **keywords)


def assert_alike(ours, theirs, mode, seed):
    rng, games = np.random.default_rng(seed), 0
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    seeds = [seed, seed + 1, seed + 2]
    assert plain(ours.reset(seed=seeds)) == plain(theirs.reset(seed=seeds))
    for _ in range(110):
        actions = (ours.unwrapped.action_masks() + 1.1 * rng.random((3, 8))).argmax(
            axis=1
        )  # a few are illegal
        outcome = ours.step(actions)
        assert plain(outcome) == plain(theirs.step(actions))
        assert outcome[0] in ours.observation_space
        ended = outcome[2] | outcome[3]
        games += ended.sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            resets = [envs.reset(options={"reset_mask": ended.copy()}) for envs in (ours, theirs)]
            assert plain(resets[0]) == plain(resets[1])
    assert games >= 3


@pytest.mark.parametrize("mode", AutoresetMode)
@settings(max_examples=15)
@given(keywords=KEYWORDS, seed=st.integers(0, 2**40))
def test_the_batch_returns_what_sync_returns(mode, keywords, seed):
    ours = gymnasium.make_vec("Golf-v0", 3, autoreset_mode=mode, **keywords)
    assert isinstance(ours, GolfVectorEnv)
    assert ours.autoreset_mode is ours.metadata["autoreset_mode"] is mode
    assert_alike(ours, sync(mode, **keywords), mode, seed)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_mask_in_observation_wraps_a_batch_as_it_wraps_each_game(mode):
    ours = MaskInObservation(gymnasium.make_vec("Golf-v0", 3, autoreset_mode=mode))
    assert_alike(ours, sync(mode, [MaskInObservation]), mode, 0)


def test_mask_in_observation_flattens_as_gymnasium_does():
    env = gymnasium.make("Golf-v0", count_cards=True)
    wrapped = MaskInObservation(env, observation_key="obs", mask_key="mask", mask_dtype=bool)
    (flat, _), (obs, info) = wrapped.reset(seed=2), env.reset(seed=2)
    assert flat["obs"].tolist() == gymnasium.spaces.flatten(env.observation_space, obs).tolist()
    assert flat["mask"].tolist() == info["action_mask"].tolist()
    assert (flat["obs"].dtype, flat["mask"].dtype) == (np.float32, bool)


@pytest.mark.parametrize("actions", [[7, 7, 8], [7, -1, 7], [7, 7], [7.0, 7.0, 7.0]])
def test_a_refused_step_moves_no_game(actions):
    envs = gymnasium.make_vec("Golf-v0", 3)
    envs.reset(seed=0)
    with pytest.raises(ValueError, match="action"):
        envs.step(actions)
    assert envs.step([7, 7, 7])[0]["stock"].tolist() == [15, 15, 15]


@pytest.mark.parametrize(
    "inner",
    [
        FlattenObservation,
        lambda env: FilterObservation(env, ["stock", "tableau"]),
        lambda env: FilterObservation(env, ["tableau"]),
        lambda env: TimeAwareObservation(env, flatten=False),
        lambda env: gymnasium.wrappers.FrameStackObservation(env, 2),
    ],
)
def test_mask_in_observation_flattens_what_another_wrapper_gives(inner):
    env, twin = (inner(gymnasium.make("Golf-v0", max_episode_steps=99)) for _ in range(2))
    wrapped = MaskInObservation(env)
    wrapped.reset(seed=2), twin.reset(seed=2)
    flat, (obs, *_, info) = wrapped.step(7)[0], twin.step(7)
    assert flat in wrapped.observation_space
    assert (
        flat["observation"].tolist()
        == gymnasium.spaces.flatten(twin.observation_space, obs).tolist()
    )
    assert flat["action_mask"].tolist() == info["action_mask"].tolist()


def test_mask_in_observation_wraps_a_batch_that_has_an_observation_wrapper():
    mode = AutoresetMode.NEXT_STEP
    ours = MaskInObservation(vector.FlattenObservation(gymnasium.make_vec("Golf-v0", 3)))
    assert_alike(ours, sync(mode, [MaskInObservation]), mode, 0)


def test_a_time_limit_truncates_on_its_last_step_and_no_step_follows_without_a_reset():
    envs = gymnasium.make_vec("Golf-v0", 4, max_episode_steps=3, autoreset_mode="Disabled")
    envs.reset(seed=0)
    assert [envs.step([7] * 4)[3].tolist() for _ in range(3)] == [
        [False] * 4,
        [False] * 4,
        [True] * 4,
    ]
    with pytest.raises(ResetNeeded, match="truncated"):
        envs.step([7] * 4)


@pytest.mark.parametrize("size", [10**9, 0, 2.0])
def test_a_batch_past_the_limit_is_refused(size):
    with pytest.raises(ValueError, match="num_envs must be a whole number from 1 to 1048576"):
        gymnasium.make_vec("Golf-v0", size)


def test_call_get_attr_and_set_attr_do_what_syncs_do():
    def use(envs):
        envs.reset(seed=[4, 5, 6])
        envs.step(np.full(3, 7))
        envs.set_attr("mine", [1, 2, 3])
        envs.set_attr("ours", "all")
        done = [envs.call("shuffle_stock", 5), envs.call("set_starts", starts=[2])]
        names = ("board_text", "action_masks", "render", "render_mode", "mine", "ours")
        done += [envs.get_attr(name) for name in (*names, "observation_space")]
        with pytest.raises(AttributeError):
            envs.get_attr("nothing")
        with pytest.raises(ValueError):
            envs.set_attr("mine", [1])
        return plain([*done, envs.reset()])

    ours, theirs = (
        gymnasium.make_vec("Golf-v0", 3, mode, render_mode="ansi") for mode in (None, "sync")
    )
    assert use(ours) == use(theirs)
    with pytest.raises(AttributeError, match="cannot set render_mode"):
        ours.set_attr("render_mode", "human")
    tableau = ours.reset(seed=4)[0]["tableau"]
    assert plain(theirs.reset(seed=list(ours.get_attr("np_random_seed")))[0]["tableau"]) == plain(
        tableau
    )


def test_an_observation_outside_its_space_gets_no_one_hot_form():
    env = gymnasium.make("Golf-v0")
    shifted = gymnasium.wrappers.TransformObservation(
        env, lambda obs: obs | {"waste": 14}, env.observation_space
    )
    with pytest.raises(ValueError, match="does not lie in its space"):
        MaskInObservation(shifted).reset()


def test_a_masked_reset_starts_the_step_count_again():
    for options in ({}, {"deal": 1}):
        envs = gymnasium.make_vec("Golf-v0", 2, max_episode_steps=3)
        envs.reset(seed=0)
        envs.step([7, 7])
        envs.reset(options={"reset_mask": np.array([True, False]), **options})
        assert [envs.step([7, 7])[3].tolist() for _ in range(2)] == [[False, False], [False, True]]


def test_a_list_of_infos_under_the_wrapper_is_refused_with_the_way_out():
    listed = gymnasium.wrappers.vector.DictInfoToList
    with pytest.raises(ValueError, match=r"DictInfoToList\(MaskInObservation"):
        MaskInObservation(listed(gymnasium.make_vec("Golf-v0", 2))).reset()
    assert len(listed(MaskInObservation(gymnasium.make_vec("Golf-v0", 2))).reset()[1]) == 2
