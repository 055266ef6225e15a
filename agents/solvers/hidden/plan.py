"""How the hidden-stock solver numbers a position's future, and the questions that it is asked.

*Heights* `h` are a mixed-radix number with a digit for each column, tallest column last. Playing a
card lowers `h` by its column's stride, so the start is the last `h`.

*Stocks* are the sub-multisets of the unseen ranks. Four *lane cards* give the 16 lanes of a vector;
the counts of the other ranks are the digits of a *block* number. The start is the last lane of the
last block.
"""

from typing import NamedTuple

import numpy as np

from golf_env.cards import COLUMNS, DEPTH, RANKS, SUITS
from golf_env.model.chains import taken_from
from golf_env.system.compiled import compiled, inlined

LANE_CARDS = 4
LANES = 1 << LANE_CARDS
WORD = 32  # blocks in a word of a block set, and in a vector of uint16 lane sets


class Plan(NamedTuple):
    order: np.ndarray  # (7,) the tableau's column for each digit of `h`
    ranks: np.ndarray  # (7, 7) the exposed rank at each height; 0 at height 0 and above the start
    strides: np.ndarray  # (8,) the last is the number of heights
    lane_ranks: np.ndarray  # (4,) 0 where the stock is too small to fill the lanes
    digit_ranks: np.ndarray  # (d,)
    digit_counts: np.ndarray  # (d,)
    digit_strides: np.ndarray  # (d,)
    blocks: int
    words: int
    adjacency: np.ndarray


class Questions(NamedTuple):
    """The pairs of heights and stock at which the score of drawing is wanted.

    The questions about each `h` form a list.
    """

    first: np.ndarray  # (heights,) one more than the index of a question about `h`, or 0
    following: np.ndarray  # (n,) one more than the index of the next question about that `h`, or 0
    stocks: np.ndarray  # (n,) block * LANES + lane
    orderings: np.ndarray  # (n,) the distinct orders of that stock, taking lane cards as distinct


@compiled
def make_plan(tableau: np.ndarray, unseen: np.ndarray, adjacency: np.ndarray) -> Plan:
    full = np.zeros(COLUMNS, np.int64)
    takers = np.zeros(RANKS + 1, np.int64)
    for column in range(COLUMNS):
        while full[column] < DEPTH and tableau[column, full[column]]:
            for rank in range(len(adjacency)):
                takers[rank] += (adjacency[rank] >> tableau[column, full[column]]) & 1
            full[column] += 1

    order = np.zeros(COLUMNS, np.int64)
    ranks = np.zeros((COLUMNS, DEPTH + 2), np.int64)
    strides = np.zeros(COLUMNS + 1, np.int64)
    strides[0] = 1
    digit = 0
    for height in range(DEPTH + 1):
        for column in range(len(tableau)):
            if full[column] == height:
                order[digit] = column
                strides[digit + 1] = strides[digit] * (height + 1)
                for depth in range(height):
                    ranks[digit, height - depth] = tableau[column, depth]
                digit += 1

    # Single cards make full use of the lanes. Reach is tracked by block, so lane cards blur it.
    # Among the single cards, take those on which the fewest cards play: they blur reach least.
    lane_ranks = np.zeros(LANE_CARDS, np.int64)
    left = np.zeros(RANKS + 1, np.int64)
    for rank in range(1, RANKS + 1):
        left[rank] = unseen[rank - 1]
    for lane in range(LANE_CARDS):
        cheapest = 1 << 30
        for rank in range(1, len(unseen) + 1):
            cost = 100 * left[rank] + takers[rank]
            if left[rank] and cost < cheapest:
                cheapest = cost
                lane_ranks[lane] = rank
        left[lane_ranks[lane]] -= 1

    digits = np.zeros((3, RANKS), np.int64)
    used = 0
    blocks = 1
    for count in range(1, SUITS + 1):
        for rank in range(1, len(unseen) + 1):
            if left[rank] == count:
                digits[0, used] = rank
                digits[1, used] = count
                digits[2, used] = blocks
                used += 1
                blocks *= count + 1
    stock = (lane_ranks, digits[0, :used], digits[1, :used], digits[2, :used])
    words = (blocks + WORD - 1) // WORD
    return Plan(order, ranks, strides, *stock, blocks, words, adjacency)


@compiled
def pose(plan: Plan, taken: np.ndarray, unseen: np.ndarray) -> Questions:
    """Number the positions that `taken` and `unseen` give.

    `taken` is int64 (n,), packed as in `chains`. `unseen` is int8 (n, 13).
    """
    first = np.zeros(plan.strides[-1], np.uint32)
    following = np.zeros(len(taken), np.uint32)
    stocks = np.zeros(len(taken), np.int64)
    orderings = np.zeros(len(taken), np.float64)
    for question in range(len(taken)):
        h = plan.strides[-1] - 1
        for digit in range(COLUMNS):
            h -= taken_from(taken[question], plan.order[digit]) * plan.strides[digit]
        following[question] = first[h]
        first[h] = question + 1

        cards = 0
        orderings[question] = 1
        for rank in range(1, RANKS + 1):
            left = np.int64(unseen[question, rank - 1])
            copies = 0
            for lane in range(LANE_CARDS):
                if left and plan.lane_ranks[lane] == rank:
                    left -= 1
                    cards += 1
                    stocks[question] += 1 << lane
                    orderings[question] *= cards
            for digit in range(len(plan.digit_ranks)):
                while left and plan.digit_ranks[digit] == rank:
                    left -= 1
                    cards += 1
                    copies += 1
                    stocks[question] += plan.digit_strides[digit] * LANES
                    orderings[question] *= cards / copies
    return Questions(first, following, stocks, orderings)


@inlined
def find_heights(strides: np.ndarray, h: int, heights: np.ndarray) -> None:
    for column in range(COLUMNS - 1, -1, -1):
        # Unsigned division is quicker than signed division.
        heights[column] = np.uint32(h) // np.uint32(strides[column])
        h -= heights[column] * strides[column]
