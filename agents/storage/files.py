"""Write files: the user's exports, and our own stores.

An export is written in place. A store is written so that a crash never leaves only a part of it.
"""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import filelock

from golf_agents.storage.scratch import new_scratch_file, remove_dead_scratch_files
from golf_env.errors import InputError, printable

_WAITS = (0.01, 0.1, 1, 4)  # seconds between the tries to replace a file


class WriteError(InputError, OSError):
    """A file cannot be written. The message names it."""


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Name the file in any error, which the system does not do when a disk is full."""
    try:
        yield
    except (BrokenPipeError, WriteError):
        raise
    except OSError as error:
        raise WriteError(printable(f"cannot write {path}: {error.strerror or error}")) from error


def check_writable(path: Path) -> None:
    """Refuse an output path now, before long work whose result could not be kept."""
    with writing(path):
        if not path.exists():
            folder = Path(os.path.realpath(path)).parent
            if not folder.is_dir():
                raise OSError(f"there is no folder {folder}")
            probe = new_scratch_file(folder)
            probe.touch()
            probe.unlink()
        elif not path.is_fifo():  # a pipe's reader would take the closing for the end of the output
            path.open("ab").close()


@contextlib.contextmanager
def exporting(path: Path, mode: str = "wb", **options: Any) -> Iterator[IO[Any]]:
    with writing(path), open(path, mode, **options) as file:
        yield file


def export(path: Path, content: str | bytes) -> None:
    with exporting(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def write_atomically(path: Path, content: str | bytes) -> None:
    """Write a file so that a reader sees either the old content or the new.

    A link is followed, and a missing folder is made.
    """
    target = Path(os.path.realpath(path))
    scratch = new_scratch_file(target.parent)
    with writing(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        remove_dead_scratch_files(target.parent)
        try:
            with scratch.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            for seconds in _WAITS:  # Windows replaces no file that another process is reading
                with contextlib.suppress(PermissionError):
                    return os.replace(scratch, target)
                time.sleep(seconds)
            os.replace(scratch, target)
        finally:
            scratch.unlink(missing_ok=True)


class Lock(filelock.FileLock):
    """A file lock that also works where nothing can be locked, as on some clusters.

    There the lock is granted to every process, and work goes on.
    """

    def __init__(self, path: Path, timeout: float = -1) -> None:
        # The lock's file stays, so everyone who shares the folder must be able to open it. A soft
        # lock would take that file for a lock that is held.
        super().__init__(path, timeout, mode=0o666, fallback_to_soft=False)

    def acquire(self, *arguments: Any, **keywords: Any) -> Any:
        try:
            return super().acquire(*arguments, **keywords)
        except filelock.Timeout:
            raise
        except OSError:
            return contextlib.nullcontext()
