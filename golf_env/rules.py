"""The rule sets, as the adjacency tables that the kernel, solvers and agents take; and the rewards."""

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
ILLEGAL_REWARD = -1.0
MAX_ILLEGAL_STREAK = 100  # moves in a row, after which a game ends
CARD_POINTS, WIN_POINTS = 10, 100  # of the "activity" reward
BLEND_STROKES = 6  # that many more strokes divide the blend's second term by e


@inlined
def neighbours(rank: int) -> tuple[int, int]:
    """The ranks below and above, round the corner too. A size's adjacency table says which play."""
    return rank - 1 if rank > 1 else RANKS, rank + 1 if rank < RANKS else 1


@functools.cache
def adjacency_of(rules: str, ranks: int = RANKS) -> np.ndarray:
    """In a deck of fewer ranks, the highest has one neighbour, as the King has under standard rules."""
    on_ace, on_king = _ON_ACE_AND_KING[rules]
    playable = [(), on_ace, *((rank - 1, rank + 1) for rank in range(2, RANKS)), on_king]
    table = np.array(
        [sum(1 << rank for rank in each if rank <= ranks) for each in playable], np.uint16
    )
    table[ranks + 1 :] = 0
    return table
