"""Where tasks run: in this process, or in several on this machine."""

import contextlib
import multiprocessing
import multiprocessing.util
import os
import pickle
import signal
import sys
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import Any

import cloudpickle

from golf_agents.jobs.process_trees import die_with, ending_trees
from golf_env.errors import InputError
from golf_env.system.memory import free_memory

# Importing loky registers its start methods, in place of those of joblib's copy. So put those back.
_start_methods = vars(multiprocessing.context)["_concrete_contexts"]
_earlier = dict(_start_methods)
import loky  # noqa: E402

_start_methods.update(_earlier)

MAX_JOBS = 4096
PROCESS_BYTES = 600_000_000  # Python with numba and torch loaded, and a small task
_SECONDS_TO_END = 5


def usable_cores() -> int:
    return loky.cpu_count()


class Workers:
    """Runs each task at once, in this process."""

    cores = 1
    slots = 1  # tasks worth having under way
    memory = float("inf")  # the bytes that they may declare between them

    @property
    def is_this_process(self) -> bool:
        return type(self) is Workers

    def submit(self, task: Callable[[], Any], memory: int) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(task())
        return future

    def lost(self, error: BaseException) -> bool:
        """Whether a task failed because its worker died, so that it is worth running again."""
        return False

    def fresh(self, process: "Workers") -> "Workers":
        """Return workers like these that have served nobody.

        `process` is a new worker, which is enough where only one job runs at a time.
        """
        return process

    def let_end(self) -> None:
        """Give idle workers a few seconds to end as programs do, with their files flushed.

        Whatever they have left running is then killed. `close` kills it all at once.
        """

    def close(self) -> None:
        pass


def packed(task: Callable[[], Any]) -> Callable[[], Any]:
    """Pickle a task now, so that one which cannot travel is not taken for the death of a worker."""
    try:
        return partial(_unpack_and_do, cloudpickle.dumps(task))
    except Exception as error:
        raise InputError(
            f"an agent cannot be sent to other processes ({error}); "
            "use one job, or a file.py:factory"
        ) from error


def _unpack_and_do(content: bytes) -> Any:
    try:
        task = pickle.loads(content)
    except Exception as error:
        raise InputError(f"an agent cannot be rebuilt in another process: {error!r}") from None
    return task()


def _start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    with contextlib.suppress(OSError):
        os.dup2(2, 1)  # the parent's stdout is for results
    sys.stdout = sys.stderr
    threading.Thread(target=die_with, args=(parent,), daemon=True).start()

    # A task may start processes, as it could in any program. loky has made its own start method
    # the default, which only loky can use.
    multiprocessing.set_start_method(None, force=True)
    # A program ends its threads and its executors, and only then waits for its child processes.
    # Before Python 3.13, a worker would wait first.
    multiprocessing.util.Finalize(None, vars(threading)["_shutdown"], exitpriority=100)


def _let_end(pool: Any, owner: int) -> None:
    if os.getpid() != owner:  # A fork inherits the exit handlers.
        return
    workers = list(pool._processes)
    with ending_trees(workers, _SECONDS_TO_END):
        pool.shutdown(wait=False)


class LocalWorkers(Workers):
    """Processes on this machine.

    Functions and classes that the processes could not import travel by value.
    """

    def __init__(self, jobs: int) -> None:
        self.memory = free_memory()
        # The pool starts all of its processes, so they must all fit in memory.
        self.cores = self.slots = max(1, min(jobs, self.memory // PROCESS_BYTES))
        self._pool: Any = None  # while its processes run
        self._end_pool: Callable[[], object] = lambda: None

    def _new_pool(self) -> Any:
        no_limit = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}  # or loading torch would count as a leak
        return loky.ProcessPoolExecutor(
            self.slots,
            context=loky.backend.context.ctx_loky,
            initializer=_start_worker,
            initargs=(os.getpid(),),
            env=no_limit,
        )

    def submit(self, task: Callable[[], Any], memory: int) -> Future[Any]:
        task = packed(task)

        # A worker of `multiprocessing.Pool` is a daemon. A daemon may start no processes, because
        # they could outlive it.
        here = multiprocessing.current_process()
        is_daemon = here.daemon
        here.daemon = False
        try:
            if self._pool:
                with contextlib.suppress(BrokenProcessPool):
                    return self._pool.submit(task)
            return self._start_with(task)
        finally:
            here.daemon = is_daemon

    def _start_with(self, task: Callable[[], Any]) -> Future[Any]:
        self.close()
        self._pool = self._new_pool()
        future = self._pool.submit(task)
        # Workers that are dropped, or that still run when the program ends, are ended too. This
        # must come before loky's own exit handler, which would wait for them without a limit.
        self._end_pool = weakref.finalize(self, _let_end, self._pool, os.getpid())
        vars(threading)["_register_atexit"](self._end_pool)
        return future

    def lost(self, error: BaseException) -> bool:
        return isinstance(error, BrokenProcessPool)

    def fresh(self, process: Workers) -> Workers:
        process.close()
        return LocalWorkers(self.slots)

    def let_end(self) -> None:
        self._end_pool()
        self._pool = None

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)
        self.let_end()
