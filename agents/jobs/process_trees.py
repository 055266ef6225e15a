"""End a worker together with all the processes that its tasks have started."""

import contextlib
import os
import time
from collections.abc import Iterable, Iterator

import psutil


@contextlib.contextmanager
def ending_trees(pids: Iterable[int], seconds: float) -> Iterator[None]:
    """Ask these processes to end inside this block. They then have that many seconds.

    Their descendants are listed first, since nothing leads to the children of an ended process.
    """
    roots = []
    for pid in pids:
        with contextlib.suppress(psutil.NoSuchProcess):
            roots.append(psutil.Process(pid))
    earlier_descendants = _descendants(roots)
    try:
        yield
        deadline = time.monotonic() + seconds
        while any(map(_is_alive, roots)) and time.monotonic() < deadline:
            time.sleep(0.01)
    finally:
        _kill([*_descendants(roots), *earlier_descendants, *roots])


def die_with(parent: int) -> None:
    """On Windows, `os.getppid` goes on naming a parent that has died."""
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while _is_alive(process):
            time.sleep(0.5)
    _kill(_descendants([psutil.Process()]))
    os._exit(1)


def _is_alive(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _descendants(roots: Iterable[psutil.Process]) -> list[psutil.Process]:
    found = []
    for root in roots:
        with contextlib.suppress(psutil.NoSuchProcess):
            found += root.children(recursive=True)
    return found


def _kill(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()
