"""Solve a *relaxed* game, which has no stock to keep track of, and so only the heights `h` for a state.

A draw loses at once with a fixed chance. Otherwise it shows a rank `r` with its share `p[r]` of the unseen
cards, and is put back. A drawn card is played on if it can be. With `R` the ranks on which a column plays:

    play(h, w)  = max of value(h - c, card(c)) over the columns c that play on w
    draw(h)     = sum over r in R of p[r] * play(h, r)  /  (the odds of losing at once + sum over R of p[r])
    value(h, w) = max(play(h, w), draw(h))              under `forced_play`, the draw only if w is not in R

Its win chances are far below the real game's, but they put one position's chain ends in nearly the right
order, for about a thousandth of the work.
"""

import numpy as np

from golf_agents.solvers.hidden.plan import LANES, make_plan
from golf_agents.solvers.simd import aligned, larger, load, splat, store, total
from golf_env.cards import COLUMNS, RANKS
from golf_env.model.chains import unpack_taken
from golf_env.observations import Observations
from golf_env.system.compiled import inlined
from golf_env.variant import Variant

LOSING_ODDS = 1 / 3
_INNER = 3  # columns, whose heights make a block


@inlined
def _sweep(
    strides: np.ndarray,
    inner: np.ndarray,
    offsets: np.ndarray,
    outer: np.ndarray,
    plays_on: np.ndarray,
    shares: np.ndarray,
    forced: bool,
    ring: int,
    values: np.ndarray,
    draws: np.ndarray,
) -> None:
    """Fill `draws`. A vector has a lane for each rank of the waste, and `values` has the last `ring` of them.

    `inner` and `outer` hold the exposed ranks: of the first columns in a block, and of the others for each.
    """
    zero, chances = splat(np.float32(0)), load(shares, 0)
    for block in range(len(outer)):
        for index in range(len(inner)):
            h, play, playable = block * len(inner) + offsets[index], zero, zero
            for column in range(COLUMNS):
                rank = inner[index, column] if column < _INNER else outer[block, column - _INNER]
                after = values[np.uint64(((h - strides[column]) & (ring - 1)) * LANES + rank)]
                wastes = load(plays_on, rank * LANES)
                play, playable = larger(play, after * wastes), larger(playable, wastes)
            draw = total(chances * play) / (np.float32(LOSING_ODDS) + total(chances * playable))
            draws[np.uint64(h)] = draw = draw if h else np.float32(1)
            stop = draw - draw * playable if forced else splat(draw)
            store(values, (h & (ring - 1)) * LANES, larger(play, stop))


def _every_height(ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each set of heights of some of a plan's columns, in order, the exposed ranks and the cards left."""
    heights = np.indices(np.count_nonzero(ranks, axis=1)[::-1] + 1).reshape(len(ranks), -1)[::-1].T
    return np.ascontiguousarray(ranks[np.arange(len(ranks)), heights]), heights.sum(axis=1)


def relaxed_chances(seen: Observations, variant: Variant, ends: np.ndarray) -> np.ndarray:
    """Return the relaxed game's best win chance from each chain end."""
    adjacency, forced = variant.adjacency, variant.forced_play
    plan = make_plan(seen.tableau, seen.unseen, adjacency)
    (inner, cards), (outer, _) = (
        _every_height(plan.ranks[:_INNER]),
        _every_height(plan.ranks[_INNER:]),
    )
    # Heights with as many cards do not wait for each other, so the processor overlaps them.
    offsets = np.argsort(cards, kind="stable")
    plays_on, shares = np.zeros((RANKS + 1, LANES), np.float32), np.zeros(LANES, np.float32)
    plays_on[:, : RANKS + 1] = adjacency >> np.arange(RANKS + 1)[:, None] & 1
    shares[1 : RANKS + 1] = seen.unseen / max(seen.unseen.sum(), 1)
    ring = 1 << int(plan.strides[-2] + len(inner)).bit_length()
    values, draws = (
        aligned(np.zeros((ring + 1) * LANES, np.float32)),
        np.empty(plan.strides[-1], np.float32),
    )
    _sweep(
        plan.strides, inner[offsets], offsets, outer, plays_on, shares, forced, ring, values, draws
    )
    taken = unpack_taken(ends)[:, plan.order]
    return draws[len(draws) - 1 - taken @ plan.strides[:-1]].astype(float)
