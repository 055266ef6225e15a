"""The inputs of the column-symmetric policy.

There is one row for the position, and one row for each playable column.
"""

import numpy as np

from golf_agents.networks.summary import (
    COVERS,
    HELD_ROW,
    MAX_ACTIVE,
    SLACK_ROW,
    fill_tally,
    summarize,
    tally_buffer,
)
from golf_env.cards import COLUMNS, DEPTH, RANKS, Size
from golf_env.model.chains import (
    chain_length,
    exposed_rank,
    list_chains,
    node_buffer,
    one_from,
    starts_with,
    taken_from,
)
from golf_env.observations import Observations
from golf_env.system.compiled import compiled, inlined

OUTLOOK = 16  # the numbers that `_outlook` gives
LONGEST_CHAIN = 10  # longer chains count as this long
NEAR = 2  # ranks this close to the card are described one by one
NEARBY = 2 * NEAR + 1
SCARCEST = 64

# A position's row starts with the summary. It leaves out the summary's details, which would double
# the network's cost. Then come:
WASTE = COVERS
NOW = WASTE + RANKS + 1
BEST_CHAIN = NOW + OUTLOOK
POSITION_SIZE = BEST_CHAIN + LONGEST_CHAIN + 1

# A column's row:
RANK = 0
NEXT_RANK = RANK + RANKS
HEIGHT = NEXT_RANK + RANKS + 1
BENEATH = HEIGHT + DEPTH
CHAIN = BENEATH + (DEPTH - 1) * NEARBY
CHAIN_GAP = CHAIN + LONGEST_CHAIN
AROUND = CHAIN_GAP + 3
AFTER_CARD = AROUND + 4 * NEARBY
AFTER_CHAIN = AFTER_CARD + OUTLOOK
CHAIN_RANKS = AFTER_CHAIN + OUTLOOK
COLUMN_SIZE = CHAIN_RANKS + RANKS


@inlined
def _scarcity(tally: np.ndarray, rank: int) -> int:
    """SCARCEST for a rank with no slack, halving with each spare card."""
    return SCARCEST >> min(max(tally[SLACK_ROW, rank], 0), 7)


@inlined
def _outlook(
    tableau: np.ndarray,
    taken: int,
    unseen: np.ndarray,
    adjacency: np.ndarray,
    tally: np.ndarray,
    weight: float,
    outlook: np.ndarray,
) -> None:
    """Add some measures of how hard the position is to `outlook`, each times `weight`.

    Each measure is scaled so that one card moves it.
    """
    shortfall = fill_tally(tableau, taken, unseen, adjacency, tally)
    exposed = scarce = scarce_depth = linked = cards = crowding = columns = 0
    for column in range(COLUMNS):
        top = taken_from(taken, column)
        exposed |= 1 << exposed_rank(tableau, taken, column)
        height = above = 0
        while top + height < DEPTH and tableau[column, top + height]:
            rank = tableau[column, top + height]
            scarcity = _scarcity(tally, rank)
            scarce += scarcity
            scarce_depth += scarcity * height
            linked += adjacency[above] >> rank & 1
            above = rank
            height += 1
        cards += height
        crowding += height * height
        columns += height > 0

    slack0 = slack1 = slack2 = slack3 = clumping = variety = stock = useful = 0
    for rank in range(1, RANKS + 1):
        held = tally[HELD_ROW, rank]
        slack = tally[SLACK_ROW, rank] if held else 4
        slack0 += slack <= 0
        slack1 += slack <= 1
        slack2 += slack <= 2
        slack3 += slack <= 3
        clumping += held * held
        variety += exposed >> rank & 1
        stock += unseen[rank - 1]
        useful += unseen[rank - 1] * (adjacency[rank] & exposed != 0)

    measures = (
        1.0 * shortfall,
        1.0 * (shortfall == 0),
        0.3 * scarce / SCARCEST,
        0.15 * scarce_depth / SCARCEST,
        0.5 * linked,
        0.2 * cards,
        0.04 * crowding,
        0.5 * columns,
        0.4 * slack0,
        0.4 * slack1,
        0.4 * slack2,
        0.4 * slack3,
        0.1 * clumping,
        0.5 * variety,
        3.0 * useful / max(stock, 1),
        1.0 * (cards == 0),
    )
    for index in range(OUTLOOK):
        outlook[index] += weight * measures[index]


@inlined
def _describe_cards(
    tableau: np.ndarray, column: int, unseen: np.ndarray, tally: np.ndarray, row: np.ndarray
) -> None:
    """Describe the column's own cards, and the ranks around its exposed one."""
    rank = tableau[column, 0]
    row[RANK + rank - 1] = 1
    row[NEXT_RANK + tableau[column, 1]] = 1
    height = 1
    while height < DEPTH and tableau[column, height]:
        gap = (tableau[column, height] - rank + NEAR) % RANKS
        if gap < NEARBY:
            row[BENEATH + (height - 1) * NEARBY + gap] = 1
        height += 1
    row[HEIGHT + height - 1] = 1

    for gap in range(NEARBY):
        near = (rank - 1 + gap - NEAR) % RANKS + 1
        row[AROUND + 4 * gap] = 0.5 * tally[HELD_ROW, near]
        row[AROUND + 4 * gap + 1] = 0.5 * unseen[near - 1]
        if tally[HELD_ROW, near]:
            row[AROUND + 4 * gap + 2] = _scarcity(tally, near) / SCARCEST
        for other in range(COLUMNS):
            row[AROUND + 4 * gap + 3] += 0.5 * (tableau[other, 0] == near)


@inlined
def _describe_chains(
    tableau: np.ndarray,
    column: int,
    unseen: np.ndarray,
    adjacency: np.ndarray,
    nodes: np.ndarray,
    tally: np.ndarray,
    row: np.ndarray,
) -> None:
    """Describe the longest chain that the column starts, averaging over chains of equal length."""
    longest = ties = 0
    for node in nodes:
        if starts_with(node, column):
            ties = ties + 1 if chain_length(node) == longest else 1
            longest = chain_length(node)
    row[CHAIN + min(longest, LONGEST_CHAIN) - 1] = 1
    row[CHAIN_GAP + min(chain_length(nodes[-1]) - longest, 2)] = 1
    for node in nodes:
        if starts_with(node, column) and chain_length(node) == longest:
            _outlook(tableau, node, unseen, adjacency, tally, 1 / ties, row[AFTER_CHAIN:])
            for other in range(COLUMNS):
                for depth in range(taken_from(node, other)):
                    row[CHAIN_RANKS + tableau[other, depth] - 1] += 1 / ties


@compiled
def policy_features(
    tableaus: np.ndarray, wastes: np.ndarray, unseen: np.ndarray, adjacency: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the rows of the positions and of their playable columns.

    The positions' rows are (n, POSITION_SIZE), and the playable columns' rows are (m, COLUMN_SIZE).
    The last two arrays give each playable column's game (m,) and its column (m,).
    """
    playable = np.empty((len(wastes), COLUMNS), np.bool_)
    for game in range(len(wastes)):
        for column in range(COLUMNS):
            playable[game, column] = adjacency[wastes[game]] >> tableaus[game, column, 0] & 1
    games, columns = np.nonzero(playable)

    position_rows = np.zeros((len(wastes), POSITION_SIZE), np.float32)
    column_rows = np.zeros((len(games), COLUMN_SIZE), np.float32)
    nodes = node_buffer()
    tally = tally_buffer()
    active = np.empty(MAX_ACTIVE, np.int64)
    now = np.empty(OUTLOOK, np.float32)
    filled = 0
    for game in range(len(wastes)):
        tableau = tableaus[game]
        counts = unseen[game]
        position = position_rows[game]
        for index in range(summarize(tableau, counts, adjacency, False, tally, active)):
            position[active[index]] += 1
        chains = nodes[: list_chains(tableau, 0, wastes[game], adjacency, nodes)]
        position[WASTE + wastes[game]] = 1
        position[BEST_CHAIN + min(chain_length(chains[-1]), LONGEST_CHAIN)] = 1
        now[:] = 0
        _outlook(tableau, 0, counts, adjacency, tally, 1.0, now)
        for index in range(OUTLOOK):
            position[NOW + index] = 0.25 * now[index]

        while filled < len(games) and games[filled] == game:
            column = columns[filled]
            row = column_rows[filled]
            for index in range(OUTLOOK):
                row[AFTER_CARD + index] = row[AFTER_CHAIN + index] = -now[index]
            _outlook(tableau, one_from(column), counts, adjacency, tally, 1.0, row[AFTER_CARD:])
            _describe_cards(tableau, column, counts, tally, row)
            _describe_chains(tableau, column, counts, adjacency, chains, tally, row)
            filled += 1
    return position_rows, column_rows, games.copy(), columns.copy()


def uncounted(seen: Observations, size: Size) -> np.ndarray:
    """Stand in for `unseen` when a policy does not count cards.

    The result is the stock, spread evenly over the ranks.
    """
    ranks = np.arange(RANKS + 1).clip(max=size.ranks)
    marks = seen.stock[:, None].astype(np.int64) * ranks // size.ranks
    return np.diff(marks).astype(np.int8)
