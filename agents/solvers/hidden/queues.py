"""Where the sweep keeps the values that link `h` to `h + stride`, until it gets there.

A column's links are read in the order in which they were written, so each column has a queue. The
queues are lists of pages from one pool, and a page is reused as soon as it has been read. So the
sweep touches only the memory that it needs for the values that are not zero. For a win chance, that
is a small part of what the pool must allow.

A thread takes whole heights of the last column. It reads its own queues, except for the last
column. For that column, it reads the queue that the thread before it wrote.
"""

from typing import Any, NamedTuple

import numpy as np

from golf_agents.solvers.hidden.plan import LANES, WORD
from golf_agents.solvers.simd import take_next
from golf_env.cards import COLUMNS
from golf_env.system.compiled import compiled, inlined

PAGE = 512 * LANES  # floats
_FULL = PAGE - WORD * LANES  # past this, the blocks of one more word might not fit
_NONE = -1


class Pool(NamedTuple):
    values: np.ndarray  # float32, page after page
    next_page: np.ndarray  # (pages,) in the page's queue, or among a thread's spare pages
    pages_used: np.ndarray  # (1,)


class Queues(NamedTuple):
    """One thread's places in the pool's values."""

    read_at: np.ndarray  # (7,)
    write_at: np.ndarray  # (7,)
    spare_page: np.ndarray  # (1,)


def min_pages(threads: int) -> int:
    return 2 * COLUMNS * threads  # a queue's first and last pages are partly used


def max_pages(blocks: Any, threads: int, more_for_a_thread: float = 1) -> Any:
    """Return enough pages for that many blocks to wait at once.

    A thread keeps its spare pages to itself, so each thread could need as many pages as the first.
    """
    for_one = blocks * LANES // _FULL + 1
    more = int(for_one * more_for_a_thread) * (threads - 1) if threads > 1 else 0
    return for_one + more + min_pages(threads)


@compiled
def make_pool(values: np.ndarray, threads: int) -> Pool:
    pages_used = np.zeros(1, np.int64)
    pages_used[0] = threads * COLUMNS
    return Pool(values, np.zeros(len(values) // PAGE, np.int64), pages_used)


@compiled
def make_queues(thread: int, threads: int) -> Queues:
    read_at = np.zeros(COLUMNS, np.int64)
    write_at = np.zeros(COLUMNS, np.int64)
    for column in range(COLUMNS):
        writer = thread if column < COLUMNS - 1 else (thread - 1) % threads
        read_at[column] = (writer * COLUMNS + column) * PAGE
        write_at[column] = (thread * COLUMNS + column) * PAGE
    spare_page = np.zeros(1, np.int64)
    spare_page[0] = _NONE
    return Queues(read_at, write_at, spare_page)


@inlined
def after_writing(pool: Pool, spare_page: np.ndarray, at: int) -> int:
    """Return where the next word's blocks go."""
    if at % PAGE < _FULL:
        return at
    page = spare_page[0]
    if page == _NONE:
        page = take_next(pool.pages_used)
        if page >= len(pool.next_page):
            raise MemoryError("the solver's pool is full")
    else:
        spare_page[0] = pool.next_page[page]
    pool.next_page[at // PAGE] = page
    return page * PAGE


@inlined
def after_reading(pool: Pool, spare_page: np.ndarray, at: int) -> int:
    """Return where the next word's blocks are."""
    if at % PAGE < _FULL:
        return at
    done = at // PAGE
    page = pool.next_page[done]
    pool.next_page[done] = spare_page[0]
    spare_page[0] = done
    return page * PAGE
