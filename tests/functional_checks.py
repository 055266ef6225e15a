"""Checks of the functional env that every array library must pass."""

import itertools

import numpy as np
from plain_golf import LETTERS, RULES, SMALLER, PlainGolf, board_text, plain
from pytest import approx
from scipy import stats

import golf_env
from golf_env.functional.env import Games

REWARDS = ("strokes", "activity", "win", "blend")
SHAPES = {"full": (13, 7, 5, 16)} | {size: shape[1:] for size, shape in SMALLER.items()}
_GAMES = [("full", rules) for rules in RULES] + [(size, "standard") for size in SMALLER]
VARIANTS = [
    {"size": size, "rules": rules, "forced_play": forced}
    for (size, rules), forced in itertools.product(_GAMES, (False, True))
]


def noise_for(*games, seed=0):
    return np.random.default_rng(seed).integers(2**32, size=(*games, 52), dtype=np.uint32)


def stocks_of(state, size):
    """Draw until nothing is left, and return the ranks that turn up: (..., cards)."""
    games = Games(*map(np.asarray, state))
    env = golf_env.GolfFunctionalEnv(size=size, count_cards=games.unseen.shape[-1] == 13)
    state, turned = tuple(games), []
    for _ in range(env.observe(state)["stock"].max()):
        state = env.step(state, np.full(games.waste.shape, 7))[0]
        turned.append(env.observe(state)["waste"])
    return np.stack(turned, -1)


def decks_of(noise, size):
    """Return the ranks that each row of noise deals: the columns, the waste, and then the stock."""
    env, (_, columns, depth, _) = (
        golf_env.GolfFunctionalEnv(size=size, count_cards=True),
        SHAPES[size],
    )
    obs = env.observe(state := env.deal(noise))
    tableau = (
        np.asarray(obs["tableau"])
        .reshape(-1, 7, 5)[:, :columns, :depth]
        .reshape(-1, columns * depth)
    )
    return np.hstack([tableau, np.asarray(obs["waste"])[:, None], stocks_of(state, size)])


def plain_games(noise, size, **keywords):
    _, columns, depth, _ = SHAPES[size]
    for deck in decks_of(noise, size):
        cards = [LETTERS[rank - 1] + "C" for rank in deck]
        piles = [cards[first : first + depth][::-1] for first in range(0, columns * depth, depth)]
        waste, *stock = cards[columns * depth :]
        yield PlainGolf(board_text(stock, waste, piles), **keywords)


def check_games(keywords, convert, compiled=lambda function: function, games=24):
    """Play at random, with illegal moves, until every game has had some steps after its end."""
    env, rng = golf_env.GolfFunctionalEnv(**keywords, count_cards=True), np.random.default_rng(1)

    @compiled
    def step(state, action):
        state, reward, terminated = env.step(state, action)
        return state, reward, terminated, env.observe(state), env.action_mask(state)

    twins, steps_after = list(plain_games(noise_for(games), **keywords)), 0
    state = compiled(env.deal)(convert(noise_for(games)))
    while steps_after < 2:
        legal = [twin.legal() for twin in twins]
        steps_after += not any(legal)
        eager = [
            each[rng.integers(max(len(each) - (rng.random() < 0.8), 1))] if each else 7
            for each in legal
        ]
        actions = np.where(rng.random(games) < 0.15, rng.integers(-2, 11, games), eager)
        paid = [
            twin.step(action) if twin.legal() else 0
            for twin, action in zip(twins, actions, strict=True)
        ]
        state, reward, terminated, obs, mask = step(state, convert(actions))
        assert {type(part) for part in (*state, reward, terminated, *obs.values(), mask)} == {
            type(state[0])
        }
        assert plain(reward) == approx(paid, abs=1e-5)
        assert plain(terminated) == [not twin.legal() for twin in twins]
        assert plain(mask) == [twin.mask() for twin in twins]
        seen = [twin.observation() for twin in twins]
        assert plain(obs) == {key: [each[key] for each in seen] for key in seen[0]}
    assert isinstance(reward, type(convert(actions)))
    assert [np.asarray(part).dtype for part in (reward, terminated, mask)] == [
        np.float32,
        bool,
        bool,
    ]
    assert keywords["size"] != "tiny" or any(not twin.strokes() for twin in twins)


def every_call(env, noise):
    first = env.deal(noise)
    state, reward, ended = env.step(first, noise[..., 0] % 9)
    state = env.where(reward < 0, first, env.from_observation(env.observe(state), noise))
    return state, reward, ended, env.action_mask(state), golf_env.flatten(env.observe(state))


def check_uniform(decks):
    """Each place holds each rank equally often.

    Each two places agree as often as chance says.
    """
    (count, cards), ranks = decks.shape, decks.shape[1] // 4
    assert (np.sort(decks) == np.arange(cards) // 4 + 1).all()
    is_rank = (decks[..., None] == np.arange(1, ranks + 1)).astype(np.float32)
    assert stats.chisquare(is_rank.sum(0, dtype=int), axis=1).pvalue.min() > 0.001 / cards
    agree = np.tensordot(is_rank, is_rank, ([0, 2], [0, 2]))[np.triu_indices(cards, 1)]
    low, high = stats.binom.interval(1 - 0.001 / len(agree), count, 3 / (cards - 1))
    assert low <= agree.min() <= agree.max() <= high
