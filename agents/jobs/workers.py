"""Where tasks run: in this process, or in several on this machine."""

import contextlib
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import Any

import cloudpickle
import psutil

from golf_env.errors import InputError
from golf_env.system.memory import free_memory

# Importing loky registers its start methods, in place of those of joblib's copy. So put those back.
_start_methods = vars(multiprocessing.context)["_concrete_contexts"]
_earlier = dict(_start_methods)
import loky  # noqa: E402

_start_methods.update(_earlier)

MAX_JOBS = 4096
PROCESS_BYTES = 600_000_000  # Python with numba and torch loaded, and a small task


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
        """Wait for idle workers to end as programs do, with their files flushed.

        `close` kills the workers instead.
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
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()


def _die_with(parent: int) -> None:
    """On Windows, `os.getppid` goes on naming a parent that has died."""
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)


class LocalWorkers(Workers):
    """Processes on this machine.

    Functions and classes that the processes could not import travel by value.
    """

    def __init__(self, jobs: int) -> None:
        self.memory = free_memory()
        # The pool starts all of its processes, so they must all fit in memory.
        self.cores = self.slots = max(1, min(jobs, self.memory // PROCESS_BYTES))
        self._pool = self._new_pool()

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
            return self._pool.submit(task)
        except (BrokenProcessPool, loky.process_executor.ShutdownExecutorError):
            self.close()
            self._pool = self._new_pool()
            return self._pool.submit(task)
        finally:
            here.daemon = is_daemon

    def lost(self, error: BaseException) -> bool:
        return isinstance(error, BrokenProcessPool)

    def fresh(self, process: Workers) -> Workers:
        process.close()
        return LocalWorkers(self.slots)

    def let_end(self) -> None:
        self._pool.shutdown()

    def close(self) -> None:
        self._pool.shutdown(kill_workers=True)
