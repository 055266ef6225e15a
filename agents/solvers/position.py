"""Size up a position's future."""

import numpy as np

from golf_env.cards import COLUMNS, DEPTH
from golf_env.system.compiled import inlined


@inlined
def future_size(tableau: np.ndarray, unseen: np.ndarray) -> int:
    """Count the pairs of heights and stock that lie ahead.

    That count is what the hidden-stock solver costs.
    """
    heights = stocks = 1
    for column in range(COLUMNS):
        height = 0
        for depth in range(DEPTH):
            height += tableau[column, depth] != 0
        heights *= height + 1
    for count in unseen:
        stocks *= count + 1
    # Any set of heights costs about as much as 128 stocks, however small the stock is.
    return heights * max(stocks, 128)
