"""Mark the heights and stocks to which the questions can lead, so the sweep can skip all others.

This pass goes down from the last `h`, with free draws, holding a uint16 set of lanes for each
block. A move *links* `h` to `h - stride`, and each link is read once. So a column needs only a ring
of `stride` rows, numbered by the digits below its own.
"""

from typing import Any, NamedTuple

import numpy as np

from golf_agents.solvers.hidden.plan import LANE_CARDS, LANES, WORD, Plan, Questions, find_heights
from golf_agents.solvers.simd import aligned, count_bits, load, nonzero_lanes, splat, store
from golf_env.cards import COLUMNS, RANKS
from golf_env.rules import neighbours
from golf_env.system.compiled import compiled, inlined

REACHED = COLUMNS  # an `h` has a block set for each column that can lead to it, and then this one
SETS = COLUMNS + 1
_LANES_WITHOUT = (0x5555, 0x3333, 0x0F0F, 0x00FF)


class Reach(NamedTuple):
    # (heights,) a bit for each column that can be played last; 0 if out of reach
    led_by: np.ndarray
    # (heights,) the row of `block_sets` for an `h` in reach. Later rows take no memory.
    records: np.ndarray
    block_sets: np.ndarray  # uint32 (heights, SETS, words)
    reached: int  # how many heights are in reach
    # The most blocks that are ever in links that the sweep has written and not yet read.
    max_waiting: int


@inlined
def _add(sets: np.ndarray, at: int, lane_sets: Any) -> None:
    store(sets, at, load(sets, at) | lane_sets)


@inlined
def _after_lane_card(lane_sets: Any, lane: int) -> Any:
    return (lane_sets >> (1 << lane)) & _LANES_WITHOUT[lane]


@inlined
def _close(plan: Plan, stocks: np.ndarray, room: np.ndarray) -> None:
    """Add every stock to which drawing leads.

    A link needs none of this, because a draw could have come before the link.
    """
    span = plan.words * WORD
    for digit in range(len(plan.digit_strides)):
        stride = plan.digit_strides[digit]
        for _ in range(plan.digit_counts[digit]):
            for at in range(0, span, WORD):
                _add(stocks, at, load(stocks, at + stride) & load(room, digit * span + at))
    for lane in range(LANE_CARDS):
        for at in range(0, span, WORD):
            _add(stocks, at, _after_lane_card(load(stocks, at), lane))


@inlined
def _add_draws(plan: Plan, stocks: np.ndarray, room: np.ndarray, on_waste: np.ndarray) -> None:
    """Add to each rank's row of `on_waste` the stocks after it is drawn."""
    span = plan.words * WORD
    for at in range(0, span, WORD):
        for lane in range(LANE_CARDS):
            after_draw = _after_lane_card(load(stocks, at), lane)
            _add(on_waste, plan.lane_ranks[lane] * span + at, after_draw)
    for digit in range(len(plan.digit_strides)):
        stride = plan.digit_strides[digit]
        row = plan.digit_ranks[digit] * span
        for at in range(0, span, WORD):
            _add(on_waste, row + at, load(stocks, at + stride) & load(room, digit * span + at))


@inlined
def _play_on(adjacency: np.ndarray, rank: int, on_waste: np.ndarray, link: np.ndarray) -> bool:
    """Write to a link the stocks with which a card can be played. Return whether there are any."""
    below, above = neighbours(rank)
    # Row 0 of `on_waste` is empty, and stands in for a neighbour on which the card does not play.
    below *= ((adjacency[below] >> rank) & 1) * len(link)
    above *= ((adjacency[above] >> rank) & 1) * len(link)
    found = splat(np.uint16(0))
    for at in range(0, len(link), WORD):
        lane_sets = load(on_waste, below + at) | load(on_waste, above + at)
        store(link, at, lane_sets)
        found = found | lane_sets
    return nonzero_lanes(found) != 0


@inlined
def _arrive(
    link: np.ndarray, stocks: np.ndarray, on_rank: np.ndarray, block_set: np.ndarray
) -> int:
    """Add a link's stocks to the stocks in reach, and to the stocks on its card's rank.

    Note the link's blocks in `block_set`, and return how many there are.
    """
    size = 0
    for word in range(len(block_set)):
        lane_sets = load(link, word * WORD)
        _add(stocks, word * WORD, lane_sets)
        _add(on_rank, word * WORD, lane_sets)
        block_set[word] = nonzero_lanes(lane_sets)
        size += count_bits(nonzero_lanes(lane_sets))
    return size


@compiled
def find_reach(
    plan: Plan, questions: Questions, block_sets: np.ndarray, rings: np.ndarray
) -> Reach:
    """`block_sets` and `rings` may hold anything.

    The caller makes those two arrays, since numpy gives huge pages.
    """
    span = plan.words * WORD
    size = plan.strides[-1]
    heights = np.zeros(COLUMNS, np.int64)
    links = np.zeros(COLUMNS, np.int64)
    rings = aligned(rings)
    on_waste = aligned(np.zeros((RANKS + 1) * span + WORD, np.uint16))
    stocks = aligned(np.zeros(2 * span + WORD, np.uint16))

    room = aligned(np.zeros(RANKS * span + WORD, np.uint16))  # where a digit can count one more
    for digit in range(len(plan.digit_strides)):
        most = plan.digit_counts[digit]
        for block in range(plan.blocks):
            if block // plan.digit_strides[digit] % (most + 1) < most:
                room[digit * span + block] = 0xFFFF

    led_by = np.zeros(size, np.uint16)
    records = np.empty(size, np.uint32)
    # For each record: the blocks that the sweep writes, less the blocks that it reads.
    growth = np.empty(size, np.int64)
    reached = 0
    for h in range(size - 1, -1, -1):
        question = np.int64(questions.first[h])
        if not (question or led_by[h]):
            continue
        while question:
            stock = questions.stocks[question - 1]
            stocks[stock // LANES] |= 1 << (stock % LANES)
            question = np.int64(questions.following[question - 1])
        if questions.first[h]:
            _close(plan, stocks, room)

        find_heights(plan.strides, h, heights)
        records[h] = reached
        growth[reached] = 0
        row = 0
        for column in range(COLUMNS):
            links[column] = row * span
            row += (heights[column] + 1) * plan.strides[column]
            if (led_by[h] >> column) & 1:
                on_rank = on_waste[plan.ranks[column, heights[column] + 1] * span :]
                block_set = block_sets[reached, column]
                blocks = _arrive(rings[links[column] :], stocks, on_rank, block_set)
                growth[reached] += blocks
                growth[records[h + plan.strides[column]]] -= blocks

        _add_draws(plan, stocks, room, on_waste)
        for word in range(plan.words):
            block_sets[reached, REACHED, word] = nonzero_lanes(load(stocks, word * WORD))
            store(stocks, word * WORD, 0)
            store(on_waste, word * WORD, 0)

        for column in range(COLUMNS):
            rank = plan.ranks[column, heights[column]]
            link = rings[links[column] : links[column] + span]
            if rank and _play_on(plan.adjacency, rank, on_waste, link):
                led_by[h - plan.strides[column]] |= 1 << column
        for at in range(span, (RANKS + 1) * span, WORD):
            store(on_waste, at, 0)
        led_by[h] |= 1 << REACHED
        reached += 1

    waiting = max_waiting = 0
    for record in range(reached - 1, -1, -1):
        waiting += growth[record]
        max_waiting = max(max_waiting, waiting)
    return Reach(led_by, records, block_sets, reached, max_waiting)
