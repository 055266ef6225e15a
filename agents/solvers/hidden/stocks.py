"""The hidden-stock recurrence at one set of heights.

It finds which blocks are worth working out, and then works out their draws. A block is *live* if it
is in reach, and drawing from it can lead to a value that is not zero.
"""

from typing import Any, NamedTuple

import numpy as np

from golf_agents.solvers.hidden.plan import LANE_CARDS, LANES, WORD, Plan
from golf_agents.solvers.simd import (
    aligned,
    from_lane_without,
    larger,
    load,
    lower_half,
    lowest_bit,
    prefetch,
    splat,
    store,
)
from golf_env.cards import COLUMNS, RANKS
from golf_env.rules import neighbours
from golf_env.system.compiled import compiled, inlined

DRAW_ROW = 0
_FAR = 3  # the last columns, whose links have left the cache by the time that they are read
Options = tuple[int, int, int]  # where the rows of the draw and of two plays start


class Workspace(NamedTuple):
    """One thread's workspace.

    It holds only the live blocks of the current `h`. They are packed together, from place 1.
    """

    rows: np.ndarray  # draw(h, .), and the best play of each exposed rank; place 0 stays zero
    row_size: int
    places: np.ndarray  # (blocks + 1,) each block's offset within a row
    live: np.ndarray  # (words,) the set of live blocks
    live_list: np.ndarray
    row_of_rank: np.ndarray  # (14,) DRAW_ROW if the rank has none
    digit_options: np.ndarray  # (d, 3)
    # (blocks * d,) the block with one card fewer, or `blocks` if it has none of the rank
    without: np.ndarray
    above: np.ndarray  # (blocks * words,) the set of blocks that hold at least this block's cards


@compiled
def make_workspace(plan: Plan) -> Workspace:
    blocks = plan.blocks
    words = plan.words
    digits = len(plan.digit_strides)
    without = np.zeros(blocks * digits, np.uint16)
    above = np.zeros(blocks * words, np.uint32)
    for block in range(blocks - 1, -1, -1):
        above[block * words + block // WORD] |= 1 << (block % WORD)
        for digit in range(digits):
            stride = plan.digit_strides[digit]
            without[block * digits + digit] = blocks
            if block // stride % (plan.digit_counts[digit] + 1):
                without[block * digits + digit] = block - stride
                for word in range(words):
                    above[(block - stride) * words + word] |= above[block * words + word]

    # An odd number of vectors spreads the rows over the cache.
    row_size = ((blocks + 1) | 1) * LANES
    rows = aligned(np.zeros((COLUMNS + 1) * row_size + 2 * LANES, np.float32))
    places = np.zeros(blocks + 1, np.uint32)
    live = np.zeros(words, np.uint32)
    live_list = np.zeros(blocks, np.uint32)
    row_of_rank = np.zeros(RANKS + 1, np.int64)
    digit_options = np.zeros((digits, 3), np.int64)
    return Workspace(
        rows, row_size, places, live, live_list, row_of_rank, digit_options, without, above
    )


@inlined
def add_above(live: np.ndarray, above: np.ndarray, blocks: np.ndarray) -> None:
    """Add to `live` each block from which drawing leads to one of these."""
    for word in range(len(live)):
        bits = np.int64(blocks[word])
        while bits & ~np.int64(live[word]):
            block = word * WORD + lowest_bit(bits & ~np.int64(live[word]))
            row = above[block * len(live) :]
            # No earlier block is above this block.
            for later in range(np.uint64(word), np.uint64(len(live))):
                live[later] |= row[later]


@inlined
def list_live(workspace: Workspace, reached: np.ndarray) -> int:
    """Drop the live blocks that are out of reach, give the others their places, and count them."""
    count = 0
    for word in range(len(reached)):
        workspace.live[word] &= reached[word]
        bits = np.int64(workspace.live[word])
        while bits:
            block = np.uint64(word * WORD + lowest_bit(bits))
            bits &= bits - 1
            workspace.live_list[np.uint64(count)] = block
            count += 1
            workspace.places[block] = count * LANES
    return count


@inlined
def options_on(adjacency: np.ndarray, row_of_rank: np.ndarray, waste: int, forced: bool) -> Options:
    """Return where the rows of the draw and of the two plays on this waste start.

    A missing option repeats another, so that the loops take the best of three with no branch.
    """
    below, above = neighbours(waste)
    down = row_of_rank[below] * ((np.int64(adjacency[waste]) >> below) & 1)
    up = row_of_rank[above] * ((np.int64(adjacency[waste]) >> above) & 1)
    draw = (down or up) if forced else DRAW_ROW
    return draw, down or draw, up or draw


@inlined
def best_option(rows: np.ndarray, options: Options, place: int | np.int64) -> Any:
    play = larger(load(rows, options[1] + place), load(rows, options[2] + place))
    return larger(load(rows, options[0] + place), play)


@inlined
def _play_or_draw(play: Any, draw: Any, options: Options, forced: bool) -> Any:
    return play if forced and options[0] != DRAW_ROW else larger(play, draw)


@inlined
def _best_play(rows: np.ndarray, options: Options, place: int) -> Any:
    down = lower_half(load(rows, options[1] + place))
    up = lower_half(load(rows, options[2] + place))
    return larger(down, up)


@inlined
def _settle_lanes(
    rows: np.ndarray, place: int, lanes: tuple[Options, Options, Options, Options], forced: bool
) -> None:
    """Add the draws of lane cards to a block that holds the sum of all other draws.

    The half without the last lane card goes first. Each round settles its lanes with one more card.
    """
    after_last = lower_half(splat(np.float32(0)))
    for half in range(2):
        at = place + half * (LANES // 2)
        draw = others = lower_half(load(rows, at)) + after_last
        play0 = _best_play(rows, lanes[0], at)
        play1 = _best_play(rows, lanes[1], at)
        play2 = _best_play(rows, lanes[2], at)
        for _ in range(LANE_CARDS - 1):
            after0 = from_lane_without(_play_or_draw(play0, draw, lanes[0], forced), 0)
            after1 = from_lane_without(_play_or_draw(play1, draw, lanes[1], forced), 1)
            after2 = from_lane_without(_play_or_draw(play2, draw, lanes[2], forced), 2)
            draw = (others + after0) + (after1 + after2)
        after_last = _play_or_draw(_best_play(rows, lanes[3], at), draw, lanes[3], forced)
        store(rows, at, draw)


@inlined
def sweep_stocks(
    plan: Plan,
    workspace: Workspace,
    count: int,
    score: float,
    forced: bool,
    values: np.ndarray,
    read_at: np.ndarray,
) -> None:
    """Fill the draw row. Memory is idle meanwhile, so fetch the links that will be read next."""
    rows = workspace.rows
    row_of_rank = workspace.row_of_rank
    options = workspace.digit_options
    digits = len(plan.digit_ranks)
    for digit in range(digits):
        draw, down, up = options_on(plan.adjacency, row_of_rank, plan.digit_ranks[digit], forced)
        options[digit, 0] = draw
        options[digit, 1] = down
        options[digit, 2] = up
    lane0 = options_on(plan.adjacency, row_of_rank, plan.lane_ranks[0], forced)
    lane1 = options_on(plan.adjacency, row_of_rank, plan.lane_ranks[1], forced)
    lane2 = options_on(plan.adjacency, row_of_rank, plan.lane_ranks[2], forced)
    lane3 = options_on(plan.adjacency, row_of_rank, plan.lane_ranks[3], forced)

    zero = splat(np.float32(0))
    store(rows, LANES, zero)
    rows[LANES] = score  # a score above zero makes block 0 the first live block
    outer = load(rows, LANES)
    for index in range(count):
        first = np.int64(workspace.live_list[index]) * digits
        place = (index + 1) * LANES
        for step in range(digits):
            at = np.uint64(digits - 1 - step)  # digit 0 waits for the block before, so it goes last
            fewer = np.int64(workspace.places[workspace.without[np.uint64(first) + at]])
            on_drawn = (options[at, 0], options[at, 1], options[at, 2])
            outer = outer + best_option(rows, on_drawn, fewer)
        store(rows, place, outer)
        if forced:  # with a constant, the usual case has no branches
            _settle_lanes(rows, place, (lane0, lane1, lane2, lane3), True)
        else:
            _settle_lanes(rows, place, (lane0, lane1, lane2, lane3), False)
        for column in range(COLUMNS - _FAR, COLUMNS):
            prefetch(values, read_at[column] + index * LANES)
        outer = zero
