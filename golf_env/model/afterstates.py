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

_AT_ONCE = 10_000  # positions, so that a result that will not fit is noticed early


class Afterstates(NamedTuple):
    """A row for each afterstate, sorted by `parent`. Every parent has at least one."""

    parent: np.ndarray  # int64 (m,): the row of `obs`
    observations: Arrays
    terminated: np.ndarray
    chains: (
        np.ndarray
    )  # int8 (m, longest): actions that lead there, padded with draws; at least one wide


def afterstates(
    obs: Mapping[str, Any],
    *,
    env: Any = None,
    rules: str | None = None,
    forced_play: bool | None = None,
    size: str | None = None,
) -> Afterstates:
    """Return every position that playing cards can reach and in which a draw is legal or the game is over.

    It takes one observation or a batch, with or without `unseen`. A position may be its own afterstate.
    Chains that leave the same tableau give one afterstate.

        ends = golf_env.afterstates(obs, env=env)
        action = ends.chains[value(ends.observations).argmax(), 0]
    """
    seen, variant, _ = checked_observations(
        obs, stated(env, rules=rules, forced_play=forced_play, size=size)
    )
    ends = _ends_of(seen, variant)
    parent, stock, waste, tableau, terminated, chains = _follow_chains(
        ends, seen.tableau, seen.stock
    )
    unseen = (
        {"unseen": seen.unseen.astype(np.int64).take(parent, axis=0)} if "unseen" in obs else {}
    )
    observations = {"stock": stock, "tableau": tableau, **unseen, "waste": waste}
    return Afterstates(parent, observations, terminated, chains)


def _ends_of(seen: Observations, variant: Variant) -> np.ndarray:
    """Return the rows of `list_ends`. With no card to draw, a chain goes on while it can."""
    must_play = (
        np.ones(len(seen.stock), bool) if variant.forced_play else np.logical_not(seen.stock)
    )
    parts = [
        list_ends(seen.tableau[:_AT_ONCE], seen.waste[:_AT_ONCE], variant.adjacency, must_play)
    ]
    check_rows(count := len(parts[0]))
    for first in range(_AT_ONCE, len(must_play), _AT_ONCE):
        rows = slice(first, first + _AT_ONCE)
        parts.append(
            list_ends(seen.tableau[rows], seen.waste[rows], variant.adjacency, must_play[rows])
        )
        parts[-1][:, 0] += first
        check_rows(count := count + len(parts[-1]))
    return np.concatenate(parts) if parts[1:] else parts[0]


@compiled
def _follow_chains(ends: np.ndarray, tableaus: np.ndarray, stocks: np.ndarray) -> tuple[Any, ...]:
    """Return each end's parent, stock, waste and tableau, whether its game is over, and its chain."""
    count, longest = len(ends), 1
    for row in range(count):
        longest = max(longest, chain_length(ends[row, 1]))
    parent, stock, waste = (
        np.empty(count, np.int64),
        np.empty(count, np.int64),
        np.empty(count, np.int64),
    )
    left, is_over = np.empty((count, COLUMNS, DEPTH), np.int64), np.empty(count, np.bool_)
    chains = np.full((count, longest), DRAW, np.int8)
    for row in range(count):
        position, node, exposed = ends[row, 0], ends[row, 1], 0
        parent[row], stock[row], waste[row] = position, stocks[position], waste_of(node)
        take_cards(tableaus[position], node, left[row])
        for column in range(COLUMNS):
            exposed |= left[row, column, 0]
        is_over[row] = (exposed == 0) | (stock[row] == 0)
        for place in range(chain_length(node)):
            chains[row, place] = move_of(ends[row], place)
    return parent, stock, waste, left.reshape(count, TABLEAU_CARDS), is_over, chains
