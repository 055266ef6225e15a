"""The adapter under gymnax's own wrappers.

`make test-integrations` runs this with 0.0.9 and with 1.x.
"""

import importlib.metadata
import os

import jax
import numpy as np
import pytest
from functional_checks import check_uniform, stocks_of
from gymnax.environments import environment, spaces
from gymnax.wrappers import FlattenObservationWrapper, GymnaxToGymWrapper, LogWrapper
from plain_golf import LETTERS, PlainGolf, board_text, plain

import golf_agents
import golf_env

GAMES = 16


def keys(seed, count=GAMES):
    return jax.random.split(jax.random.key(seed), count)


def twin_of(state, **keywords):
    def names(ranks):
        return [LETTERS[rank - 1] + "C" for rank in ranks if rank]

    obs = plain(golf_env.GolfFunctionalEnv(size="tiny").observe(state))
    columns = [names(column[::-1]) for column in np.reshape(obs["tableau"], (7, 5))]
    stock = stocks_of(
        state._replace(legal=np.int32(255)), "tiny"
    )  # so that forced play lets it draw
    return PlainGolf(board_text(names(stock), *names([obs["waste"]]), columns), **keywords)


def test_the_gymnax_that_was_asked_for_is_the_one_in_use():
    assert importlib.metadata.version("gymnax").startswith(os.environ.get("GYMNAX_VERSION", "0."))


@pytest.mark.parametrize(
    ("count_cards", "forced_play", "stated"),
    [(True, False, {}), (False, True, {}), (False, False, {"illegal": "penalize"})],
)
def test_games_under_the_wrappers_agree_with_plain_golf_and_start_again(
    count_cards, forced_play, stated
):
    keywords = {"reward": "activity", "forced_play": forced_play} | stated
    inner, params = golf_env.make_gymnax("GolfTiny-v0", count_cards=count_cards, **keywords)
    keywords.setdefault("illegal", "first")
    env, rng = LogWrapper(FlattenObservationWrapper(inner)), np.random.default_rng(0)
    step, mask_of = jax.jit(jax.vmap(env.step, (0, 0, 0, None))), jax.jit(env.action_mask)
    obs, state = jax.vmap(env.reset, (0, None))(keys(0), params)
    twins, returns, finished = [None] * GAMES, np.zeros(GAMES), 0
    for move in range(1, 40):
        games = [
            jax.tree.map(lambda part, n=n: np.asarray(part)[n], state.env_state.game)
            for n in range(GAMES)
        ]
        twins = [twin or twin_of(game, **keywords) for twin, game in zip(twins, games, strict=True)]
        seen = [
            {k: v for k, v in twin.observation().items() if count_cards or k != "unseen"}
            for twin in twins
        ]
        assert plain(obs) == [plain(golf_env.flatten(each)) for each in seen]
        assert plain(mask_of(obs)) == [twin.mask() for twin in twins]
        actions = np.array([rng.choice([*twin.legal(), rng.integers(8)]) for twin in twins])
        obs, state, reward, ended, *truncated, info = step(keys(move), state, actions, params)
        assert plain(info["illegal"]) == [
            action not in twin.legal() for twin, action in zip(twins, actions, strict=True)
        ]
        assert plain(reward) == [
            twin.step(action) for twin, action in zip(twins, actions, strict=True)
        ]
        assert plain(ended) == plain(info["discount"] == 0) == [not twin.legal() for twin in twins]
        assert (plain(info["strokes"]), np.any(truncated)) == (
            [twin.strokes() for twin in twins],
            False,
        )
        returns += reward
        for game in np.flatnonzero(ended):
            assert info["returned_episode_returns"][game] == returns[game]
            twins[game], finished = None, finished + 1
        returns = np.where(ended, 0, returns)
    assert finished > GAMES / 2


def test_it_has_the_classes_and_spaces_that_trainers_test_for():
    env, params = golf_env.make_gymnax("Golf-v0", size="small", count_cards=True)
    box, actions = env.observation_space(params), env.action_space(params)
    assert isinstance(env, environment.Environment)
    assert (type(box), box.shape, box.low, box.high) == (spaces.Box, (586,), 0, 1)
    assert (type(actions), actions.n, env.num_actions) == (spaces.Discrete, 8, 8)
    assert golf_agents.Curve(env=LogWrapper(env)).variant.size == "small"
    as_gym = GymnaxToGymWrapper(env, params, seed=0)
    assert box.contains(as_gym.reset()[0]) and as_gym.step(7)[0].shape == (586,)
    with pytest.raises(ValueError, match=r"shape \(586,\), not float32 of shape \(521,\)"):
        env.action_mask(np.zeros(521, np.float32))


def test_a_state_answers_the_rest_of_the_interface():
    env, params = golf_env.make_gymnax("GolfTiny-v0")
    key = jax.random.key(0)
    _, first = env.reset(key, params)
    last, ended = first, False
    while not ended:
        _, last, _, ended, _ = env.step_env(key, last, 6, params)
    assert [plain(env.is_terminal(state, params)) for state in (first, last)] == [False, True]
    assert [plain(env.discount(state, params)) for state in (first, last)] == [1, 0]

    space, late = env.state_space(params), first.replace(time=params.max_steps_in_episode + 1)
    assert [bool(space.contains(state)) for state in (first, last, late)] == [True, True, False]
    assert (isinstance(first, environment.EnvState), env.name) == (True, "GolfTiny-v0")


def test_a_time_limit_of_the_users_own_ends_a_game():
    env, params = golf_env.make_gymnax("GolfTiny-v0")
    assert params.max_steps_in_episode > 100 * (35 + 16)
    params, ends = params.replace(max_steps_in_episode=3), []
    state = env.reset(jax.random.key(0), params)[1]
    for key in keys(1, 6):
        _, state, _, *ended, _ = env.step(key, state, 7, params)
        ends.append(plain(ended))
    assert ends == [[False] * (len(ended) - 1) + [is_last] for is_last in [False, False, True] * 2]


@pytest.mark.parametrize("are_split", [True, False])
def test_its_deals_are_uniform_even_from_the_keys_of_neighbouring_seeds(are_split):
    each = keys(0, 50_000) if are_split else jax.vmap(jax.random.PRNGKey)(np.arange(50_000))
    game = jax.vmap(golf_env.make_gymnax("Golf-v0")[0].reset)(each)[1].game
    obs = golf_env.GolfFunctionalEnv().observe(game)
    decks = np.column_stack([obs["tableau"], obs["waste"], stocks_of(game, "full")])
    check_uniform(decks)
    for shift in (0, 1):
        assert (decks[1:] == np.roll(decks[:-1], shift, 1)).mean() == pytest.approx(
            1 / 13, abs=0.001
        )
