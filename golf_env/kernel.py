"""The rules of Golf, compiled: every env, single or batched, steps through these functions.

A game is one row of bytes, laid out by the offsets below. Checkpoints store these rows, so a new
layout needs a migration. Callers check actions before they get here.
"""

import math

import numpy as np

from golf_env.cards import ACTIONS, COLUMNS, DEPTH, DRAW, RANK_BITS, RANKS, STOCK_CARDS, TABLEAU_CARDS
from golf_env.compiled import inlined
from golf_env.rules import BLEND_STROKES, CARD_POINTS, ENV_REWARDS, WIN_POINTS

TABLEAU = 0  # 7 columns of 5 cards, exposed card first, then zeros
STOCK = TABLEAU + TABLEAU_CARDS  # the last of the first STOCK_LEFT cards is drawn next
WASTE = STOCK + STOCK_CARDS  # the waste's top card
UNSEEN = WASTE + 1  # how many of each rank the stock holds
STOCK_LEFT = UNSEEN + RANKS
STROKES = STOCK_LEFT + 1
LEGAL = STROKES + 1  # bit `a` is set if action `a` is legal; 0 once the game is over
ILLEGAL_STREAK = LEGAL + 1  # illegal moves in a row
ROW_BYTES = ILLEGAL_STREAK + 1

STROKES_REWARD, ACTIVITY_REWARD, WIN_REWARD, BLEND_REWARD = range(len(ENV_REWARDS))
ILLEGAL_REWARD = -1.0
MAX_ILLEGAL_STREAK = 100

DECK_CARDS = WASTE + 1


@inlined
def _next_random(generators: np.ndarray, index: int) -> np.uint64:
    """SplitMix64. Seeded deals are part of the contract, so they cannot depend on numpy's streams."""
    generators[index] += np.uint64(0x9E3779B97F4A7C15)
    bits = generators[index]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def _random_place(generators: np.ndarray, index: int, last: int) -> np.uint64:
    """Draw from 0 to `last`, which is below 64. Scaling 58 random bits leaves a bias below 2**-52."""
    return (_next_random(generators, index) >> np.uint64(6)) * np.uint64(last + 1) >> np.uint64(58)


@inlined
def _find_legal(game: np.ndarray, adjacency: np.ndarray, forced: bool) -> None:
    playable = np.int64(adjacency[game[WASTE] & RANK_BITS])
    legal = np.int64(0)
    for column in range(COLUMNS):
        legal |= (playable >> (game[TABLEAU + column * DEPTH] & RANK_BITS) & 1) << column
    may_draw = (game[STOCK_LEFT] > 0) & (game[STROKES] > 0) & ((not forced) | (legal == 0))
    game[LEGAL] = legal | may_draw << DRAW


@inlined
def begin(game: np.ndarray, adjacency: np.ndarray, forced: bool) -> None:
    """Start a game whose cards and STOCK_LEFT are in place, by deriving the rest of its row."""
    for rank in range(RANKS):
        game[UNSEEN + rank] = 0
    for place in range(game[STOCK_LEFT]):
        game[UNSEEN + (game[STOCK + place] & RANK_BITS) - 1] += 1
    strokes = 0
    for place in range(TABLEAU_CARDS):
        strokes += game[TABLEAU + place] != 0
    game[STROKES] = strokes
    game[ILLEGAL_STREAK] = 0
    _find_legal(game, adjacency, forced)


@inlined
def deal(game: np.ndarray, generators: np.ndarray, index: int, adjacency: np.ndarray, forced: bool) -> None:
    """Deal at random, by inside-out Fisher-Yates."""
    for place in range(DECK_CARDS):
        other = _random_place(generators, index, place)
        game[place] = game[other]
        game[other] = (place & 3) << 4 | ((place >> 2) + 1)
    game[STOCK_LEFT] = STOCK_CARDS
    begin(game, adjacency, forced)


@inlined
def _play(game: np.ndarray, column: int) -> None:
    top = TABLEAU + column * DEPTH
    game[WASTE] = game[top]
    for depth in range(DEPTH - 1):
        game[top + depth] = game[top + depth + 1]
    game[top + DEPTH - 1] = 0
    game[STROKES] -= 1


@inlined
def _draw(game: np.ndarray) -> None:
    game[STOCK_LEFT] -= 1
    game[WASTE] = game[STOCK + game[STOCK_LEFT]]
    game[UNSEEN + (game[WASTE] & RANK_BITS) - 1] -= 1


@inlined
def _final_reward(strokes: int, reward: int) -> float:
    if reward == STROKES_REWARD:
        return float(-np.int64(strokes))
    if reward == BLEND_REWARD:
        return (strokes == 0) + math.exp(strokes / -BLEND_STROKES)
    if strokes > 0:
        return 0.0
    return float(WIN_POINTS) if reward == ACTIVITY_REWARD else 1.0


@inlined
def move(game: np.ndarray, action: int, adjacency: np.ndarray, forced: bool, reward: int) -> float:
    """Take an action in a game that is not over, and return its reward."""
    paid = 0.0
    if game[LEGAL] >> action & 1:
        game[ILLEGAL_STREAK] = 0
        if action == DRAW:
            _draw(game)
        else:
            _play(game, action)
            if reward == ACTIVITY_REWARD:
                paid += CARD_POINTS
        _find_legal(game, adjacency, forced)
    else:
        paid += ILLEGAL_REWARD
        game[ILLEGAL_STREAK] += 1
        if game[ILLEGAL_STREAK] == MAX_ILLEGAL_STREAK:
            game[LEGAL] = 0
    if game[LEGAL] == 0:
        paid += _final_reward(game[STROKES], reward)
    return paid


@inlined
def observe(game: np.ndarray, tableau: np.ndarray, mask: np.ndarray) -> tuple[int, int, int, bool, bool]:
    """Fill the two arrays, and return the waste, stock, strokes, and whether it was illegal and is over."""
    for place in range(TABLEAU_CARDS):
        tableau[place] = game[TABLEAU + place] & RANK_BITS
    over = game[LEGAL] == 0
    shown = 255 if over else game[LEGAL]
    for action in range(ACTIONS):
        mask[action] = shown >> action & 1
    return game[WASTE] & RANK_BITS, game[STOCK_LEFT], game[STROKES], game[ILLEGAL_STREAK] > 0, over


@inlined
def step(
    game: np.ndarray,
    action: int,
    adjacency: np.ndarray,
    forced: bool,
    reward: int,
    tableau: np.ndarray,
    mask: np.ndarray,
) -> tuple[float, tuple[int, int, int, bool, bool]]:
    """`move` and `observe` in one call, since a call from Python costs more than both."""
    paid = move(game, action, adjacency, forced, reward)
    return paid, observe(game, tableau, mask)


@inlined
def first_refused(games: np.ndarray, actions: np.ndarray, idle: np.ndarray, strict: bool) -> int:
    """Return the first game whose action must raise, or -1. An idle game is about to be dealt again."""
    for index in range(len(games)):
        action, legal = actions[index], games[index, LEGAL]
        if not 0 <= action < ACTIONS:
            return index
        is_over, is_illegal = legal == 0, (legal >> action) & 1 == 0
        if (is_over | (strict & is_illegal)) & (not idle[index]):  # `and` would branch, and often guess wrong
            return index
    return -1


@inlined
def move_batch(
    games: np.ndarray,
    actions: np.ndarray,
    idle: np.ndarray,
    adjacency: np.ndarray,
    forced: bool,
    reward: int,
    rewards: np.ndarray,
) -> None:
    for index in range(len(games)):
        rewards[index] = 0.0 if idle[index] else move(games[index], actions[index], adjacency, forced, reward)


@inlined
def deal_batch(
    games: np.ndarray, generators: np.ndarray, chosen: np.ndarray, adjacency: np.ndarray, forced: bool
) -> None:
    for index in range(len(games)):
        if chosen[index]:
            deal(games[index], generators, index, adjacency, forced)


@inlined
def begin_batch(games: np.ndarray, chosen: np.ndarray, adjacency: np.ndarray, forced: bool) -> None:
    for index in range(len(games)):
        if chosen[index]:
            begin(games[index], adjacency, forced)


@inlined
def pick_batch(games: np.ndarray, generators: np.ndarray, chosen: np.ndarray, starts: np.ndarray) -> None:
    """Give each chosen game one of `starts`, which are rows that have begun."""
    for index in range(len(games)):
        if chosen[index]:
            start = _next_random(generators, index) % np.uint64(len(starts))
            for place in range(ROW_BYTES):
                games[index, place] = starts[start, place]


@inlined
def shuffle_batch(games: np.ndarray, generators: np.ndarray, chosen: np.ndarray) -> None:
    """Put the stock of each chosen game in a uniformly random order."""
    for index in range(len(games)):
        if chosen[index]:
            stock = games[index, STOCK:]
            for place in range(1, games[index, STOCK_LEFT]):
                other = _random_place(generators, index, place)
                stock[place], stock[other] = stock[other], stock[place]


@inlined
def observe_batch(
    games: np.ndarray, tableau: np.ndarray, masks: np.ndarray, numbers: np.ndarray, illegal: np.ndarray
) -> None:
    """`numbers` (3, n) gets the waste, stock and strokes."""
    for i in range(len(games)):
        numbers[0, i], numbers[1, i], numbers[2, i], illegal[i], _ = observe(games[i], tableau[i], masks[i])
