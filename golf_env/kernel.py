"""The rules of Golf, compiled: every env, single or batched, steps through these functions.

A game is one row of bytes, laid out by the offsets below. Checkpoints store these rows, so a new
layout needs a migration. Callers check actions before they get here.
"""

import functools
import math

import numpy as np

from golf_env import rules
from golf_env.cards import (
    ACTIONS,
    COLUMNS,
    DEPTH,
    DRAW,
    RANK_BITS,
    RANKS,
    STOCK_CARDS,
    SUITS,
    TABLEAU_CARDS,
)
from golf_env.system.compiled import inlined
from golf_env.variant import Variant

TABLEAU = 0  # 7 columns of 5 cards, exposed card first, then zeros
STOCK = TABLEAU + TABLEAU_CARDS  # the last of the first STOCK_LEFT cards is drawn next
WASTE = STOCK + STOCK_CARDS  # the waste's top card
UNSEEN = WASTE + 1  # how many of each rank the stock holds
STOCK_LEFT = UNSEEN + RANKS
STROKES = STOCK_LEFT + 1
LEGAL = STROKES + 1  # bit `a` is set if action `a` is legal; 0 once the game is over
ILLEGAL_STREAK = LEGAL + 1  # illegal moves in a row
ROW_BYTES = ILLEGAL_STREAK + 1

STROKES_REWARD, ACTIVITY_REWARD, WIN_REWARD, BLEND_REWARD = range(len(rules.ENV_REWARDS))

# The kernel takes a variant as one *table*: its adjacency table, and then these. REPLACES says
# whether an illegal move is replaced by the first legal move.
FORCED, DECK_CARDS, COLUMNS_DEALT, DEPTH_DEALT, STOCK_DEALT, REPLACES = range(RANKS + 1, RANKS + 7)

_GOLDEN_STEP = np.uint64(0x9E3779B97F4A7C15)
# For each value of LEGAL, its action mask as one uint64, in which each bit has become a byte.
_MASKS = np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").view(np.uint64)
# For each value of LEGAL, its first action.
_FIRST_LEGAL = _MASKS.view(np.uint8).reshape(-1, ACTIONS).argmax(axis=1)


@functools.cache
def table_of(variant: Variant, illegal: str = "penalize") -> np.ndarray:
    size = variant.shape
    dealt = (SUITS * size.ranks, size.columns, size.depth, size.stock)
    replaces = illegal == "first"
    return np.array([*variant.adjacency, variant.forced_play, *dealt, replaces], np.uint16)


@inlined
def _mixed(state: np.uint64) -> np.uint64:
    """Mix the state's bits, as SplitMix64 does.

    Seeded deals are part of the contract, so they cannot depend on numpy's streams.
    """
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def _random_place(state: np.uint64, last: int) -> np.uint64:
    """Draw from 0 to `last`, which is below 64.

    Scaling 58 random bits leaves a bias below 2**-52.
    """
    return (_mixed(state) >> np.uint64(6)) * np.uint64(last + 1) >> np.uint64(58)


@inlined
def _find_legal(game: np.ndarray, table: np.ndarray) -> None:
    playable = np.int64(table[game[WASTE] & RANK_BITS])
    legal = np.int64(0)
    for column in range(COLUMNS):
        legal |= (playable >> (game[TABLEAU + column * DEPTH] & RANK_BITS) & 1) << column
    may_draw = (game[STOCK_LEFT] > 0) & (game[STROKES] > 0) & ((table[FORCED] == 0) | (legal == 0))
    game[LEGAL] = legal | may_draw << DRAW


@inlined
def _open(game: np.ndarray, strokes: int, table: np.ndarray) -> None:
    for rank in range(RANKS):
        game[UNSEEN + rank] = 0
    for place in range(game[STOCK_LEFT]):
        game[UNSEEN - 1 + (game[np.uint64(STOCK + place)] & RANK_BITS)] += 1
    game[STROKES] = strokes
    game[ILLEGAL_STREAK] = 0
    _find_legal(game, table)


@inlined
def begin(game: np.ndarray, table: np.ndarray) -> None:
    """Start a game whose cards and STOCK_LEFT are in place, by deriving the rest of its row."""
    strokes = 0
    for place in range(TABLEAU_CARDS):
        strokes += game[TABLEAU + place] != 0
    _open(game, strokes, table)


@inlined
def _spread_out(game: np.ndarray, table: np.ndarray) -> None:
    """Move a smaller deck from the row's start to its places.

    The last card moves first, so that no card is overwritten.
    """
    unplaced = np.int64(table[DECK_CARDS])
    for place in range(WASTE, -1, -1):
        if place >= STOCK:
            is_dealt = place == WASTE or place - STOCK < table[STOCK_DEALT]
        else:
            is_dealt = place // DEPTH < table[COLUMNS_DEALT] and place % DEPTH < table[DEPTH_DEALT]
        unplaced -= is_dealt
        game[np.uint64(place)] = game[np.uint64(unplaced)] if is_dealt else 0


@inlined
def deal(game: np.ndarray, generators: np.ndarray, index: int, table: np.ndarray) -> None:
    """Deal at random, by inside-out Fisher-Yates."""
    state = generators[index]
    for place in range(table[DECK_CARDS]):
        state += _GOLDEN_STEP
        other = _random_place(state, place)
        game[np.uint64(place)] = game[other]
        game[other] = (place & 3) << 4 | ((place >> 2) + 1)
    generators[index] = state
    if table[DECK_CARDS] <= WASTE:
        _spread_out(game, table)
    game[STOCK_LEFT] = table[STOCK_DEALT]
    _open(game, table[COLUMNS_DEALT] * table[DEPTH_DEALT], table)


@inlined
def _take_card(game: np.ndarray, action: int) -> None:
    """Play a column or draw.

    The processor would often guess a branch between the two wrong, so both parts always run.
    """
    draws = np.int64(action == DRAW)
    plays = 1 - draws
    top = TABLEAU + action * DEPTH  # For a draw, `top` lies in the stock.
    left = game[STOCK_LEFT] - draws
    card = game[np.uint64(top + draws * left)]
    for depth in range(DEPTH - 1):
        game[np.uint64(top + depth)] = game[np.uint64(top + depth + plays)]
    game[np.uint64(top + DEPTH - 1)] *= draws
    game[WASTE] = card
    game[STOCK_LEFT] = left
    game[STROKES] -= plays
    game[UNSEEN - 1 + (card & RANK_BITS)] -= draws


@inlined
def _final_reward(strokes: int, reward: int) -> float:
    if reward == STROKES_REWARD:
        return float(-np.int64(strokes))
    if reward == BLEND_REWARD:
        return (strokes == 0) + math.exp(strokes / -rules.BLEND_STROKES)
    if strokes > 0:
        return 0.0
    return float(rules.WIN_POINTS) if reward == ACTIVITY_REWARD else 1.0


@inlined
def _is_legal(game: np.ndarray, action: int) -> bool:
    return game[LEGAL] >> action & 1 == 1


@inlined
def _as_taken(game: np.ndarray, action: int, table: np.ndarray) -> int:
    """Return the action that the game takes when it is given this action."""
    if not _is_legal(game, action) and table[REPLACES]:
        return _FIRST_LEGAL[game[LEGAL]]
    return action


@inlined
def move(game: np.ndarray, given: int, table: np.ndarray, reward: int) -> float:
    """Take an action in a game that is not over, and return its reward."""
    game[ILLEGAL_STREAK] = 0 if _is_legal(game, given) else game[ILLEGAL_STREAK] + 1
    action = _as_taken(game, given, table)
    if _is_legal(game, action):
        _take_card(game, action)
        _find_legal(game, table)
        paid = float(rules.CARD_POINTS * (reward == ACTIVITY_REWARD) * (action != DRAW))
    else:
        paid = rules.ILLEGAL_REWARD
        if game[ILLEGAL_STREAK] == rules.MAX_ILLEGAL_STREAK:
            game[LEGAL] = 0
    if game[LEGAL] == 0:
        paid += _final_reward(game[STROKES], reward)
    return paid


@inlined
def _show_tableau(game: np.ndarray, tableau: np.ndarray) -> None:
    # With a constant length, LLVM would unroll this loop and not vectorise it.
    for place in range(len(tableau)):
        tableau[place] = game[TABLEAU + place] & RANK_BITS


@inlined
def _shown_actions(game: np.ndarray) -> int:
    return game[LEGAL] or 255


@inlined
def observe(
    game: np.ndarray, tableau: np.ndarray, mask: np.ndarray
) -> tuple[int, int, int, bool, bool]:
    """Fill the two arrays, and return the rest of what a player sees.

    That is the waste, the stock, the strokes, whether the last move was illegal, and whether the
    game is over.
    """
    _show_tableau(game, tableau)
    shown = _shown_actions(game)
    for action in range(ACTIONS):
        mask[action] = shown >> action & 1
    erred = game[ILLEGAL_STREAK] > 0
    is_over = game[LEGAL] == 0
    return game[WASTE] & RANK_BITS, game[STOCK_LEFT], game[STROKES], erred, is_over


@inlined
def step(
    game: np.ndarray,
    action: int,
    table: np.ndarray,
    reward: int,
    tableau: np.ndarray,
    mask: np.ndarray,
) -> tuple[float, tuple[int, int, int, bool, bool]]:
    """`move` and `observe` in one call, since a call from Python costs more than both."""
    paid = move(game, action, table, reward)
    return paid, observe(game, tableau, mask)


@inlined
def _first_refused(games: np.ndarray, actions: np.ndarray, idle: np.ndarray, strict: bool) -> int:
    for index in range(len(games)):
        action = np.uint64(actions[index])
        legal = games[index, LEGAL]
        is_refused = (legal >> action) & 1 == 0 if strict else legal == 0
        # `or` would branch, and the processor would often guess that branch wrong.
        if (action >= ACTIONS) | (is_refused > idle[index]):
            return index
    return -1


@inlined
def move_batch(
    games: np.ndarray,
    actions: np.ndarray,
    idle: np.ndarray,
    table: np.ndarray,
    reward: int,
    strict: bool,
    rewards: np.ndarray,
    ended: np.ndarray,
    won: np.ndarray,
) -> int:
    """Move in all but the idle games, and return -1.

    If an action must raise an error, move in no game, and return the first such game's index.
    """
    refused = _first_refused(games, actions, idle, strict)
    for index in range(len(games) if refused < 0 else 0):
        if idle[index]:
            rewards[index] = 0.0
            ended[index] = False
            won[index] = False
        else:
            rewards[index] = move(games[index], actions[index], table, reward)
            ended[index] = games[index, LEGAL] == 0
            won[index] = games[index, STROKES] == 0
    return refused


@inlined
def as_taken_batch(games: np.ndarray, actions: np.ndarray, table: np.ndarray) -> None:
    """Turn each action into the one that its game would take. An action below zero stays."""
    for index in range(len(games)):
        if actions[index] >= 0:
            actions[index] = _as_taken(games[index], actions[index], table)


@inlined
def replay_batch(
    games: np.ndarray,
    actions: np.ndarray,
    owners: np.ndarray,
    table: np.ndarray,
    before: np.ndarray,
) -> None:
    """Take each action in the game that `owners` names, and keep that game as it stood `before`."""
    for index in range(len(actions)):
        game = games[owners[index]]
        for place in range(ROW_BYTES):
            before[index, place] = game[place]
        if actions[index] >= 0:
            move(game, actions[index], table, WIN_REWARD)


@inlined
def deal_batch(
    games: np.ndarray, generators: np.ndarray, chosen: np.ndarray, table: np.ndarray
) -> None:
    for index in range(len(games)):
        if chosen[index]:
            deal(games[index], generators, index, table)


@inlined
def begin_batch(games: np.ndarray, chosen: np.ndarray, table: np.ndarray) -> None:
    for index in range(len(games)):
        if chosen[index]:
            begin(games[index], table)


@inlined
def pick_batch(
    games: np.ndarray, generators: np.ndarray, chosen: np.ndarray, starts: np.ndarray
) -> None:
    """Give each chosen game one of `starts`, which are rows that have begun."""
    for index in range(len(games)):
        if chosen[index]:
            generators[index] += _GOLDEN_STEP
            start = _mixed(generators[index]) % np.uint64(len(starts))
            for place in range(ROW_BYTES):
                games[index, place] = starts[start, place]


@inlined
def shuffle_batch(games: np.ndarray, generators: np.ndarray, chosen: np.ndarray) -> None:
    """Put the stock of each chosen game in a uniformly random order."""
    for index in range(len(games)):
        if chosen[index]:
            stock = games[index, STOCK:]
            for place in range(1, games[index, STOCK_LEFT]):
                generators[index] += _GOLDEN_STEP
                other = _random_place(generators[index], place)
                stock[place], stock[other] = stock[other], stock[place]


@inlined
def observe_batch(
    games: np.ndarray,
    tableau: np.ndarray,
    masks: np.ndarray,
    numbers: np.ndarray,
    illegal: np.ndarray,
) -> None:
    """Fill the arrays with what a player sees of each game.

    `masks` is the int8 (n, 8) array, viewed as uint64 (n, 1). `numbers` (3, n) gets the waste, the
    stock and the strokes.
    """
    for index in range(len(games)):
        _show_tableau(games[index], tableau[index])
    for index in range(len(games)):
        game = games[index]
        masks[index, 0] = _MASKS[_shown_actions(game)]
        illegal[index] = game[ILLEGAL_STREAK] > 0
        numbers[0, index] = game[WASTE] & RANK_BITS
        numbers[1, index] = game[STOCK_LEFT]
        numbers[2, index] = game[STROKES]
