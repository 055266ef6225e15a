"""The hidden files that a write goes through, and the removal of those that a kill has left."""

import contextlib
import os
import platform
import re
import time
import uuid
import zlib
from pathlib import Path

import psutil

_HOST = f"{zlib.crc32(platform.node().encode()):08x}"
# The writer's host and process are missing from the names that releases before 0.7.0 gave.
_NAME = re.compile(r"\.golf-[0-9a-f]{32}(?:-(?P<host>[0-9a-f]{8})-(?P<pid>\d{1,9}))?")
_LONGEST_WRITE = 24 * 3600  # seconds


def new_scratch_file(folder: Path) -> Path:
    return folder / f".golf-{uuid.uuid4().hex}-{_HOST}-{os.getpid()}"


def is_scratch_file(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def remove_dead_scratch_files(folder: Path) -> None:
    """The processes of another host cannot be seen, so its files must wait until they are old."""
    for path in folder.glob(".golf-*"):
        if not (writer := _NAME.fullmatch(path.name)):
            continue
        has_died = writer["host"] == _HOST and not psutil.pid_exists(int(writer["pid"]))
        with contextlib.suppress(OSError):  # It may have gone, or be another person's.
            if has_died or time.time() - path.stat().st_mtime > _LONGEST_WRITE:
                path.unlink()
