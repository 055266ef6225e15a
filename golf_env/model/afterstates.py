"""`afterstates`: the positions at which a player can stop playing cards, and a chain to each."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from golf_env.batch import Arrays
from golf_env.cards import COLUMNS, DEPTH, DRAW, TABLEAU_CARDS
from golf_env.model.chain_ends import list_ends, move_of
from golf_env.model.chains import chain_length, take_cards, waste_of
from golf_env.model.limits import check_rows, checked_observations
from golf_env.observations import Observations
from golf_env.settings import stated
from golf_env.system.compiled import compiled
from golf_env.variant import Variant

# How many positions are handled at once, so that a result that will not fit is noticed early.
_AT_ONCE = 10_000


class Afterstates(NamedTuple):
    """A row for each afterstate, sorted by `parent`. Every parent has at least one."""

    parent: np.ndarray  # int64 (m,): the row of `obs`
    observations: Arrays
    terminated: np.ndarray
    # int8 (m, longest): the actions that lead there, padded with draws. It is at least one wide.
    chains: np.ndarray


def afterstates(
    obs: Mapping[str, Any],
    *,
    env: Any = None,
    rules: str | None = None,
    forced_play: bool | None = None,
    size: str | None = None,
) -> Afterstates:
    """Return the positions at which a player can stop playing cards.

    These are all the positions that playing cards can reach, and in which a draw is legal or the
    game is over.

    It takes one observation or a batch, with or without `unseen`. A position may be its own
    afterstate. Chains that leave the same tableau give one afterstate.

        ends = golf_env.afterstates(obs, env=env)
        action = ends.chains[value(ends.observations).argmax(), 0]
    """
    game = stated(env, rules=rules, forced_play=forced_play, size=size)
    seen, variant, _ = checked_observations(obs, game)
    ends = _ends_of(seen, variant)
    followed = _follow_chains(ends, seen.tableau, seen.stock)
    parent, stock, waste, tableau, terminated, chains = followed

    observations = {"stock": stock, "tableau": tableau}
    if "unseen" in obs:
        observations["unseen"] = seen.unseen.astype(np.int64).take(parent, axis=0)
    observations["waste"] = waste
    return Afterstates(parent, observations, terminated, chains)


def _ends_of(seen: Observations, variant: Variant) -> np.ndarray:
    """Return the rows of `list_ends`. With no card to draw, a chain goes on while it can."""
    if variant.forced_play:
        must_play = np.ones(len(seen.stock), bool)
    else:
        must_play = np.logical_not(seen.stock)

    ends = list_ends(seen.tableau[:_AT_ONCE], seen.waste[:_AT_ONCE], variant.adjacency, must_play)
    parts = [ends]
    count = len(ends)
    check_rows(count)
    for first in range(_AT_ONCE, len(must_play), _AT_ONCE):
        rows = slice(first, first + _AT_ONCE)
        ends = list_ends(seen.tableau[rows], seen.waste[rows], variant.adjacency, must_play[rows])
        ends[:, 0] += first
        parts.append(ends)
        count += len(ends)
        check_rows(count)
    return np.concatenate(parts) if len(parts) > 1 else parts[0]


@compiled
def _follow_chains(
    ends: np.ndarray, tableaus: np.ndarray, stocks: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return each end's parent, stock, waste, tableau, whether its game is over, and its chain."""
    count = len(ends)
    longest = 1
    for row in range(count):
        longest = max(longest, chain_length(ends[row, 1]))

    parent = np.empty(count, np.int64)
    stock = np.empty(count, np.int64)
    waste = np.empty(count, np.int64)
    left = np.empty((count, COLUMNS, DEPTH), np.int64)
    is_over = np.empty(count, np.bool_)
    chains = np.full((count, longest), DRAW, np.int8)

    for row in range(count):
        position = ends[row, 0]
        node = ends[row, 1]
        parent[row] = position
        stock[row] = stocks[position]
        waste[row] = waste_of(node)
        take_cards(tableaus[position], node, left[row])
        exposed = 0
        for column in range(COLUMNS):
            exposed |= left[row, column, 0]
        is_over[row] = (exposed == 0) | (stock[row] == 0)
        for place in range(chain_length(node)):
            chains[row, place] = move_of(ends[row], place)
    return parent, stock, waste, left.reshape(count, TABLEAU_CARDS), is_over, chains
