"""The rewards, and the rule sets as adjacency tables for the kernel, solvers and agents."""

import functools

import numpy as np

from golf_env.cards import RANKS
from golf_env.system.compiled import inlined

# The ranks that play on an Ace and on a King. On any other rank, its two neighbours play.
_ON_ACE_AND_KING: dict[str, tuple[tuple[int, ...], tuple[int, ...]]] = {
    "standard": ((2,), (12,)),
    "microsoft": ((2,), ()),
    "wrap": ((2, 13), (12, 1)),
}
RULES = tuple(_ON_ACE_AND_KING)
REWARDS = ("strokes", "activity", "win")  # those that the expert can play for
ENV_REWARDS = (*REWARDS, "blend")
# What a game can do with an illegal move and still go on: pay for it, or make the first legal move.
ILLEGAL_RULES = ("penalize", "first")
ILLEGAL_REWARD = -1.0
MAX_ILLEGAL_STREAK = 100  # moves in a row, after which a game ends
CARD_POINTS = 10  # for each card played, under the "activity" reward
WIN_POINTS = 100  # for a win, under the "activity" reward
BLEND_STROKES = 6  # that many more strokes divide the blend's second term by e


@inlined
def neighbours(rank: int) -> tuple[int, int]:
    """Return the ranks below and above, counting the Ace and the King as neighbours.

    A size's adjacency table says which of the two ranks play.
    """
    return rank - 1 if rank > 1 else RANKS, rank + 1 if rank < RANKS else 1


@functools.cache
def adjacency_of(rules: str, ranks: int = RANKS) -> np.ndarray:
    """Return the adjacency table: for each rank on the waste, a bit for each rank that plays.

    In a deck of fewer ranks, the highest rank has one neighbour, as the King has under standard
    rules.
    """
    on_ace, on_king = _ON_ACE_AND_KING[rules]
    playable = [(), on_ace, *((rank - 1, rank + 1) for rank in range(2, RANKS)), on_king]
    table = np.zeros(len(playable), np.uint16)
    for waste, on_waste in enumerate(playable):
        table[waste] = sum(1 << rank for rank in on_waste if rank <= ranks)
    table[ranks + 1 :] = 0
    return table
