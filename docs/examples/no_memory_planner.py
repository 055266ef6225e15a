"""A planner with no memory: it sees only the tableau, the waste and the stock's size.

In this file's folder:

golf review no_memory_planner:Planner --size small --no-count-cards --deals 1-200

It solves exactly a game like Golf, in which each draw is any of the cards that are out of view,
with equal chances. So its figures are a lower bound on what can be done with no memory. It plays
standard rules.
"""

import numba
import numpy as np

import golf_agents
import golf_env

DRAW = 7
COPIES = 4


@numba.njit
def win_chances(columns: np.ndarray, waste: int, stock: int, ranks: int) -> np.ndarray:
    """Return each action's win chance. `columns` is (7, 5), with each column's exposed card first.

    A state is a number whose digits say how many cards each column has left.
    `table[state, left, top]` is the win chance with `left` cards to draw and the rank `top` on the
    waste. Playing a card lowers the state, and drawing lowers `left`, so one pass upward fills the
    table.
    """
    heights = (columns > 0).sum(axis=1)
    units = np.cumprod(heights + 1) // (heights + 1)  # of each column's digit
    table = np.ones((np.prod(heights + 1), stock + 1, ranks + 1))  # state 0 is a win
    exposed = np.zeros(DRAW, np.int64)
    chances = np.zeros(DRAW + 1)

    for state in range(1, len(table)):
        hidden = np.full(ranks + 1, COPIES)  # how many of each rank are not in the columns
        hidden[0] = 0
        for column in range(DRAW):
            height = state // units[column] % (heights[column] + 1)
            exposed[column] = columns[column, heights[column] - height] if height else -2
            for card in columns[column, heights[column] - height : heights[column]]:
                hidden[card] -= 1
        out_of_view = hidden.sum() - 1  # the waste's card is in view

        for left in range(stock + 1):
            total = 0.0
            for rank in range(1, ranks + 1 if left else 0):
                total += hidden[rank] * table[state, left - 1, rank]
            for top in range(1, ranks + 1):
                best = (total - table[state, left - 1, top]) / out_of_view if left else 0.0
                is_asked = state == len(table) - 1 and left == stock and top == waste
                if is_asked:
                    chances[DRAW] = best
                for column in range(DRAW):
                    if abs(exposed[column] - top) == 1:
                        after = table[state - units[column], left, exposed[column]]
                        best = max(best, after)
                        if is_asked:
                            chances[column] = after
                table[state, left, top] = best
    return chances


class Planner:
    def __init__(self, size: str = "full") -> None:
        self.ranks = golf_env.SIZES[size].ranks

    def act(self, obs: dict, mask: np.ndarray) -> np.ndarray:
        chances = np.zeros(mask.shape)
        for row in np.flatnonzero(mask.sum(axis=1) > 1):
            columns = obs["tableau"][row].reshape(7, 5)
            chances[row] = win_chances(columns, obs["waste"][row], obs["stock"][row], self.ranks)
        return np.where(mask, chances, -1).argmax(axis=1)


if __name__ == "__main__":
    review = golf_agents.review(
        Planner("small"), range(1, 201), shuffles=10, size="small", count_cards=False
    )
    print(f"{review.percent_of_optimal:.1f}% of optimal, with no memory")
