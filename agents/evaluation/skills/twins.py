"""Whether an agent tells apart positions that differ only in the cards left in the stock.

*Twins* are two moves on one layout with the same tableau, waste and size of stock, so a player with
no memory must treat them alike. A pair's weight is the least loss that any one action has over the
two moves, divided by the number of twins that each move has. The pair counts +1 if both moves were
best, and -1 if both would have been best had they been exchanged.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from golf_agents.evaluation.values.moves import ScoredMoves
from golf_env.observations import position_keys

NEAR_TIE = 1e-4  # an action is among the best if it loses no more than this


class _Cases(NamedTuple):
    """Moves that met the same stock and took the same action are one case. Twins lie together."""

    views: np.ndarray  # (n,) equal for twins
    layouts: np.ndarray  # (n,)
    losses: np.ndarray  # (n, 8) of each action; infinite where it is illegal
    actions: np.ndarray  # (n,)
    moves: np.ndarray  # (n,) how many moves the case stands for
    twins: np.ndarray  # (n,) how many twins each of those moves has


def twin_sums(scored: ScoredMoves) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each layout, the weighted count of its pairs, and their whole weight."""
    cases = _cases(scored)
    is_best = cases.losses == 0
    counts = np.zeros(len(scored.games.deals))
    weights = np.zeros(len(scored.games.deals))
    for one, other in _pairs_in_conflict(cases.views, _as_bits(is_best)):
        least_loss = (cases.losses[one] + cases.losses[other]).min(axis=1)
        weight = least_loss * cases.moves[one] * cases.moves[other] / cases.twins[one]
        as_played = is_best[one, cases.actions[one]] & is_best[other, cases.actions[other]]
        exchanged = is_best[one, cases.actions[other]] & is_best[other, cases.actions[one]]
        np.add.at(counts, cases.layouts[one], weight * as_played - weight * exchanged)
        np.add.at(weights, cases.layouts[one], weight)
    return counts, weights


def _cases(scored: ScoredMoves) -> _Cases:
    """Leave out the twins for which one action is always best.

    Most twins are of that kind, and they have no weight.
    """
    moves = scored.moves
    losses = scored.best[:, None] - scored.scores
    best_actions = _as_bits(losses <= NEAR_TIE)

    rows = np.flatnonzero(moves.are_legal() & moves.have_choice())
    views = moves.views(scored.games.per_deal)
    _, view, sizes = np.unique(views[rows], return_inverse=True, return_counts=True)
    always_best = np.full(len(sizes), 255, np.uint8)
    np.bitwise_and.at(always_best, view, best_actions[rows])
    is_contested = always_best[view] == 0
    rows = rows[is_contested]
    view = view[is_contested]

    # A key begins with the view, highest byte first, so that sorting the keys keeps twins together.
    view_bytes = view.astype(">i8")[:, None].view(np.int8)
    keys = position_keys(view_bytes, moves.seen.unseen[rows], moves.actions[rows])
    _, firsts, times = np.unique(keys, return_index=True, return_counts=True)
    rows = rows[firsts]
    own_losses = np.nan_to_num(losses[rows], nan=np.inf)
    return _Cases(
        views=view[firsts],
        layouts=scored.layouts[rows],
        losses=np.where(own_losses <= NEAR_TIE, 0, own_losses),
        actions=moves.actions[rows],
        moves=times,
        twins=sizes[view[firsts]] - 1,
    )


def _as_bits(flags: np.ndarray) -> np.ndarray:
    """Turn bool (n, 8) into a byte for each row."""
    return np.packbits(flags.ravel())


def _pairs_in_conflict(
    views: np.ndarray, best_actions: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the pairs of twins that share no best action, a few at a time to bound the memory."""
    later_twins = np.searchsorted(views, views, side="right") - np.arange(len(views)) - 1
    ones = np.arange(len(views))
    for distance in range(1, later_twins.max(initial=0) + 1):
        ones = ones[later_twins[ones] >= distance]
        in_conflict = ones[best_actions[ones] & best_actions[ones + distance] == 0]
        yield in_conflict, in_conflict + distance
