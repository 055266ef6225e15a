"""`successors` and `afterstates`, held to the plain-Python Golf."""

import copy
from functools import partial

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_golf import RULES, SMALLER, PlainGolf, boards, plain, rank

import golf_env

VARIANTS = [("full", rules) for rules in RULES] + [(size, "standard") for size in SMALLER]
REWARDS = ("strokes", "activity", "win", "blend")
afterstates, successors = (
    partial(call, rules="standard") for call in (golf_env.afterstates, golf_env.successors)
)


def copy_of(game):
    twin = copy.copy(game)
    twin.stock, twin.columns = [*game.stock], [[*column] for column in game.columns]
    return twin


def met_in_play(size, rules, forced_play, reward="strokes", seeds=range(4)):
    """Every position of a few random games, with its last."""
    env, rng, games = gymnasium.make("Golf-v0", size=size), np.random.default_rng(0), []
    for seed in seeds:
        env.reset(seed=seed)
        games.append(PlainGolf(env.unwrapped.board_text(), rules, forced_play, reward))
        while legal := games[-1].legal():
            games.append(copy_of(games[-1]))
            games[-1].step(legal[0] if rng.random() < 0.7 else rng.choice(legal))
    return games


def batch(games, keys=("stock", "tableau", "unseen", "waste")):
    return {key: np.array([game.observation()[key] for game in games]) for key in keys}


def row_of(observations, row):
    return {key: part[row].tolist() for key, part in observations.items()}


def plain_successors(game, action):
    ranks = [rank(card) for card in game.stock]
    for drawn in sorted(set(ranks)) if action == 7 else [None]:
        after = copy_of(game)
        after.stock.sort(key=lambda card: rank(card) != drawn)
        reward, chance = after.step(action), ranks.count(drawn) / len(ranks) if drawn else 1
        yield chance, after.observation(), after.mask(), pytest.approx(reward), not after.legal()


def plain_afterstates(game):
    found, waiting, met = set(), [game], set()
    while waiting:
        game = waiting.pop()
        if 7 in game.legal() or not game.legal():
            found.add(tuple(game.observation()["tableau"]))
        for action in set(game.legal()) - {7}:
            after = copy_of(game)
            after.step(action)
            waiting += [after] * (repr(after.observation()) not in met)
            met.add(repr(after.observation()))
    return sorted(found)


def check_afterstates(games, **variant):
    ends = golf_env.afterstates(batch(games), **variant)
    assert sorted(ends.parent) == ends.parent.tolist()
    for parent, game in enumerate(games):
        tableaus = ends.observations["tableau"][ends.parent == parent]
        assert sorted(map(tuple, tableaus.tolist())) == plain_afterstates(game)
    for row, chain in enumerate(ends.chains.tolist()):
        game, plays = copy_of(games[ends.parent[row]]), [action for action in chain if action != 7]
        for action in plays:
            assert action in game.legal()
            game.step(action)
        assert (row_of(ends.observations, row), chain[: len(plays)]) == (game.observation(), plays)
        assert (ends.terminated[row], 7 in game.legal()) == (not game.legal(), bool(game.legal()))
    assert ends.chains.shape[1] == max(1, (ends.chains != 7).sum(axis=1).max())


@pytest.mark.parametrize("forced_play", [False, True])
@pytest.mark.parametrize(("size", "rules"), VARIANTS)
def test_the_model_is_the_plain_golfs_on_every_variant(size, rules, forced_play):
    variant = {"size": size, "rules": rules, "forced_play": forced_play}
    check_afterstates(met_in_play(**variant), **variant)
    for seed, reward in enumerate(REWARDS):
        met = met_in_play(**variant, reward=reward, seeds=[seed, seed + 4])
        moves = [(game, action) for game in met for action in game.legal()]
        games, actions = zip(*moves, strict=True)
        out = golf_env.successors(batch(games), list(actions), reward, **variant)
        expected = [
            (parent, *way) for parent, move in enumerate(moves) for way in plain_successors(*move)
        ]
        observations = [row_of(out.observations, row) for row in range(len(out.parent))]
        found = (
            out.parent,
            out.probability,
            observations,
            out.masks.tolist(),
            out.rewards,
            out.terminated,
        )
        assert list(zip(*found, strict=True)) == expected


@settings(max_examples=60)
@given(boards(most_stock=2), st.sampled_from(RULES), st.booleans())
def test_afterstates_are_the_plain_golfs_where_chains_are_long(text, rules, forced_play):
    check_afterstates([PlainGolf(text, rules, forced_play)], rules=rules, forced_play=forced_play)


def test_one_observation_gives_the_envs_own_types_and_is_left_as_it_was():
    obs, info = gymnasium.make_vec("Golf-v0", 1, count_cards=True).reset(seed=1)
    one, before = {key: part[0] for key, part in obs.items()}, plain(obs)
    for call in (
        afterstates,
        lambda seen: successors(seen, np.full(seen["stock"].shape, 7)),
    ):
        out = call(one)
        assert plain(out) == plain(call(obs))
        assert {key: part.dtype for key, part in out.observations.items()} == dict.fromkeys(
            obs, np.int64
        )
    assert (out.masks.dtype, plain(obs)) == (info["action_mask"].dtype, before)


def test_one_action_stands_for_a_whole_batch():
    obs, _ = gymnasium.make_vec("Golf-v0", 3, count_cards=True).reset(seed=1)
    assert plain(successors(obs, 7)) == plain(successors(obs, [7] * 3))


def test_a_chain_may_take_all_the_cards():
    ranks = np.arange(1, 36) % 13 + 1
    ends = golf_env.afterstates({"tableau": ranks, "waste": 1, "stock": 0}, rules="wrap")
    (chain,) = ends.chains[~ends.observations["tableau"].any(axis=1)].tolist()
    columns = [iter(column) for column in ranks.reshape(7, 5).tolist()]
    played = [1, *(next(columns[action]) for action in chain)]
    assert (len(chain), set(np.diff(played) % 13) - {1, 12}) == (35, set())


def test_only_a_draw_needs_unseen():
    games = [game for game in met_in_play("full", "standard", False) if set(game.legal()) - {7}]
    whole, blind, plays = (
        batch(games),
        batch(games, ("stock", "tableau", "waste")),
        [g.legal()[0] for g in games],
    )
    for call in (afterstates, lambda obs: successors(obs, plays)):
        expected = call(whole)
        del expected.observations["unseen"]
        assert plain(call(blind)) == plain(expected)
    with pytest.raises(ValueError, match="a draw needs 'unseen'"):
        successors(row_of(blind, 0), 7)


def test_an_empty_batch_has_no_rows_and_a_large_one_keeps_its_parents():
    obs, _ = gymnasium.make_vec("Golf-v0", 10_050, count_cards=True).reset(seed=0)
    none, last = ({key: part[start:] for key, part in obs.items()} for start in (10_050, 9_990))
    assert (afterstates(none).chains.shape, len(successors(none, []).parent)) == ((0, 1), 0)
    ends, expected = afterstates(obs), afterstates(last)
    assert (ends.parent[ends.parent >= 9_990] - 9_990).tolist() == expected.parent.tolist()


@pytest.mark.parametrize(
    ("actions", "keywords", "cause"),
    [
        ([7, 6], {}, r"observation 1: action 6 is illegal; the legal actions are \[.*7\]"),
        ([7, 8], {}, "action 8 is illegal"),
        ([-1, 7], {}, "action -1 is illegal"),
        ([7, 71], {}, "action 71 is illegal"),
        ([7.0, 7.0], {}, "whole-number"),
        ([7] * 3, {}, r"of shape \(2,\)"),
        ([7, 7], {"reward": "points"}, "reward"),
        ([7, 7], {"size": "tiny"}, "the tiny size has"),
    ],
)
def test_a_wrong_request_is_refused(actions, keywords, cause):
    obs, _ = gymnasium.make_vec("GolfSmall-v0", 2, count_cards=True).reset(seed=0)
    with pytest.raises(ValueError, match=cause):
        successors(obs, actions, **keywords)


def test_impossible_observations_finished_games_and_results_that_do_not_fit_are_refused(
    monkeypatch,
):
    games = met_in_play("full", "standard", False)
    with pytest.raises(golf_env.IllegalMoveError, match=r"^action 7 is illegal; the game is over"):
        successors(games[-1].observation(), 7)
    with pytest.raises(ValueError, match="must add up"):
        afterstates(games[0].observation() | {"stock": 3})
    monkeypatch.setattr("golf_env.system.memory.free_memory", lambda: 10**8)
    opening = batch([max(games[:9], key=lambda game: len(game.legal()))])
    for count in (10**10, 90_000):
        obs = {
            key: np.broadcast_to(part, (count, *part.shape[1:])) for key, part in opening.items()
        }
        with pytest.raises(ValueError, match="GB of memory"):
            afterstates(obs)
        with pytest.raises(ValueError, match="GB of memory"):
            successors(obs, np.broadcast_to(7, count))


def test_afterstates_count_the_last_positions_rows_against_the_memory(monkeypatch):
    obs = max(
        met_in_play("full", "standard", False)[:9], key=lambda game: len(game.legal())
    ).observation()
    assert len(afterstates(obs).parent) > 1
    monkeypatch.setattr("golf_env.model.limits._FEW_ROWS", 1)
    monkeypatch.setattr("golf_env.system.memory.free_memory", lambda: 0)
    with pytest.raises(ValueError, match="of memory"):
        afterstates(obs)


def test_the_sizes_are_public():
    for name, (env_id, *shape) in SMALLER.items():
        size = golf_env.SIZES[name]
        assert (size.env_id, [size.ranks, size.columns, size.depth, size.stock]) == (env_id, shape)
