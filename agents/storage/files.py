"""Write files so that a reader, or a crash, sees the old content or the new and never a part."""

import contextlib
import os
import shutil
import stat
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from golf_env.errors import InputError, printable

T = TypeVar("T")
_WAITS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.4, 2)  # seconds between tries, five in all


class WriteError(InputError, OSError):
    """A file cannot be written. The message names it."""


def _refusal(path: Path, cause: object) -> WriteError:
    return WriteError(printable(f"cannot write {path}: {cause}"))


def patiently(action: Callable[[], T]) -> T:
    """Windows refuses to change a file while a reader or a virus scanner has it open, so try for a while."""
    for seconds in _WAITS:
        with contextlib.suppress(PermissionError):
            return action()
        time.sleep(seconds)
    return action()


def _status(path: Path) -> os.stat_result | None:
    """Of what the path leads to, through any links; None if nothing is there."""
    try:
        return path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise _refusal(path, error.strerror) from None


def _stream(path: Path, status: os.stat_result | None) -> Path | int | None:
    """Return what to write into if the path cannot be replaced: a pipe, a device or this process's output."""
    if status is None:
        return None
    for descriptor in (1, 2):
        with contextlib.suppress(OSError):  # it may be closed
            # Windows gives NUL, the console and pipes alike the number 0.
            if status.st_ino and os.path.samestat(status, os.fstat(descriptor)):
                return descriptor
    return None if stat.S_ISREG(status.st_mode) else path


def check_writable(path: Path) -> None:
    """Refuse an output path now, before long work whose result could not be kept."""
    status = _status(path)
    if status and stat.S_ISDIR(status.st_mode):
        raise _refusal(path, "it is a folder")
    stream = _stream(path, status)
    if isinstance(stream, int):
        return
    if stream is not None and os.name == "nt":  # its devices have no permissions
        return
    if status and not (status.st_mode & 0o222 and os.access(path, os.W_OK)):  # root passes `access`
        raise _refusal(path, "it is read-only")
    folder = path.resolve().parent if path.is_symlink() else path.parent
    if stream is None and not folder.is_dir():
        raise _refusal(path, f"there is no folder {folder}")
    if stream is None and not os.access(folder, os.W_OK):
        raise _refusal(path, "its folder is read-only")


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write, which takes the place of `path` if the block succeeds.

    A link is followed and a file keeps its permissions. A pipe or a device is sent the finished content.
    If another program holds the file, the content is left beside it until a write succeeds.
    """
    check_writable(path)
    old = _status(path)
    stream, target = _stream(path, old), path.resolve()
    folder = target.parent if stream is None else Path(tempfile.gettempdir())
    scratch = folder / f".{path.stem[:30]}-{uuid.uuid4().hex[:8]}{path.suffix[:20]}"
    try:
        if old:
            scratch.touch(0o600)  # the old file may be private
        yield scratch
        if stream is None:
            _put_in_place(scratch, target, old)
        else:
            _send(scratch, stream)
    except OSError as error:
        if isinstance(error, BrokenPipeError | WriteError):
            raise
        if error.filename not in (None, scratch, str(scratch), str(path)):  # the block failed on another file
            raise
        raise _refusal(path, error.strerror or error) from error
    finally:
        with contextlib.suppress(OSError):
            scratch.unlink()


def _put_in_place(scratch: Path, target: Path, old: os.stat_result | None) -> None:
    with patiently(lambda: scratch.open("rb+")) as file:
        os.fsync(file.fileno())
    if old:
        with contextlib.suppress(OSError, AttributeError):  # not everyone may, and Windows has no owners
            os.chown(scratch, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
        with contextlib.suppress(OSError):  # some file systems have no permissions
            scratch.chmod(stat.S_IMODE(old.st_mode))
    beside = target.with_name(f"{target.stem[:200]}.golf-unsaved{target.suffix[:20]}")
    try:
        patiently(lambda: scratch.replace(target))
    except PermissionError as error:
        shutil.copy(scratch, beside)
        cause = f"{error.strerror}; is it open in another program? What it should hold is in {beside}"
        raise _refusal(target, cause) from None
    with contextlib.suppress(OSError):
        beside.unlink()


def _send(scratch: Path, stream: Path | int) -> None:
    if isinstance(stream, int):
        sys.stdout.flush()
    with scratch.open("rb") as source, open(stream, "wb", closefd=isinstance(stream, Path)) as sink:
        shutil.copyfileobj(source, sink)


def write_atomically(path: Path, content: str | bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)
