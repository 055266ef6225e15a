"""How the hidden-stock solver numbers a position's future, and the questions that it is asked.

*Heights* `h` are a mixed-radix number with a digit for each column, tallest column last. Playing a card
lowers `h` by its column's stride, so the start is the last `h`.

*Stocks* are the sub-multisets of the unseen ranks. Four *lane cards* give the 16 lanes of a vector; the
counts of the other ranks are the digits of a *block* number. The start is the last lane of the last block.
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
    """The pairs of heights and stock at which the score of drawing is wanted, as a list for each `h`."""

    first: np.ndarray  # (heights,) one more than the index of a question about `h`, or 0
    following: np.ndarray  # (n,) likewise, the next question about the same `h`
    stocks: np.ndarray  # (n,) block * LANES + lane
    orderings: np.ndarray  # (n,) the distinct orders of that stock, taking lane cards as distinct


@compiled
def make_plan(tableau: np.ndarray, unseen: np.ndarray, adjacency: np.ndarray) -> Plan:
    order, strides = np.zeros(COLUMNS, np.int64), np.zeros(COLUMNS + 1, np.int64)
    ranks = np.zeros((COLUMNS, DEPTH + 2), np.int64)
    full = np.zeros(COLUMNS, np.int64)
    left, takers = np.zeros(RANKS + 1, np.int64), np.zeros(RANKS + 1, np.int64)
    for column in range(COLUMNS):
        while full[column] < DEPTH and tableau[column, full[column]]:
            for rank in range(len(adjacency)):
                takers[rank] += (adjacency[rank] >> tableau[column, full[column]]) & 1
            full[column] += 1
    digit, strides[0] = 0, 1
    for height in range(DEPTH + 1):
        for column in range(len(tableau)):
            if full[column] == height:
                order[digit], strides[digit + 1] = column, strides[digit] * (height + 1)
                for depth in range(height):
                    ranks[digit, height - depth] = tableau[column, depth]
                digit += 1

    # Single cards fill the lanes with no waste. Reach is tracked by block, so of those, take the ones on
    # which the fewest cards play: they blur it least.
    lane_ranks = np.zeros(LANE_CARDS, np.int64)
    for rank in range(1, RANKS + 1):
        left[rank] = unseen[rank - 1]
    for lane in range(LANE_CARDS):
        cheapest = 1 << 30
        for rank in range(1, len(unseen) + 1):
            cost = 100 * left[rank] + takers[rank]
            if left[rank] and cost < cheapest:
                cheapest, lane_ranks[lane] = cost, rank
        left[lane_ranks[lane]] -= 1

    digits = np.zeros((3, RANKS), np.int64)
    used, blocks = 0, 1
    for count in range(1, SUITS + 1):
        for rank in range(1, len(unseen) + 1):
            if left[rank] == count:
                digits[0, used], digits[1, used], digits[2, used] = rank, count, blocks
                used, blocks = used + 1, blocks * (count + 1)
    stock = (lane_ranks, digits[0, :used], digits[1, :used], digits[2, :used])
    return Plan(order, ranks, strides, *stock, blocks, (blocks + WORD - 1) // WORD, adjacency)


@compiled
def pose(plan: Plan, taken: np.ndarray, unseen: np.ndarray) -> Questions:
    """Number the positions given by int64 (n,) `taken`, packed as in `chains`, and int8 (n, 13) `unseen`."""
    first, following = np.zeros(plan.strides[-1], np.uint32), np.zeros(len(taken), np.uint32)
    stocks, orderings = np.zeros(len(taken), np.int64), np.zeros(len(taken), np.float64)
    for question in range(len(taken)):
        h = plan.strides[-1] - 1
        for digit in range(COLUMNS):
            h -= taken_from(taken[question], plan.order[digit]) * plan.strides[digit]
        following[question], first[h] = first[h], question + 1
        cards, orderings[question] = 0, 1
        for rank in range(1, RANKS + 1):
            left, copies = np.int64(unseen[question, rank - 1]), 0
            for lane in range(LANE_CARDS):
                if left and plan.lane_ranks[lane] == rank:
                    left, cards = left - 1, cards + 1
                    stocks[question] += 1 << lane
                    orderings[question] *= cards
            for digit in range(len(plan.digit_ranks)):
                while left and plan.digit_ranks[digit] == rank:
                    left, cards, copies = left - 1, cards + 1, copies + 1
                    stocks[question] += plan.digit_strides[digit] * LANES
                    orderings[question] *= cards / copies
    return Questions(first, following, stocks, orderings)


@inlined
def find_heights(strides: np.ndarray, h: int, heights: np.ndarray) -> None:
    for column in range(COLUMNS - 1, -1, -1):
        heights[column] = np.uint32(h) // np.uint32(
            strides[column]
        )  # unsigned division is the quick one
        h -= heights[column] * strides[column]
