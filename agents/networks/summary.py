"""Summarise a position for the networks, in a way that ignores the order of the columns.

The summary is a list of feature numbers; a number that appears twice counts twice. Shipped weights
depend on this layout, so a change to it needs a new network name in their metadata.

**Slack.** Every card in the columns must follow a card one rank away, and no card is followed
twice. So a set of ranks two apart (5, 7, 9) needs as many cards of the ranks around them
(4, 6, 8, 10) as it has itself. A rank's slack is the smallest surplus of any such set that holds
it. Below zero, the game cannot be won.
"""

import numpy as np

from golf_env.cards import COLUMNS, DEPTH, RANKS, STOCK_CARDS, TABLEAU_CARDS
from golf_env.model.chains import taken_from
from golf_env.rules import neighbours
from golf_env.system.compiled import compiled, inlined

COUNTS = 5  # a rank has 0 to 4 cards
MIN_SLACK, MAX_SLACK = -2, 4
SLACKS = MAX_SLACK - MIN_SLACK + 1
SHORTFALLS = 6
STARTERS = 4

RANK_AT_DEPTH = 0
LAST_RANK = RANK_AT_DEPTH + DEPTH * RANKS
HEIGHT = LAST_RANK + RANKS
HELD = HEIGHT + DEPTH + 1
UNSEEN = HELD + RANKS * COUNTS
SLACK = UNSEEN + RANKS * COUNTS
SHORTFALL = SLACK + RANKS * SLACKS
STOCK = SHORTFALL + SHORTFALLS
STROKES = STOCK + STOCK_CARDS + 1
COVERS = STROKES + TABLEAU_CARDS + 1  # one rank lies directly on another
BURIES = COVERS + RANKS * RANKS  # one rank lies two or more cards above another
# A card's state is its slack, its depth, and how many stock cards it plays on.
CARD_STATE = BURIES + RANKS * RANKS
SUMMARY_SIZE = CARD_STATE + SLACKS * DEPTH * STARTERS
MAX_ACTIVE = 208

# The rows of a tally, each indexed by rank. Two spare entries past the King stay zero.
HELD_ROW, SUPPLY_ROW, SLACK_ROW, SCRATCH_ROW = range(4)


@compiled
def tally_buffer() -> np.ndarray:
    return np.zeros((4, RANKS + 3), np.int64)


@inlined
def _supply(tally: np.ndarray, adjacency: np.ndarray, rank: int, neighbour: int) -> int:
    return tally[SUPPLY_ROW, neighbour] * (adjacency[neighbour] >> rank & 1)


@inlined
def fill_tally(
    tableau: np.ndarray, taken: int, unseen: np.ndarray, adjacency: np.ndarray, tally: np.ndarray
) -> int:
    """Count the held cards and find each rank's slack.

    Return how many cards must stay for want of supply.
    """
    for rank in range(RANKS + 1):
        tally[HELD_ROW, rank] = 0
    for column in range(COLUMNS):
        for depth in range(taken_from(taken, column), DEPTH):
            tally[HELD_ROW, tableau[column, depth]] += 1
    for rank in range(1, RANKS + 1):
        tally[SUPPLY_ROW, rank] = tally[HELD_ROW, rank] + unseen[rank - 1]

    shortfall = 0
    for first in (1, 2):
        # Kadane's scan, up and then down the ranks of one parity.
        ending_here = TABLEAU_CARDS
        spare = TABLEAU_CARDS
        for rank in range(first, RANKS + 1, 2):
            lower, higher = neighbours(rank)
            below = _supply(tally, adjacency, rank, lower)
            above = _supply(tally, adjacency, rank, higher)
            held = tally[HELD_ROW, rank]
            tally[SCRATCH_ROW, rank] = above - held
            ending_here = above - held + min(below, ending_here)
            tally[SLACK_ROW, rank] = ending_here
            spare = above - max(0, held - min(below, spare))
            shortfall -= min(0, spare)
            spare = max(0, spare)
        beyond = 0
        for rank in range(RANKS + 1 - first, 0, -2):
            beyond = min(0, beyond + tally[SCRATCH_ROW, rank + 2])
            tally[SLACK_ROW, rank] += beyond
    return shortfall


@inlined
def slack_class(tally: np.ndarray, rank: int) -> int:
    return min(max(tally[SLACK_ROW, rank], MIN_SLACK), MAX_SLACK) - MIN_SLACK


@inlined
def _add_details(
    tableau: np.ndarray,
    unseen: np.ndarray,
    adjacency: np.ndarray,
    tally: np.ndarray,
    active: np.ndarray,
) -> int:
    count = 0
    for column in range(COLUMNS):
        for place in range(DEPTH):
            rank = tableau[column, place]
            if not rank:
                break
            starters = 0
            for neighbour in neighbours(rank):
                starters += unseen[neighbour - 1] * (adjacency[neighbour] >> rank & 1)
            starters_class = min(starters, STARTERS - 1)
            state = (slack_class(tally, rank) * DEPTH + place) * STARTERS + starters_class
            active[count] = CARD_STATE + state
            count += 1
            for above in range(place):
                pairs = COVERS if above == place - 1 else BURIES
                active[count] = pairs + (tableau[column, above] - 1) * RANKS + rank - 1
                count += 1
    return count


@inlined
def summarize(
    tableau: np.ndarray,
    unseen: np.ndarray,
    adjacency: np.ndarray,
    detailed: bool,
    tally: np.ndarray,
    active: np.ndarray,
) -> int:
    """Write the features of the position, about to draw, to `active`. Return how many there are.

    The features from COVERS on come only if `detailed`. The last three features are the shortfall,
    the stock and the strokes.
    """
    shortfall = fill_tally(tableau, 0, unseen, adjacency, tally)
    count = _add_details(tableau, unseen, adjacency, tally, active) if detailed else 0

    strokes = 0
    for column in range(COLUMNS):
        height = 0
        while height < DEPTH and tableau[column, height]:
            active[count] = RANK_AT_DEPTH + height * RANKS + tableau[column, height] - 1
            count += 1
            height += 1
        if height:
            active[count] = LAST_RANK + tableau[column, height - 1] - 1
            count += 1
        active[count] = HEIGHT + height
        count += 1
        strokes += height

    stock = 0
    for rank in range(RANKS):
        held = min(tally[HELD_ROW, rank + 1], COUNTS - 1)
        active[count] = HELD + rank * COUNTS + held
        active[count + 1] = UNSEEN + rank * COUNTS + unseen[rank]
        active[count + 2] = SLACK + rank * SLACKS + slack_class(tally, rank + 1)
        count += 3 if held else 2
        stock += unseen[rank]

    active[count] = SHORTFALL + min(shortfall, SHORTFALLS - 1)
    active[count + 1] = STOCK + stock
    active[count + 2] = STROKES + strokes
    return count + 3


@compiled
def summaries(tableaus: np.ndarray, unseen: np.ndarray, adjacency: np.ndarray) -> np.ndarray:
    """Return float32 (n, SUMMARY_SIZE): each position's features as counts."""
    dense = np.zeros((len(tableaus), SUMMARY_SIZE), np.float32)
    tally = tally_buffer()
    active = np.empty(MAX_ACTIVE, np.int64)
    for game in range(len(tableaus)):
        count = summarize(tableaus[game], unseen[game], adjacency, True, tally, active)
        for index in range(count):
            dense[game, active[index]] += 1
    return dense


@compiled
def add_summaries(
    tableaus: np.ndarray,
    unseen: np.ndarray,
    adjacency: np.ndarray,
    weight: np.ndarray,
    sums: np.ndarray,
) -> np.ndarray:
    """Add `summaries(...) @ weight` to `sums`, sparsely. Return where slack allows a win."""
    tally = tally_buffer()
    active = np.empty(MAX_ACTIVE, np.int64)
    winnable = np.empty(len(sums), np.bool_)
    for game in range(len(sums)):
        count = summarize(tableaus[game], unseen[game], adjacency, True, tally, active)
        winnable[game] = active[count - 3] == SHORTFALL

        row = sums[game]
        for index in range(0, count - 3, 4):  # four rows at a time, to store a quarter as often
            a = weight[active[index]]
            b = weight[active[index + 1]]
            c = weight[active[index + 2]]
            d = weight[active[index + 3]]
            for unit in range(len(row)):
                row[unit] += (a[unit] + b[unit]) + (c[unit] + d[unit])
        for index in range(count // 4 * 4, count):
            a = weight[active[index]]
            for unit in range(len(row)):
                row[unit] += a[unit]
    return winnable
