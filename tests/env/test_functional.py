"""The functional env in NumPy and torch. Its tests under compilers are in tests/integrations."""

import collections
import importlib.util
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from functional_checks import (
    REWARDS,
    SHAPES,
    VARIANTS,
    check_games,
    check_uniform,
    decks_of,
    noise_for,
    plain_games,
    stocks_of,
)
from plain_golf import plain
from scipy import stats

import golf_env
from golf_env import GolfFunctionalEnv


@pytest.fixture(params=["numpy", "torch"])
def convert(request):
    return pytest.importorskip(request.param).asarray


@pytest.mark.parametrize(
    "variant", VARIANTS, ids=lambda variant: "-".join(map(str, variant.values()))
)
def test_random_games_agree_with_plain_golf(variant, convert):
    for reward in REWARDS if variant["size"] == "tiny" else [REWARDS[VARIANTS.index(variant) % 4]]:
        check_games(variant | {"reward": reward}, convert)


@pytest.mark.parametrize("place", range(len(VARIANTS)))
def test_games_with_illegal_moves_replaced_agree_with_plain_golf(place, convert):
    check_games(VARIANTS[place] | {"reward": REWARDS[place % 4], "illegal": "first"}, convert)


@pytest.mark.parametrize("size", SHAPES)
def test_no_game_is_shorter_than_the_shortest_game(size):
    env = GolfFunctionalEnv(size=size, illegal="first")
    state, actions = env.deal(noise_for(3000)), np.repeat([7, 0], 1500)
    ends = []
    for _ in range(env.shortest_game):
        state, _, terminated = env.step(state, actions)
        ends.append(terminated.any())
    assert ends == [False] * (SHAPES[size][-1] - 1) + [True]


@pytest.mark.parametrize("count_cards", [False, True])
def test_a_state_comes_back_from_a_plain_torch_load(count_cards):
    torch = pytest.importorskip("torch")
    env, draws = GolfFunctionalEnv(size="tiny", count_cards=count_cards), torch.full((5,), 7)
    state = env.step(env.deal(torch.asarray(noise_for(5))), draws)[0]
    torch.save({"games": env.where(draws < 0, state, state)}, "checkpoint.pt")
    restored = torch.load("checkpoint.pt")["games"]
    assert plain(env.step(restored, draws)) == plain(env.step(state, draws))
    assert plain(env.step(list(restored), draws)) == plain(env.step(state, draws))


@pytest.mark.parametrize("reward", REWARDS)
@pytest.mark.parametrize("illegal", ["penalize", "first"])
def test_a_single_game_has_the_dtypes_of_a_batch(reward, illegal):
    env = GolfFunctionalEnv(size="tiny", reward=reward, count_cards=True, illegal=illegal)
    first = env.from_observation(env.observe(env.deal(noise_for())), noise_for(seed=1))
    state, paid, _ = env.step(first, 7)
    numbers = (*first, *state, *env.observe(state).values())
    assert ({part.dtype.name for part in numbers}, paid.dtype) == ({"int32"}, np.float32)


def test_the_hundredth_illegal_move_in_a_row_ends_a_game():
    env, (twin,) = GolfFunctionalEnv(), plain_games(noise_for(1), "full")
    state, moves = env.deal(noise_for(1)[0]), [8] * 99 + [7] + [2**32 + 7] * 100
    for action in moves:
        state, reward, terminated = env.step(state, action)
        assert (reward, terminated) == (twin.step(action), not twin.legal())
    assert (reward, terminated) == (-36, True)
    assert plain(env.step(state, 7)) == plain((state, 0, True))


@pytest.mark.parametrize("size", SHAPES)
def test_deals_are_uniform(size, convert):
    check_uniform(decks_of(convert(noise_for(4000)), size))


def test_any_noise_deals_a_whole_deck_and_its_sign_has_no_bearing(convert):
    noise = np.vstack(
        [noise_for(5), np.zeros((1, 52), np.uint32), np.full((1, 52), 2**32 - 1, np.uint32)]
    )
    decks = decks_of(noise, "full")
    assert (np.sort(decks) == np.arange(52) // 4 + 1).all()
    for dtype in (np.int32, np.int64):
        assert (decks_of(convert(noise.astype(dtype)), "full") == decks).all()


@pytest.mark.parametrize("games", [(), (0,), (2, 3)])
@pytest.mark.parametrize("count_cards", [False, True])
def test_arrays_may_have_any_leading_axes_or_none(games, count_cards, convert):
    env = GolfFunctionalEnv(size="small", count_cards=count_cards)
    space = gymnasium.make("GolfSmall-v0", count_cards=count_cards).observation_space
    first = env.deal(convert(noise_for(*games)))
    state, reward, terminated = env.step(first, convert(np.full(games, 7, np.uint8)))
    obs = env.observe(env.where(terminated, first, state))
    assert [(key, part.shape) for key, part in obs.items()] == [
        (k, games + s.shape) for k, s in space.items()
    ]
    assert (obs["stock"] == 6).all()
    assert (reward.shape, env.action_mask(state).shape) == (games, (*games, 8))
    assert golf_env.flatten(obs).shape == (*games, gymnasium.spaces.flatdim(space))


def test_where_takes_whole_games(convert):
    env, one, other = GolfFunctionalEnv(count_cards=True), noise_for(7), noise_for(7, seed=1)
    condition = np.arange(7) % 3 == 0
    mixed = env.where(condition, env.deal(convert(one)), env.deal(convert(other)))
    assert plain(mixed) == plain(env.deal(np.where(condition[:, None], one, other)))


def test_results_stay_on_the_device_of_the_arrays():
    torch, env = pytest.importorskip("torch"), GolfFunctionalEnv(size="tiny", count_cards=True)
    noise = torch.zeros((3, 52), dtype=torch.int32, device="meta")
    state, reward, ended = env.step(env.deal(noise), np.full(3, 7))
    state = env.where(ended, env.from_observation(env.observe(state), noise), state)
    results = (*state, reward, env.action_mask(state), golf_env.flatten(env.observe(state)))
    assert {each.device.type for each in results} == {"meta"}


@pytest.mark.parametrize("size", ["tiny", "full"])
def test_from_observation_gives_the_position_of_the_gymnasium_env(size, convert):
    keywords = {"size": size, "count_cards": True, "forced_play": size == "full"}
    envs, env = gymnasium.make_vec("Golf-v0", 9, **keywords), GolfFunctionalEnv(**keywords)
    obs, info = envs.reset(seed=0)
    for seed in range(45):
        state = env.from_observation(obs, convert(noise_for(9, seed=seed)))
        assert plain((env.observe(state), env.action_mask(state))) == plain(
            (obs, info["action_mask"])
        )
        actions, is_live = info["action_mask"].argmax(1), ~info["action_mask"].all(1)
        obs, rewards, terminated, _, info = envs.step(actions)
        _, paid, ended = map(plain, env.step(state, actions))
        for game in np.flatnonzero(is_live & (actions != 7)):
            assert (paid[game], ended[game]) == (rewards[game], terminated[game])


def test_from_observation_gives_each_order_of_the_stock_equally_often(convert):
    env = GolfFunctionalEnv(size="tiny", count_cards=True)
    obs = {"tableau": [4] + [0] * 34, "waste": 1, "stock": 4, "unseen": [1, 0, 2, 0, 1] + [0] * 8}
    stocks = stocks_of(env.from_observation(obs, convert(noise_for(3000))), "tiny")
    assert (np.sort(stocks) == [1, 3, 3, 5]).all()
    orders = collections.Counter(map(tuple, stocks))
    assert (len(orders), stats.chisquare(list(orders.values())).pvalue > 0.001) == (12, True)


def test_nothing_that_is_shown_depends_on_the_order_of_the_stock():
    env = GolfFunctionalEnv(count_cards=True)
    true = env.step(env.deal(noise_for(20)), np.full(20, 7))[0]
    other = env.from_observation(env.observe(true), noise_for(20, seed=1))
    assert (stocks_of(true, "full") != stocks_of(other, "full")).any(axis=1).all()
    worlds = [
        env.from_observation(env.observe(each), noise_for(3, 20, seed=2)) for each in (true, other)
    ]
    assert plain(worlds[0]) == plain(worlds[1])


def test_wrong_input_is_refused_with_its_cause(convert):
    env, noise = GolfFunctionalEnv(count_cards=True), convert(noise_for(3))
    obs = env.observe(state := env.deal(noise))
    blind = {key: part for key, part in obs.items() if key != "unseen"}
    for call, cause in [
        (lambda: env.deal(noise[:, :51]), r"noise must be integral, of shape \(3, 52\)"),
        (lambda: env.deal(0), r"noise must be integral, of shape \(52,\)"),
        (lambda: env.deal(convert(np.zeros(52))), "noise .*float64"),
        (lambda: env.deal(convert(np.zeros(52, np.int16))), "32 random bits"),
        (lambda: env.step(state, [[7]] * 3), r"action .* shape \(3,\), not .* shape \(3, 1\)"),
        (lambda: env.step(state, [7.0] * 3), "action .*float"),
        (lambda: env.step(obs, [7] * 3), "needs a state, as deal returns it, not this dict"),
        (lambda: env.observe((state, obs)), "needs a state"),
        (lambda: GolfFunctionalEnv(illegal="raise"), "choose from 'penalize', 'first'"),
        (lambda: env.where([0, 1, 0], state, state), "condition must be bool"),
        (lambda: env.where([True] * 3, env.deal(noise[:2]), state), "first state"),
        (lambda: env.from_observation(blind, noise), "count_cards=True"),
        (lambda: env.from_observation(obs, noise[:2]), r"ends in \(3, 52\)"),
        (lambda: env.from_observation(obs, noise[0]), r"ends in \(3, 52\)"),
        (lambda: env.from_observation(state, noise), "own observation"),
        (lambda: golf_env.flatten(obs | {"waste": obs["waste"][:2]}), r"'waste' .* shape \(2,\)"),
        (
            lambda: golf_env.flatten(obs | {"unseen": obs["unseen"].T}),
            r"'unseen' .* shape \(13, 3\)",
        ),
        (lambda: GolfFunctionalEnv(size="tiny", rules="wrap"), "no King"),
        (lambda: GolfFunctionalEnv(reward="points"), "choose from"),
        (lambda: golf_env.make_gymnax("Golf-v1"), "choose from 'GolfTiny-v0'"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()


@pytest.mark.parametrize("count_cards", [False, True])
def test_flatten_keeps_the_library_and_takes_the_columns_of_a_trainers_buffer(count_cards, convert):
    envs = gymnasium.make_vec("Golf-v0", 4, count_cards=count_cards)
    obs = envs.reset(seed=0)[0]
    each = gymnasium.vector.utils.iterate(envs.observation_space, obs)
    expected = np.array(
        [gymnasium.spaces.flatten(envs.single_observation_space, one) for one in each]
    )
    for columns in ((), ("waste",), ("stock",), ("waste", "stock")):
        stored = {
            key: convert(part[:, None] if key in columns else part) for key, part in obs.items()
        }
        rows = golf_env.flatten(stored)
        assert type(rows) is type(stored["tableau"])
        np.testing.assert_array_equal(np.asarray(rows), expected.astype(np.float32), strict=True)


def test_flatten_refuses_a_numpy_value_that_has_no_place():
    with pytest.raises(ValueError, match="does not lie in its space"):
        golf_env.flatten(gymnasium.make("Golf-v0").reset(seed=0)[0] | {"waste": 14})


def test_without_gymnax_the_adapter_gives_the_install_command(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r'pip install "\.\[gymnax\]"'):
        golf_env.make_gymnax("Golf-v0")


def test_playing_in_numpy_loads_no_other_array_library():
    program = (
        "import sys, numpy, golf_env; env = golf_env.GolfFunctionalEnv();"
        "env.step(env.deal(numpy.arange(52)), 7); "
        "print({'torch', 'jax', 'pygame'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
