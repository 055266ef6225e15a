"""Run a sweep of the hidden-stock solver: within the allowed memory, in threads, with progress."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from golf_agents.solvers.hidden.plan import LANES, WORD, Plan, make_plan, pose
from golf_agents.solvers.hidden.queues import PAGE, make_pool, make_queues, max_pages, min_pages
from golf_agents.solvers.hidden.reach import SETS, find_reach
from golf_agents.solvers.hidden.stocks import make_workspace
from golf_agents.solvers.hidden.sweep import Shared, sweep
from golf_agents.solvers.simd import aligned
from golf_env.errors import InputError
from golf_env.observations import Observations
from golf_env.system.memory import free_memory
from golf_env.variant import Variant

_SMALL = 30_000_000  # a future this small takes milliseconds and megabytes
_CHUNKS = 48
_PAGE_BYTES = 4 * PAGE
# At first, each further thread adds this share of one thread's pages. Up to 0.08 has been seen.
_MORE_FOR_A_THREAD = 0.125
_HEIGHTS_BYTES = 20  # in the arrays that have an entry for each `h`

OnProgress = Callable[[float], None]


class NotEnoughMemoryError(InputError, MemoryError):
    """The solver would not fit in the memory that it may use, and took no more than that."""


def _shortage(how: str, need: float, allowed: float) -> NotEnoughMemoryError:
    return NotEnoughMemoryError(
        f"solving this position needs {how} {need / 1e6:,.0f} MB of memory, "
        f"and only {allowed / 1e6:,.0f} MB can be used"
    )


def memory_bound(seen: Observations) -> Any:
    """The most bytes that one thread could need, found at once by supposing that nothing is pruned.

    One position gets an int, and a batch an array.
    """
    radixes = np.sort(np.count_nonzero(seen.tableau, axis=-1) + 1)
    strides = np.cumprod(radixes, axis=-1, dtype=np.int64)
    blocks = np.prod(seen.unseen + 1, axis=-1, dtype=np.int64) // LANES + WORD
    waiting = (1 + strides[..., :-1].sum(axis=-1)) * blocks
    bound = strides[..., -1] * (blocks + _HEIGHTS_BYTES) + max_pages(waiting, 1) * _PAGE_BYTES
    return bound if bound.ndim else int(bound)


def run_sweep(
    start: Observations,
    variant: Variant,
    scores: np.ndarray,
    taken: np.ndarray,
    unseen: np.ndarray,
    jobs: int,
    max_memory: int | None,
    progress: OnProgress | None,
    more_for_a_thread: float = _MORE_FOR_A_THREAD,
) -> np.ndarray:
    """Return the score of drawing in each position, given as `pose` takes them.

    Windows commits memory that is never touched. So the pool first has the room that threads
    usually need. If that runs out, the sweep begins again, with all the room that they could need.
    """
    plan = make_plan(start.tableau, start.unseen, variant.adjacency)
    forced = variant.forced_play
    size = int(plan.strides[-1])
    small = max_memory is None and size * max(plan.blocks, 8) * LANES <= _SMALL
    if small:
        allowed = 2**62
        threads = 1
    else:
        allowed = free_memory() if max_memory is None else max_memory
        threads = min(jobs, _layers(plan))

    set_bytes = 4 * SETS * plan.words
    rings = int(plan.strides[:-1].sum()) * WORD * plan.words
    need = size * (set_bytes + _HEIGHTS_BYTES) + 2 * rings
    if need > allowed:
        raise _shortage("at least", need, allowed)
    questions = pose(plan, taken, unseen)
    block_sets = np.empty((size, SETS, plan.words), np.uint32)
    reach = find_reach(plan, questions, block_sets, np.empty(rings + WORD, np.uint16))

    # A value that is zero needs no room, but only the sweep finds out which values are zero. Where
    # a loss scores too, no value is zero.
    in_use = size * _HEIGHTS_BYTES + reach.reached * set_bytes
    worst = in_use + max_pages(reach.max_waiting, 1) * _PAGE_BYTES
    most = min(max_pages(reach.max_waiting, threads), int(allowed - in_use) // _PAGE_BYTES)
    pages = min(max_pages(reach.max_waiting, threads, more_for_a_thread), most)
    if pages < min_pages(threads) or (scores[1] > 0 and worst > allowed):
        raise _shortage("about", worst, allowed)

    pool = make_pool(aligned(np.empty(pages * PAGE + LANES, np.float32)), threads)
    shared = Shared(questions, reach, pool, np.zeros(size, np.uint16), np.zeros(len(taken)))
    try:
        if small:
            sweep(plan, shared, make_workspace(plan), make_queues(0, 1), scores, forced, 0, size)
        else:
            _sweep_in_threads(plan, shared, scores, forced, threads, progress)
    except MemoryError:
        if pages == most:
            raise _shortage("up to", in_use + (worst - in_use) * threads, allowed) from None
    else:
        if progress:
            progress(1.0)
        return shared.answers

    del pool, shared, reach, block_sets
    return run_sweep(
        start, variant, scores, taken, unseen, jobs, max_memory, progress, more_for_a_thread=1
    )


def _layers(plan: Plan) -> int:
    return int(plan.strides[-1] // plan.strides[-2])


def _sweep_in_threads(
    plan: Plan,
    shared: Shared,
    scores: np.ndarray,
    forced: bool,
    threads: int,
    progress: OnProgress | None,
) -> None:
    """Run a pipeline over the heights of the last column.

    Chunk `k` of each height waits for chunk `k` of the height below.
    """
    layers = _layers(plan)
    stride = int(plan.strides[-2])
    edges = [stride * chunk // _CHUNKS for chunk in range(_CHUNKS + 1)]
    done = [[threading.Event() for _ in range(_CHUNKS)] for _ in range(layers)]
    events = [event for layer in done for event in layer]
    cancelled = threading.Event()

    def cancel() -> None:
        for event in (cancelled, *events):
            event.set()

    def work(thread: int) -> None:
        try:
            workspace = make_workspace(plan)
            queues = make_queues(thread, threads)
            for layer in range(thread, layers, threads):
                for chunk in range(_CHUNKS):
                    if layer:
                        done[layer - 1][chunk].wait()
                    if cancelled.is_set():
                        return
                    first = layer * stride + edges[chunk]
                    stop = layer * stride + edges[chunk + 1]
                    sweep(plan, shared, workspace, queues, scores, forced, first, stop)
                    done[layer][chunk].set()
        except BaseException:
            cancel()
            raise

    with ThreadPoolExecutor(threads) as pool:
        workers = [pool.submit(work, thread) for thread in range(threads)]
        try:
            while not events[-1].wait(0.1):
                if progress:
                    progress(sum(event.is_set() for event in events) / len(events))
        finally:
            cancel()
        for worker in workers:
            worker.result()
