"""Standard streams for a process that was started without them, as by pythonw or a scheduler."""

import os
import sys


def ensure_streams() -> None:
    """Libraries flush both, and `print` would send to stdout what is meant for a missing stderr."""
    for name, descriptor in (("stdout", 1), ("stderr", 2)):
        if getattr(sys, name) is not None:
            continue
        nowhere = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115
        setattr(sys, name, nowhere)
        try:
            os.fstat(descriptor)
        except OSError:
            os.dup2(nowhere.fileno(), descriptor)


def stdout_to_stderr() -> None:
    """C libraries and child processes write to the descriptor itself."""
    ensure_streams()
    if sys.__stderr__ is not None:
        os.dup2(2, 1)
    else:  # descriptor 2 may by now be any file
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 1)
