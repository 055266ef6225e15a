"""List every position that a *chain*, the cards played between two draws, can reach.

`tableau` is int8 (7, 5), exposed card first. `taken` packs, in three bits a column, how many cards
have gone from the tableau since. A node packs `taken`, the rank on the waste, and the first moves
that lead there. In a list of nodes, each node also packs its last step: the column played, and the
index of the node before it.
"""

import numpy as np

from golf_env.cards import ACTIONS, COLUMNS, DEPTH, DRAW, RANK_BITS
from golf_env.system.compiled import compiled, inlined

TAKEN_BITS = 3
WASTE_SHIFT = TAKEN_BITS * COLUMNS
FIRSTS_SHIFT = WASTE_SHIFT + 4
COLUMN_SHIFT = FIRSTS_SHIFT + ACTIONS
BEFORE_SHIFT = COLUMN_SHIFT + 3
TAKEN_MASK = (1 << WASTE_SHIFT) - 1
POSITION_MASK = (1 << FIRSTS_SHIFT) - 1
FIRSTS_MASK = (1 << COLUMN_SHIFT) - 1 - POSITION_MASK
MAX_NODES = COLUMNS * (DEPTH + 1) ** COLUMNS  # every set of heights, after a card from any column
_SHIFTS = TAKEN_BITS * np.arange(COLUMNS)


def pack_taken(counts: np.ndarray) -> np.ndarray:
    return (counts << _SHIFTS).sum(axis=-1)


def unpack_taken(nodes: np.ndarray) -> np.ndarray:
    """Return (n, 7): how many cards each node has taken from each column."""
    return (nodes[:, None] >> _SHIFTS) & 7


@compiled
def node_buffer() -> np.ndarray:
    """Room for any list of nodes. Pages that are never written take no memory."""
    return np.empty(MAX_NODES, np.int64)


@inlined
def taken_from(taken: int, column: int) -> int:
    return (taken >> (TAKEN_BITS * column)) & 7


@inlined
def one_from(column: int) -> int:
    return 1 << (TAKEN_BITS * column)


@inlined
def waste_of(node: int) -> int:
    return (node >> WASTE_SHIFT) & RANK_BITS


@inlined
def exposed_rank(tableau: np.ndarray, taken: int, column: int) -> int:
    depth = taken_from(taken, column)
    return tableau[column, depth] if depth < DEPTH else 0


@inlined
def chain_length(node: int) -> int:
    length = 0
    for column in range(COLUMNS):
        length += taken_from(node, column)
    return length


@inlined
def list_chains(
    tableau: np.ndarray, taken: int, waste: int, adjacency: np.ndarray, nodes: np.ndarray
) -> int:
    """Fill `nodes`, shorter chains first, and return their count.

    Node 0 is the start, and its first move is a draw.
    """
    nodes[0] = taken | (waste << WASTE_SHIFT) | (1 << (FIRSTS_SHIFT + DRAW))
    count = 1
    next_level = 1
    index = 0
    while index < count:
        if index == next_level:
            next_level = count
        node = nodes[index]
        playable = adjacency[waste_of(node)]
        for column in range(COLUMNS):
            rank = exposed_rank(tableau, node, column)
            if not playable >> rank & 1:
                continue
            child = ((node & TAKEN_MASK) + one_from(column)) | (rank << WASTE_SHIFT)
            twin = next_level
            while twin < count and (nodes[twin] & POSITION_MASK) != child:
                twin += 1
            if twin == count:
                nodes[count] = child | (column << COLUMN_SHIFT) | (index << BEFORE_SHIFT)
                count += 1
            nodes[twin] |= (node & FIRSTS_MASK) if index else 1 << (FIRSTS_SHIFT + column)
        index += 1
    return count


@inlined
def starts_with(node: int, action: int) -> bool:
    return (node >> (FIRSTS_SHIFT + action)) & 1 == 1


@inlined
def may_stop(tableau: np.ndarray, node: int, adjacency: np.ndarray, forced: bool) -> bool:
    """Whether a chain can end at this node.

    It always can, unless `forced_play` is on and a card still plays.
    """
    if forced:
        playable = adjacency[waste_of(node)]
        for column in range(COLUMNS):
            if playable >> exposed_rank(tableau, node, column) & 1:
                return False
    return True


@compiled
def longest_chains(tableaus: np.ndarray, wastes: np.ndarray, adjacency: np.ndarray) -> np.ndarray:
    """Return (n, 7): the length of the longest chain that each column starts, or 0."""
    lengths = np.zeros((len(wastes), COLUMNS), np.int64)
    nodes = node_buffer()
    for game in range(len(wastes)):
        count = list_chains(tableaus[game], 0, wastes[game], adjacency, nodes)
        for node in nodes[1:count]:
            for column in range(COLUMNS):
                if starts_with(node, column):
                    lengths[game, column] = chain_length(node)
    return lengths


@inlined
def take_cards(tableau: np.ndarray, taken: int, rest: np.ndarray) -> None:
    """Write to `rest`, which may be `tableau` itself, the tableau without the taken cards."""
    for column in range(COLUMNS):
        gone = taken_from(taken, column)
        for depth in range(DEPTH):
            card = tableau[column, min(depth + gone, DEPTH - 1)]
            # A branch here would often be guessed wrong.
            rest[column, depth] = card * (depth + gone < DEPTH)
