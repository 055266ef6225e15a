"""Note which of the user's files an agent's code reads, so that a change to one of them is noticed.

Python's audit events show what is opened through Python. What a C library opens for itself is not seen.
"""

import ast
import contextlib
import functools
import hashlib
import importlib.util
import os
import site
import stat
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import golf_env
from golf_agents.data import DATA
from golf_env.errors import InputError

Files = dict[str, str]  # each path's checksum

_SYSTEM = ("/proc", "/sys", "/dev", "/etc", "/usr/lib", "/usr/share")
_CACHES = (".nbi", ".nbc")
_watchers: list[dict[str, str | None]] = []  # None marks a file that the agent wrote, such as its log


@functools.lru_cache(maxsize=1024)
def _checksum(path: str, version: tuple[int, ...]) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checksum_of(path: str | Path) -> str | None:
    """Return None unless it is a plain file that can be read."""
    with contextlib.suppress(OSError, ValueError):
        if stat.S_ISREG((status := os.stat(path)).st_mode):
            return _checksum(
                os.fspath(path), (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            )
    return None


@functools.cache
def _not_the_users() -> tuple[str, ...]:
    libraries = (os.path.dirname(os.__file__), *site.getsitepackages(), site.getusersitepackages())
    ours = (*golf_env.__path__, str(DATA.parent))
    return tuple(os.path.join(folder, "") for folder in (*_SYSTEM, *libraries, *ours))


@functools.lru_cache(maxsize=256)
def _imported_names(source: bytes, package: str | None) -> set[str]:
    names = set()
    with contextlib.suppress(SyntaxError, ValueError, ImportError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                names |= {base, *(f"{base}.{alias.name}" for alias in node.names)}
    return names


def read_imports(module: ModuleType, source: bytes) -> None:
    """Open the user's modules that it imports, and theirs. Python reads a module only once."""
    waiting, seen = [(module, source)], {module.__file__}
    while waiting:
        module, source = waiting.pop()
        for name in _imported_names(source, module.__package__) & sys.modules.keys():
            path = getattr(sys.modules[name], "__file__", None) or ""
            if path.endswith(".py") and path not in seen and not path.startswith(_not_the_users()):
                seen.add(path)
                with contextlib.suppress(OSError):
                    waiting.append((sys.modules[name], Path(path).read_bytes()))


@functools.cache
def _start_listening() -> None:
    _not_the_users()

    def hear(event: str, details: tuple[Any, ...]) -> None:
        if event != "open" or not _watchers or isinstance(details[0], int):
            return
        path = os.path.abspath(os.fsdecode(details[0]))
        if path.startswith(_not_the_users()) or path.endswith(_CACHES):
            return
        with contextlib.suppress(ValueError):
            path = importlib.util.source_from_cache(path) if path.endswith(".pyc") else path
        read = _watchers.pop()  # or taking the checksum would be heard too
        try:
            if details[2] & (os.O_WRONLY | os.O_RDWR):
                read[path] = None
            elif path not in read and (checksum := checksum_of(path)):
                read[path] = checksum
            elif read.get(path) and read[path] != checksum_of(path):
                read[path] = "changed"
        finally:
            _watchers.append(read)

    sys.addaudithook(hear)


@contextlib.contextmanager
def watching(files: Files, name: str) -> Iterator[None]:
    """Add to `files` those that the block reads and does not write."""
    _start_listening()
    read: dict[str, str | None] = {}
    _watchers.append(read)
    try:
        yield
    finally:
        _watchers.pop()
    for path, checksum in read.items():
        if checksum is None:
            files.pop(path, None)
        else:
            merge_files(files, {path: checksum}, name)


def merge_files(files: Files, more: Files, name: str) -> None:
    for path, checksum in more.items():
        if checksum == "changed" or files.setdefault(path, checksum) != checksum:
            raise InputError(
                f"{path} changed while {name} was playing, which would blend two agents; run it again"
            )
