"""What differs between the shells of Windows and of POSIX: quotes, patterns and closed pipes."""

import errno
import glob
import os
import re
import shlex
import stat
import subprocess
import sys
from collections.abc import Iterable


def quoted(word: str) -> str:
    """Return a word as it must be typed here. cmd.exe keeps single quotes."""
    if sys.platform != "win32":
        return shlex.quote(word)
    written = subprocess.list2cmdline([word])
    is_special = not written.startswith('"') and re.search(r"[&|<>^(),;']", word)
    return f'"{written}"' if is_special else written


def expanded(words: Iterable[str]) -> list[str]:
    """Replace each pattern that names no file by any that it matches, as a POSIX shell would have."""
    paths = []
    for word in words:
        paths += [word] if os.path.lexists(word) else sorted(glob.glob(word)) or [word]
    return paths


def is_closed_pipe(error: Exception) -> bool:
    """Whether a reader such as `head` has had enough. Windows reports that as an invalid argument."""
    if isinstance(error, OSError) and error.errno == errno.EINVAL and error.filename is None:
        return stat.S_ISFIFO(os.fstat(1).st_mode)
    return isinstance(error, BrokenPipeError)
