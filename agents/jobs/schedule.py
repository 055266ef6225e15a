"""Do a job's items on workers, and give their results in input order.

The tasks that run at once stay within the workers' memory. A task is tried again if its worker is
lost, and each result is kept as soon as its task finishes.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from golf_agents.jobs.ray_workers import RayWorkers
from golf_agents.jobs.workers import MAX_JOBS, LocalWorkers, Workers
from golf_agents.storage.results_file import ResultsFile
from golf_env.errors import InputError, check_whole

_TRIES = 4
_LOOK_AHEAD = 16  # finished tasks that may wait, for each slot, behind one that is slow

# Hears the share of a job that is done, and what the job is doing.
OnStage = Callable[[float, str], None]


class Item(NamedTuple):
    key: str  # names its result in a results file
    work: Callable[[], Any]  # can be pickled, and returns what a results file can hold
    memory: int  # the most bytes that it needs
    is_kept: bool = True  # whether a results file may hold its result


@dataclass
class _Task:
    items: list[Item]
    results: dict[str, Any]
    tries: int = 0

    def missing(self) -> list[Item]:
        return [item for item in self.items if item.key not in self.results]

    def memory(self) -> int:
        return max(item.memory for item in self.items)


def open_workers(jobs: int = 1, ray: str | None = None) -> closing[Workers]:
    if check_whole("jobs", jobs, 1, MAX_JOBS) > 1 and ray is not None:
        raise InputError("give jobs or a Ray address, not both")
    if ray is not None:
        return closing(RayWorkers(ray))
    if jobs > 1:
        return closing(LocalWorkers(jobs))
    return closing(Workers())


def _do(items: list[Item]) -> dict[str, Any]:
    return {item.key: item.work() for item in items}


def _tasks(items: Iterable[Item], per_task: int, earlier: Mapping[str, Any]) -> Iterator[_Task]:
    """Group the items into tasks. Each task starts with the earlier results of its items."""
    source = iter(items)
    while group := list(islice(source, per_task)):
        known = [item.key for item in group if item.is_kept and item.key in earlier]
        yield _Task(group, {key: earlier[key] for key in known})


def do_job(
    items: Iterable[Item], workers: Workers, file: ResultsFile | None = None, per_task: int = 1
) -> Iterator[Any]:
    """Yield each item's result. Items that the file already holds are not run again."""
    tasks = _tasks(items, per_task, file.earlier if file else {})
    unreported: deque[_Task] = deque()
    waiting: deque[_Task] = deque()
    running: dict[Future[Any], _Task] = {}

    def has_room_for_a_task() -> bool:
        has_slot = len(waiting) + len(running) < workers.slots
        return has_slot and len(unreported) < _LOOK_AHEAD * workers.slots

    def may_start(candidate: _Task) -> bool:
        if not running:
            return True
        return sum(each.memory() for each in (candidate, *running.values())) <= workers.memory

    while True:
        while has_room_for_a_task():
            if (task := next(tasks, None)) is None:
                break
            unreported.append(task)
            if task.missing():
                waiting.append(task)
        if not unreported:
            break

        while waiting and may_start(waiting[0]):
            task = waiting.popleft()
            future = workers.submit(partial(_do, task.missing()), task.memory())
            running[future] = task

        if unreported[0].missing():
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                task = running.pop(future)
                if not _collect(task, future, workers, file):
                    waiting.appendleft(task)

        while unreported and not unreported[0].missing():
            task = unreported.popleft()
            yield from (task.results[item.key] for item in task.items)


def _collect(task: _Task, future: Future[Any], workers: Workers, file: ResultsFile | None) -> bool:
    """Keep a task's results and return True, or return False if it should run again."""
    error = future.exception()
    if error and workers.lost(error):
        task.tries += 1
        if task.tries == _TRIES:
            raise InputError(
                f"workers died {_TRIES} times on {task.items[0].key}: "
                "they ran out of memory, or crashed"
            )
        return False
    task.results |= future.result()
    if file and task.items[0].is_kept:
        file.add(future.result())
    return True
