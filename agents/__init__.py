"""Agents, exact solvers and the benchmark for Golf-v0.

Each name loads its module when it is first used.
"""

from importlib.util import find_spec
from typing import Any

import lazy_loader

from golf_env.errors import require_extra

_load, _, _NAMES = lazy_loader.attach_stub(__name__, __file__)
_NEED_TORCH = ("BenchmarkCallback", "ChainEndsPolicy", "GolfVecEnv")
__all__ = [name for name in _NAMES if name not in _NEED_TORCH]  # so that `*` needs no extra


def __getattr__(name: str) -> Any:
    if name in _NEED_TORCH:
        require_extra("train", name)
    return _load(name)


def __dir__() -> list[str]:
    """`help` loads every listed name, so names that need torch are listed only if it is there."""
    return _NAMES if find_spec("sb3_contrib") else __all__
