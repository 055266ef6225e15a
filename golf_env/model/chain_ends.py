"""The chain ends of many positions at once, as the arrays that the networks score."""

from typing import NamedTuple

import numpy as np

from golf_env.cards import ACTIONS, COLUMNS, DEPTH, DRAW
from golf_env.model import chains
from golf_env.observations import Observations
from golf_env.system.compiled import compiled, inlined
from golf_env.variant import Variant

_MOVES_A_WORD = 21  # of three bits each, so two words hold any chain


class ChainEnds(NamedTuple):
    """Each position's ends lie together, shorter chains first.

    Chains that take the same cards share one end.
    """

    position: np.ndarray  # int64 (m,): whose end it is
    nodes: np.ndarray  # int64 (m,), as in `chains`
    tableau: np.ndarray  # int8 (m, 7, 5): the cards that it leaves

    @classmethod
    def find(cls, tableaus: np.ndarray, wastes: np.ndarray, variant: Variant) -> "ChainEnds":
        forced = np.full(len(wastes), variant.forced_play)
        ends = list_ends(tableaus, wastes, variant.adjacency, forced)
        position, nodes = np.ascontiguousarray(ends.T[:2])
        return cls(position, nodes, cards_left(tableaus, position, nodes))

    def starts(self) -> np.ndarray:
        """Where each position's ends begin. Every position has at least one."""
        return np.flatnonzero(np.diff(self.position, prepend=-1))

    def first_moves(self) -> np.ndarray:
        """Return uint8 (m, 8): 1 for each action that begins a chain to the end."""
        bits = (self.nodes >> chains.FIRSTS_SHIFT).astype(np.uint8)
        return np.unpackbits(bits, bitorder="little").reshape(-1, ACTIONS)

    def best_by_action(self, seen: Observations, scores: np.ndarray) -> np.ndarray:
        """Return (n, 8): the best score of the ends that each action leads to.

        An illegal action gets -inf.
        """
        best = np.full((len(seen.waste), ACTIONS), -np.inf)
        _raise_to_scores(best, self.position, self.nodes, scores.astype(float, copy=False))
        may_draw = (seen.stock > 0) & seen.tableau.any(axis=(1, 2))
        best[~may_draw, DRAW] = -np.inf
        return best

    def best(self, values: np.ndarray) -> np.ndarray:
        """The index of each position's best end; of those that tie, the last."""
        starts = self.starts()
        is_best = values == np.maximum.reduceat(values, starts)[self.position]
        return np.maximum.reduceat(np.arange(len(values)) * is_best, starts)


@inlined
def _raise_to_scores(
    best: np.ndarray, position: np.ndarray, nodes: np.ndarray, scores: np.ndarray
) -> None:
    for end in range(len(nodes)):
        for action in range(ACTIONS):
            if chains.starts_with(nodes[end], action):
                best[position[end], action] = max(best[position[end], action], scores[end])


@compiled
def list_ends(
    tableaus: np.ndarray, wastes: np.ndarray, adjacency: np.ndarray, forced: np.ndarray
) -> np.ndarray:
    """Return (m, 4): each end's position, its node, and a chain to it for `move_of`.

    Where `forced`, no chain ends while a card plays.
    """
    nodes = chains.node_buffer()
    ends = np.empty((8 * len(wastes), 4), np.int64)
    filled = 0
    for position in range(len(wastes)):
        count = chains.list_chains(tableaus[position], 0, wastes[position], adjacency, nodes)
        first = filled
        if filled + count > len(ends):
            shorter = ends
            ends = np.empty((2 * (filled + count), 4), np.int64)
            for index in range(4 * filled):
                ends.flat[index] = shorter.flat[index]

        for index in range(count):
            if chains.may_stop(tableaus[position], nodes[index], adjacency, forced[position]):
                twin = first
                while twin < filled and (ends[twin, 1] ^ nodes[index]) & chains.TAKEN_MASK:
                    twin += 1
                if twin == filled:
                    _write_end(ends[twin], position, nodes, nodes[index])
                    filled += 1
                ends[twin, 1] |= nodes[index] & chains.FIRSTS_MASK
    return ends[:filled]


@inlined
def _write_end(end: np.ndarray, position: int, nodes: np.ndarray, node: int) -> None:
    end[0] = position
    end[1] = node & chains.POSITION_MASK
    end[2] = 0
    end[3] = 0
    for place in range(chains.chain_length(node) - 1, -1, -1):
        column = node >> chains.COLUMN_SHIFT & 7
        shift = 3 * (place % _MOVES_A_WORD)
        end[2 + place // _MOVES_A_WORD] |= column << shift
        node = nodes[node >> chains.BEFORE_SHIFT]


@inlined
def move_of(end: np.ndarray, place: int) -> int:
    """The column that an end's chain plays at that place."""
    return end[2 + place // _MOVES_A_WORD] >> 3 * (place % _MOVES_A_WORD) & 7


@compiled
def cards_left(tableaus: np.ndarray, position: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    left = np.empty((len(nodes), COLUMNS, DEPTH), np.int8)
    for index in range(len(nodes)):
        chains.take_cards(tableaus[position[index]], nodes[index], left[index])
    return left
