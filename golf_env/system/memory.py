"""How much memory there is for work to take."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path

import psutil

from golf_env.errors import InputError

# For cgroup v2 and v1: the hierarchy's folder, the file with a group's limit, and the line of
# memory.stat that says how much the group uses.
_CGROUPS = {
    "": ("", "memory.max", "anon"),
    "memory": ("memory", "memory.limit_in_bytes", "total_rss"),
}


def _free_in_cgroups(root: Path) -> Iterator[int]:
    """Yield the free bytes of each control group above this process.

    Each group has its own limit. A container sees only some of the groups' folders.
    """
    with contextlib.suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            for name in _CGROUPS.keys() & set(controllers.split(",")):
                hierarchy, limit, used = _CGROUPS[name]
                own = Path(group.lstrip("/"))
                for level in (own, *own.parents):
                    folder = root / "sys/fs/cgroup" / hierarchy / level
                    with contextlib.suppress(OSError, ValueError, KeyError):
                        rows = (folder / "memory.stat").read_text().splitlines()
                        usage = dict(row.split() for row in rows)
                        yield int((folder / limit).read_text()) - int(usage[used])


def free_memory(root: Path = Path("/")) -> int:
    """The bytes that this process can still take, within its control groups' limits and its own."""
    free = [psutil.virtual_memory().available, *_free_in_cgroups(root)]
    if sys.platform == "linux":
        limit = psutil.Process().rlimit(psutil.RLIMIT_AS)[0]
        if limit > 0:
            free.append(limit - psutil.Process().memory_info().vms)
    return max(0, min(free))


def check_memory(need: int, purpose: str) -> None:
    free = free_memory()
    if need > free:
        raise InputError(
            f"{purpose} would need {need / 1e9:,.1f} GB of memory, "
            f"and only {free / 1e9:,.1f} GB is free"
        )
