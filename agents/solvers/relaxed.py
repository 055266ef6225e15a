"""Solve a *relaxed* game, which has no stock to keep track of.

Its only state is the heights `h`. A draw loses at once with a fixed chance. Otherwise it shows a
rank `r` with its share `p[r]` of the unseen cards, and is put back. A drawn card is played on if it
can be. With `R` the ranks on which a column plays:

    play(h, w)  = max of value(h - c, card(c)) over the columns c that play on w
    draw(h)     = sum over r in R of p[r] * play(h, r)
                  / (the odds of losing at once + sum over R of p[r])
    value(h, w) = max(play(h, w), draw(h))

Under `forced_play`, the draw counts only if `w` is not in `R`.

The relaxed game's win chances are far below the real game's. But they put one position's chain ends
in nearly the right order, for about a thousandth of the work.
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
    """Fill `draws`.

    A vector has a lane for each rank of the waste, and `values` holds the last `ring` vectors.
    `inner` holds the exposed ranks of the first columns, for each set of heights in a block.
    `outer` holds the exposed ranks of the other columns, for each block.
    """
    zero = splat(np.float32(0))
    chances = load(shares, 0)
    for block in range(len(outer)):
        for index in range(len(inner)):
            h = block * len(inner) + offsets[index]
            play = playable = zero
            for column in range(COLUMNS):
                rank = inner[index, column] if column < _INNER else outer[block, column - _INNER]
                after = values[np.uint64(((h - strides[column]) & (ring - 1)) * LANES + rank)]
                wastes = load(plays_on, rank * LANES)
                play = larger(play, after * wastes)
                playable = larger(playable, wastes)

            draw = total(chances * play) / (np.float32(LOSING_ODDS) + total(chances * playable))
            draw = draw if h else np.float32(1)
            draws[np.uint64(h)] = draw
            stop = draw - draw * playable if forced else splat(draw)
            store(values, (h & (ring - 1)) * LANES, larger(play, stop))


def _every_height(ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """List, in order, each set of heights of some of a plan's columns.

    Return the exposed ranks of each set, and the number of cards that it has left.
    """
    columns = len(ranks)
    radixes = np.count_nonzero(ranks, axis=1)[::-1] + 1
    heights = np.indices(radixes).reshape(columns, -1)[::-1].T
    exposed = np.ascontiguousarray(ranks[np.arange(columns), heights])
    return exposed, heights.sum(axis=1)


def relaxed_chances(seen: Observations, variant: Variant, ends: np.ndarray) -> np.ndarray:
    """Return the relaxed game's best win chance from each chain end."""
    adjacency = variant.adjacency
    forced = variant.forced_play
    plan = make_plan(seen.tableau, seen.unseen, adjacency)
    strides = plan.strides
    inner, cards = _every_height(plan.ranks[:_INNER])
    outer, _ = _every_height(plan.ranks[_INNER:])
    # Sets of heights that hold the same number of cards do not wait for each other, so the
    # processor overlaps them.
    offsets = np.argsort(cards, kind="stable")

    plays_on = np.zeros((RANKS + 1, LANES), np.float32)
    plays_on[:, : RANKS + 1] = adjacency >> np.arange(RANKS + 1)[:, None] & 1
    shares = np.zeros(LANES, np.float32)
    shares[1 : RANKS + 1] = seen.unseen / max(seen.unseen.sum(), 1)

    ring = 1 << int(strides[-2] + len(inner)).bit_length()
    values = aligned(np.zeros((ring + 1) * LANES, np.float32))
    draws = np.empty(strides[-1], np.float32)
    _sweep(strides, inner[offsets], offsets, outer, plays_on, shares, forced, ring, values, draws)

    taken = unpack_taken(ends)[:, plan.order]
    return draws[len(draws) - 1 - taken @ strides[:-1]].astype(float)
