"""The hidden-stock recurrence, swept over the heights and stocks that `reach` marked.

With `h` the heights, `w` the waste and `S` the unseen ranks, each value is held *summed over the
distinct orders of S*. That turns the average over draws into a plain sum:

    draw(h, S)     = sum over ranks r in S of value(h, r, S - r), or the final score if S is empty
    value(h, w, S) = max(draw(h, S), value(h - c, card(c), S) for each column c that plays on w)

Under `forced_play` the draw counts only if no column plays. Scores are never negative, so a value
that is left out reads as zero: either it is zero, or it flows only into positions that cannot be
reached.
"""

from typing import NamedTuple

import numpy as np

from golf_agents.solvers.hidden.plan import LANES, WORD, Plan, Questions, find_heights
from golf_agents.solvers.hidden.queues import Pool, Queues, after_reading, after_writing
from golf_agents.solvers.hidden.reach import REACHED, SETS, Reach
from golf_agents.solvers.hidden.stocks import (
    DRAW_ROW,
    Options,
    Workspace,
    add_above,
    best_option,
    list_live,
    options_on,
    sweep_stocks,
)
from golf_agents.solvers.simd import larger, load, lowest_bit, nonzero_lanes, prefetch, store
from golf_env.cards import COLUMNS, RANKS
from golf_env.system.compiled import compiled, inlined


class Shared(NamedTuple):
    """What the threads of one sweep share."""

    questions: Questions
    reach: Reach  # a column's block set shrinks to the blocks that are in its link
    pool: Pool
    filled: np.ndarray  # uint16 (heights,): a bit for each column in whose link `h` put something
    answers: np.ndarray  # (n,) draw(h, S) for each question, as an average


@inlined
def _read_link(
    pool: Pool, queues: Queues, column: int, blocks: np.ndarray, places: np.ndarray, row: np.ndarray
) -> None:
    at = queues.read_at[column]
    for word in range(len(blocks)):
        bits = np.int64(blocks[word])
        while bits:
            place = places[np.uint64(word * WORD + lowest_bit(bits))]
            bits &= bits - 1
            store(row, place, larger(load(row, place), load(pool.values, at)))
            at += LANES
        at = after_reading(pool, queues.spare_page, at)
    queues.read_at[column] = at


@inlined
def _write_link(
    pool: Pool,
    queues: Queues,
    column: int,
    blocks: np.ndarray,
    workspace: Workspace,
    options: Options,
) -> bool:
    """Queue the values that are not zero, and shrink `blocks` to them.

    Return whether there are any such values.
    """
    at = queues.write_at[column]
    any_kept = 0
    for word in range(len(blocks)):
        bits = np.int64(blocks[word] & workspace.live[word])
        kept = 0
        while bits:
            bit = lowest_bit(bits)
            bits &= bits - 1
            place = np.int64(workspace.places[np.uint64(word * WORD + bit)])
            value = best_option(workspace.rows, options, place)
            store(pool.values, at, value)
            nonzero = nonzero_lanes(value) != 0
            kept |= nonzero << bit
            at += nonzero * LANES
        blocks[word] = kept
        any_kept |= kept
        at = after_writing(pool, queues.spare_page, at)
    queues.write_at[column] = at
    return any_kept != 0


@compiled
def sweep(
    plan: Plan,
    shared: Shared,
    workspace: Workspace,
    queues: Queues,
    scores: np.ndarray,
    forced: bool,
    first: int,
    stop: int,
) -> None:
    """Solve heights `first` to `stop`. `scores[n]` is the score of ending with `n` strokes."""
    questions, reach, pool, filled, answers = shared
    rows = workspace.rows
    places = workspace.places
    row_of_rank = workspace.row_of_rank
    heights = np.zeros(COLUMNS, np.int64)
    for h in range(first, stop):
        if not reach.led_by[h]:
            continue
        find_heights(plan.strides, h, heights)
        inputs = strokes = 0
        for column in range(COLUMNS):
            strokes += heights[column]
            if heights[column]:
                inputs |= filled[h - plan.strides[column]] & (1 << column)
        if not inputs and scores[strokes] == 0:
            continue

        next_sets = (np.int64(reach.records[h]) - 1) * SETS * plan.words
        for at in range(0, SETS * plan.words, LANES):
            prefetch(reach.block_sets, next_sets + at)
        for word in range(plan.words):  # with a score for stopping here, every block is above zero
            workspace.live[word] = workspace.above[word] if scores[strokes] > 0 else 0
        for column in range(COLUMNS):
            if (inputs >> column) & 1:
                blocks = reach.block_sets[reach.records[h - plan.strides[column]], column]
                add_above(workspace.live, workspace.above, blocks)
        count = list_live(workspace, reach.block_sets[reach.records[h], REACHED])

        for rank in range(RANKS + 1):
            row_of_rank[rank] = DRAW_ROW
        for column in range(COLUMNS):
            rank = plan.ranks[column, heights[column]]
            has_input = (inputs >> column) & 1
            if (has_input or (forced and rank)) and row_of_rank[rank] == DRAW_ROW:
                row = (column + 1) * workspace.row_size
                row_of_rank[rank] = row
                for place in range(1, count + 1):
                    store(rows, row + place * LANES, 0)
            if has_input:
                blocks = reach.block_sets[reach.records[h - plan.strides[column]], column]
                _read_link(pool, queues, column, blocks, places, rows[row_of_rank[rank] :])

        sweep_stocks(plan, workspace, count, scores[strokes], forced, pool.values, queues.read_at)

        for column in range(COLUMNS):
            if (reach.led_by[h] >> column) & 1:
                waste = plan.ranks[column, heights[column] + 1]
                options = options_on(plan.adjacency, row_of_rank, waste, forced)
                blocks = reach.block_sets[reach.records[h], column]
                filled[h] |= _write_link(pool, queues, column, blocks, workspace, options) << column

        question = np.int64(questions.first[h])
        while question:
            stock = questions.stocks[question - 1]
            summed = rows[places[stock // LANES] + stock % LANES]
            answers[question - 1] = summed / questions.orderings[question - 1]
            question = np.int64(questions.following[question - 1])

        for index in range(count):
            places[workspace.live_list[index]] = 0
