"""Solve a position with the stock's order in view.

The result is an upper bound on any agent. This solver is not an agent itself.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from golf_agents.solvers.known.sweep import BASE, STRIDES, best_line
from golf_env.boards.sources import Source, to_board
from golf_env.cards import COLUMNS, rank_of
from golf_env.errors import InputError
from golf_env.variant import Variant


@dataclass(frozen=True)
class Solution:
    """The best that a player who sees the stock can do."""

    winnable: bool
    min_strokes: int
    actions: tuple[int, ...]  # a whole game, which ends with `min_strokes`


def solve(
    position: Source, *, rules: str = "standard", forced_play: bool = False, size: str = "full"
) -> Solution:
    """Solve a deal's number, board text or a board file's `Path`, seeing the stock.

    golf_agents.solve(2).winnable
    """
    variant = Variant(rules, forced_play, size)
    board = to_board(position, variant.shape)

    ranks = np.zeros((COLUMNS + 1, BASE + 1), np.uint8)  # the exposed rank at each height
    for row, column in zip(ranks, (*board.columns, (board.waste,)), strict=True):
        row[1 : len(column) + 1] = [rank_of(card) for card in column]
    stock = np.array([rank_of(card) for card in board.stock], np.uint8)
    heights = [len(column) for column in board.columns]
    start = sum(height * stride for height, stride in zip(heights, STRIDES, strict=False))

    strokes, actions = best_line(ranks, start, stock, variant.adjacency, variant.forced_play)
    return Solution(strokes == 0, strokes, tuple(actions.tolist()))


def winnable_deals(
    deals: Iterable[int] | None = None,
    *,
    rules: str = "standard",
    forced_play: bool = False,
    size: str = "full",
) -> Iterator[int]:
    """Yield those of the deals (by default 1, 2, 3, ...) that a player who sees the stock can win.

    list(golf_agents.winnable_deals(range(1, 21)))
    """
    if isinstance(deals, str | bytes | bytearray):
        raise InputError(
            f"deals must be deal numbers, such as range(1, 1001), not {type(deals).__name__}"
        )
    numbers = count(1) if deals is None else deals
    game = Variant(rules, forced_play, size).as_keywords()
    return (deal for deal in numbers if solve(deal, **game).winnable)
