"""Compile functions with numba, and keep the machine code in a folder named by the sources' digest.

numba's own cache does not serve. It misses a change to a callee in another file, it fails on an
empty file or a full disk, and two processes that compile at once can file one signature's code
under another signature.
"""

import contextlib
import gzip
import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import caching, compiler, serialize

from golf_env.system.folders import user_folder

Function = TypeVar("Function", bound=Callable[..., Any])

# Every file whose code or constants can be frozen into compiled code.
SOURCES = {"golf_env": ["**/*.py"], "golf_agents": ["solvers/**/*.py", "networks/**/*.py"]}
QUIET = "GOLF_QUIET_COMPILE"
_NOTICE = (
    "golf: compiling code for its first use; this takes a few seconds for the env, "
    "and up to a minute for an agent or a solver.\n"
)


def digest_sources(sources: dict[str, list[str]]) -> str:
    """Take patterns of files for each package. The digest also covers Python and numba."""
    digest = hashlib.sha256(f"{sys.version} {numba.__version__}".encode())
    for package, patterns in sources.items():
        spec = find_spec(package)
        if not (spec and spec.origin):
            continue
        folder = Path(spec.origin).parent
        paths = [path for pattern in patterns for path in folder.glob(pattern)]
        for path in sorted(paths):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


_DIGEST = digest_sources(SOURCES)


class _Cache(caching.NullCache):
    """Keeps a file for each signature.

    A file that is damaged or half written fails gzip's checksum, and so counts as a miss.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        root = Path(numba.config.CACHE_DIR or user_folder("cache") / "compiled")
        self._folder = root.absolute() / _DIGEST
        self._name = function.__name__
        self._source = hashlib.sha256(Path(function.__code__.co_filename).read_bytes()).digest()

    def _path(self, signature: Any, codegen: Any) -> Path:
        # The magic tuple names the CPU.
        key = repr((self._source, signature, codegen.magic_tuple()))
        return self._folder / f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}.gz"

    def load_overload(self, signature: Any, context: Any) -> Any:
        with contextlib.suppress(Exception):
            context.refresh()
            content = gzip.decompress(self._path(signature, context.codegen()).read_bytes())
            return compiler.CompileResult._rebuild(context, *pickle.loads(content))
        if not os.environ.get(QUIET):
            os.environ[QUIET] = "1"  # The workers that this process starts inherit it.
            with contextlib.suppress(Exception):  # stderr may be closed, or None.
                sys.stderr.write(_NOTICE)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(Exception):
            if not result.library.has_dynamic_globals:  # Those are addresses in this process.
                self._folder.mkdir(parents=True, exist_ok=True)
                content = gzip.compress(serialize.dumps(result._reduce()), compresslevel=1)
                self._path(signature, result.codegen).write_bytes(content)


def _compile(function: Function, **options: bool) -> Function:
    # Nothing calls these functions from C, and a wrapper for C would add an eighth to the time to
    # compile.
    dispatcher = numba.njit(function, error_model="numpy", no_cfunc_wrapper=True, **options)
    with contextlib.suppress(OSError):  # With no home folder, each process compiles for itself.
        dispatcher._cache = _Cache(function)
    return dispatcher


def compiled(function: Function) -> Function:
    """Compile a function. It checks no bounds."""
    return _compile(function, nogil=True)


def inlined(function: Function) -> Function:
    """Compile a function that allocates nothing, and so need not count references to its arrays."""
    return _compile(function, _nrt=False, forceinline=True)
