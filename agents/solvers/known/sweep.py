"""Find every position that a player who sees the stock can reach, and a line to the best one.

Heights are a base-6 number `h`, which playing a card lowers. The two *low* columns' 36 pairs of
heights are the bits of a word, and the other five give the `high` index, so `h = 36 * high + bit`.
*Time* is the number of cards drawn. `arrivals[high, c, time]` holds the heights that a card from
column `c` can leave at that time. One pass from the start down finds them all.

With free draws, the same arrival at a later time is never better, and the low columns drop it.
"""

from typing import NamedTuple

import numpy as np

from golf_agents.solvers.simd import aligned, load, lowest_bit, nonzero_lanes, splat, store
from golf_env.cards import COLUMNS, DEPTH, DRAW, RANKS, STOCK_CARDS, TABLEAU_CARDS
from golf_env.system.compiled import compiled, inlined

BASE = DEPTH + 1
STRIDES = tuple(BASE**column for column in range(COLUMNS + 1))
LOW = 2
BITS = BASE**LOW
START = COLUMNS  # the start arrives by this eighth column, which holds the waste's card
TIMES = STOCK_CARDS + 1
STEP = 8  # times in a vector
ROW = -(-TIMES // STEP) * STEP  # times in a row of whole vectors; the spare ones stay empty

# The work array has a row for the plays of each low column, and then these rows:
LEAVING = LOW
DRAWN = LOW + 1


class _Masks(NamedTuple):
    """Sets of low heights. A column's *last* card is the one most recently played from it."""

    plays_on: np.ndarray  # (2, 14) where the low column's exposed card plays on the rank
    last_is: np.ndarray  # (2, 14) where its last card has the rank
    last_takes: np.ndarray  # (2, 14) where the rank plays on its last card
    follows: np.ndarray  # (2, 2) where the first column's exposed card plays on the second's last
    fewer: np.ndarray  # (37,) where the low columns hold fewer cards than the index
    wastes: np.ndarray  # (TIMES,) the rank drawn at each time, or 0
    # (14, ROW) all heights if the rank plays on the card drawn at that time, else none
    lands: np.ndarray


@inlined
def _height(h: int, column: int) -> int:
    return h // STRIDES[column] % BASE


@compiled
def _make_masks(ranks: np.ndarray, stock: np.ndarray, adjacency: np.ndarray) -> _Masks:
    by_rank = np.zeros((3, LOW, RANKS + 1), np.int64)
    follows = np.zeros((LOW, LOW), np.int64)
    fewer = np.zeros(TABLEAU_CARDS + 2, np.int64)
    for bit in range(BITS):
        for cards in range(_height(bit, 0) + _height(bit, 1) + 1, len(fewer)):
            fewer[cards] |= 1 << bit
        for column in range(LOW):
            exposed = ranks[column, _height(bit, column)]
            last = ranks[column, _height(bit, column) + 1]
            by_rank[1, column, last] |= 1 << bit
            for rank in range(1, RANKS + 1):
                by_rank[0, column, rank] |= (adjacency[rank] >> exposed & 1) << bit
                by_rank[2, column, rank] |= (adjacency[last] >> rank & 1) << bit
            for other in range(LOW):
                other_last = ranks[other, _height(bit, other) + 1]
                follows[column, other] |= (adjacency[other_last] >> exposed & 1) << bit

    wastes = np.zeros(TIMES, np.int64)
    lands = np.zeros((RANKS + 1, ROW), np.int64)
    for index, card in enumerate(stock):
        wastes[index + 1] = card
        for rank in range(RANKS + 1):
            lands[rank, index + 1] = -np.int64(adjacency[card] >> rank & 1)
    return _Masks(by_rank[0], by_rank[1], by_rank[2], follows, fewer, wastes, lands)


@inlined
def _find_stuck(masks: _Masks, adjacency: np.ndarray, exposed: int, may_draw: np.ndarray) -> None:
    """For `forced_play`, fill `may_draw` with the heights where nothing plays on the waste.

    It has an entry for each rank, and then an entry for each low column's last card.
    """
    may_draw[RANKS + 1] = may_draw[RANKS + 2] = 0
    for rank in range(1, RANKS + 1):
        if adjacency[rank] & exposed:
            may_draw[rank] = 0
        else:
            may_draw[rank] = ~(masks.plays_on[0, rank] | masks.plays_on[1, rank])
        for column in range(LOW):
            may_draw[RANKS + 1 + column] |= may_draw[rank] & masks.last_is[column, rank]


@inlined
def _play_low_columns(
    masks: _Masks, work: np.ndarray, may_draw: np.ndarray, forced: bool, here: np.ndarray
) -> int:
    """Go through the times, drawing and playing the low columns.

    Return all the heights that are reached.
    """
    first_on_first = masks.follows[0, 0]
    first_on_second = masks.follows[0, 1]
    second_on_first = masks.follows[1, 0]
    second_on_second = masks.follows[1, 1]
    drawn = reached = seen_first = seen_second = 0
    for time in range(TIMES):
        waste = np.uint64(masks.wastes[time])
        work[DRAWN, time] = drawn
        new_first = (work[0, time] | drawn & masks.plays_on[0, waste]) >> 1 & ~seen_first
        new_second = (work[1, time] | drawn & masks.plays_on[1, waste]) >> BASE & ~seen_second
        first = new_first
        second = new_second
        while new_first | new_second:
            first_plays = new_first & first_on_first | new_second & first_on_second
            second_plays = new_first & second_on_first | new_second & second_on_second
            new_first = first_plays >> 1
            new_second = second_plays >> BASE
            first = first | new_first
            second = second | new_second

        here[0, time] = first
        here[1, time] = second
        reached |= first | second
        if not forced:
            seen_first = seen_first | first
            seen_second = seen_second | second
        drawn = (
            work[LEAVING, time]
            | drawn & may_draw[waste]
            | first & may_draw[RANKS + 1]
            | second & may_draw[RANKS + 2]
        )
    return reached


@inlined
def _play_high_column(
    masks: _Masks, rank: int, work: np.ndarray, here: np.ndarray, onto: int, there: np.ndarray
) -> bool:
    """Write where an exposed card can be played.

    `onto` has the high columns on whose last card it plays.
    """
    after_first = masks.last_takes[0, rank]
    after_second = masks.last_takes[1, rank]
    found = splat(np.int64(0))
    for time in range(0, ROW, STEP):
        heights = load(work, DRAWN * ROW + time) & load(masks.lands, rank * ROW + time)
        heights = heights | (load(here, time) & after_first)
        heights = heights | (load(here, ROW + time) & after_second)
        others = onto
        while others:
            heights = heights | load(here, lowest_bit(others) * ROW + time)
            others &= others - 1
        store(there, time, heights)
        found = found | heights
    return nonzero_lanes(found) != 0


@inlined
def _gather(
    masks: _Masks,
    here: np.ndarray,
    columns: int,
    lasts: np.ndarray,
    may_draw: np.ndarray,
    work: np.ndarray,
) -> int:
    """Find where each low column plays, and where a draw is allowed.

    Both come from the arrivals of the high columns in `columns`.
    """
    reached = splat(np.int64(0))
    for time in range(0, ROW, STEP):
        first = second = leaving = splat(np.int64(0))
        store(here, time, first)
        store(here, ROW + time, first)
        others = columns
        while others:
            column = lowest_bit(others)
            heights = load(here, column * ROW + time)
            last = np.uint64(lasts[column])
            others &= others - 1
            first = first | (heights & masks.plays_on[0, last])
            second = second | (heights & masks.plays_on[1, last])
            leaving = leaving | (heights & may_draw[last])
            reached = reached | heights
        store(work, time, first)
        store(work, ROW + time, second)
        store(work, LEAVING * ROW + time, leaving)

    store(work, DRAWN * ROW, reached)  # scratch, until the low columns' turn fills this row
    merged = 0
    for time in range(STEP):
        merged |= work[DRAWN, time]
    return merged


@compiled
def _find_arrivals(
    ranks: np.ndarray, start: int, stock: np.ndarray, adjacency: np.ndarray, forced: bool
) -> tuple[np.ndarray, np.ndarray, int, int]:
    """Return `arrivals`, `led_by`, the best `h`, and the strokes of that `h`.

    `led_by` says which columns of `arrivals` are set for each `high`.
    """
    masks = _make_masks(ranks, stock, adjacency)
    top = start // BITS
    size = (top + 1) * (COLUMNS + 1) * ROW
    arrivals = aligned(np.empty(size + STEP, np.int64))[:size].reshape(top + 1, COLUMNS + 1, ROW)
    arrivals[top, START] = 0
    arrivals[top, START, 0] = 1 << (start % BITS)
    led_by = np.zeros(top + 1, np.int64)
    led_by[top] = 1 << START

    work = np.zeros((DRAWN + 1, ROW), np.int64)
    may_draw = np.full(RANKS + 1 + LOW, -1, np.int64)
    tops = np.zeros(COLUMNS + 1, np.int64)
    lasts = np.zeros(COLUMNS + 1, np.int64)
    best = start
    fewest = TABLEAU_CARDS + 1
    for high in range(top, -1, -1):
        if not led_by[high]:
            continue
        here = arrivals[high]
        rest = np.int64(high)
        cards = exposed = 0
        for column in range(LOW, COLUMNS + 1):
            height = np.int64(np.uint32(rest) % np.uint32(BASE))
            rest = np.int64(np.uint32(rest) // np.uint32(BASE))
            tops[column] = ranks[column, height]
            lasts[column] = ranks[column, height + 1]
            cards = cards + int(height)
            exposed = exposed | 1 << tops[column]

        if forced:
            _find_stuck(masks, adjacency, exposed, may_draw)
        reached = _gather(masks, here, led_by[high], lasts, may_draw, work)
        reached |= _play_low_columns(masks, work, may_draw, forced, here)
        while cards < fewest and reached & masks.fewer[fewest - cards]:
            bit = lowest_bit(reached & masks.fewer[fewest - cards])
            best = high * BITS + bit
            fewest = cards + _height(bit, 0) + _height(bit, 1)

        for column in range(LOW, COLUMNS):
            if tops[column]:
                rank = tops[column]
                onto = 0
                for other in range(LOW, COLUMNS + 1):
                    onto |= (adjacency[lasts[other]] >> rank & 1) << other
                lower = high - STRIDES[column - LOW]
                there = arrivals[lower, column]
                plays = _play_high_column(masks, rank, work, here, onto & led_by[high], there)
                led_by[lower] |= plays << column
    return arrivals, led_by, best, fewest


@inlined
def _arrival(
    arrivals: np.ndarray, led_by: np.ndarray, ranks: np.ndarray, h: int, time: int, wastes: int
) -> int:
    """Return a column whose card leaves `h` at that time, with a rank of `wastes` on the waste.

    Return -1 if there is no such column.
    """
    for column in range(COLUMNS + 1):
        known = column < LOW or led_by[h // BITS] >> column & 1
        last = ranks[column, _height(h, column) + 1]
        if known and (arrivals[h // BITS, column, time] >> (h % BITS)) & (wastes >> last) & 1:
            return column
    return -1


@compiled
def best_line(
    ranks: np.ndarray, start: int, stock: np.ndarray, adjacency: np.ndarray, forced: bool
) -> tuple[int, np.ndarray]:
    """Return the fewest strokes and a whole game's actions.

    `ranks[c, height]` is the rank that column `c` exposes at that height.
    """
    arrivals, led_by, h, strokes = _find_arrivals(ranks, start, stock, adjacency, forced)
    time = 0
    while _arrival(arrivals, led_by, ranks, h, time, -1) < 0:
        time += 1
    column = _arrival(arrivals, led_by, ranks, h, time, -1)
    backwards = [DRAW for _ in range(len(stock) - time if strokes else 0)]

    # Walk back, each time to the latest arrival that takes the card, or that allows the draws
    # before the card.
    while column != START:
        backwards.append(column)
        h += STRIDES[column]
        exposed = taking = leaving = 0
        for other in range(COLUMNS):
            exposed |= 1 << ranks[other, _height(h, other)]
        for waste in range(1, RANKS + 1):
            taking |= (adjacency[waste] >> ranks[column, _height(h, column)] & 1) << waste
            leaving |= (not (forced and adjacency[waste] & exposed)) << waste
        column = _arrival(arrivals, led_by, ranks, h, time, taking)
        while column < 0:
            backwards.append(DRAW)
            time -= 1
            column = _arrival(arrivals, led_by, ranks, h, time, leaving)
    return strokes, np.array(backwards[::-1])
