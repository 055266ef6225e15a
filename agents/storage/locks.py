"""A lock on a file, where the file system has them."""

import contextlib
import errno
from typing import Any

import filelock

_NO_SERVICE = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


class Lock(filelock.FileLock):
    """Some clusters' file systems have no lock service. There it is granted to all, and work goes on."""

    def acquire(self, *arguments: Any, **keywords: Any) -> Any:
        try:
            return super().acquire(*arguments, **keywords)
        except OSError as error:
            if error.errno not in _NO_SERVICE:
                raise
            return contextlib.nullcontext()
