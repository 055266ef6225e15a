"""Share many sweeps among workers.

Each layout gets a process. Where there are only a few layouts, threads share each sweep instead.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from golf_agents.jobs.schedule import Item, do_job
from golf_agents.jobs.workers import PROCESS_BYTES, LocalWorkers, Workers
from golf_agents.solvers.hidden.run import OnProgress
from golf_agents.storage.results_file import ResultsFile

SMALL_BYTES = 30_000_000  # layouts whose memory bound is below this take milliseconds,
SMALL_PER_TASK = 100  # and go to the workers this many at a time


class Sweeps(NamedTuple):
    key: str
    work: Callable[[int, OnProgress | None], Any]  # takes its threads, and what hears its progress
    bound: int  # the greatest `memory_bound`


def do_sweeps(
    sweeps: list[Sweeps], workers: Workers, file: ResultsFile | None, progress: OnProgress
) -> Iterator[Any]:
    """Yield the result of each of the sweeps, in order."""
    threads = 1
    is_large = any(each.bound >= SMALL_BYTES for each in sweeps)
    if isinstance(workers, LocalWorkers) and len(sweeps) < 2 * workers.cores and is_large:
        threads = workers.cores
        workers = Workers()

    done = 0

    def report(share: float) -> None:
        progress((done + share) / len(sweeps))

    within = report if workers.is_this_process else None
    items = (
        Item(each.key, partial(each.work, threads, within), PROCESS_BYTES + each.bound)
        for each in sweeps
    )
    for result in do_job(items, workers, file):
        yield result
        done += 1
        report(0)
