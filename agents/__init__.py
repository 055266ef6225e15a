"""Agents, exact solvers and the benchmark for Golf-v0. Each name loads its module when it is first used."""

import importlib
from typing import TYPE_CHECKING, Any

from golf_env.errors import require_extra

if TYPE_CHECKING:
    from golf_agents.agent import Agent as Agent
    from golf_agents.evaluation.benchmark.request import benchmark as benchmark
    from golf_agents.evaluation.review.job import review as review
    from golf_agents.learning.callback import BenchmarkCallback as BenchmarkCallback
    from golf_agents.learning.ends_policy import ChainEndsPolicy as ChainEndsPolicy
    from golf_agents.learning.training import train as train
    from golf_agents.learning.vec_env import GolfVecEnv as GolfVecEnv
    from golf_agents.players.loading.names import load as load
    from golf_agents.solvers.hidden.solve import solve_hidden as solve_hidden
    from golf_agents.solvers.known.solve import solve as solve
    from golf_agents.solvers.known.solve import winnable_deals as winnable_deals

_HOMES = {
    "Agent": "agent",
    "BenchmarkCallback": "learning.callback",
    "ChainEndsPolicy": "learning.ends_policy",
    "train": "learning.training",
    "GolfVecEnv": "learning.vec_env",
    "benchmark": "evaluation.benchmark.request",
    "load": "players.loading.names",
    "review": "evaluation.review.job",
    "solve": "solvers.known.solve",
    "solve_hidden": "solvers.hidden.solve",
    "winnable_deals": "solvers.known.solve",
}
_NEED_TORCH = ("BenchmarkCallback", "ChainEndsPolicy", "GolfVecEnv")
__all__ = sorted(name for name in _HOMES if name not in _NEED_TORCH)  # so that `*` needs no extra


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'golf_agents' has no attribute {name!r}")
    if name in _NEED_TORCH:
        require_extra("train", name)
    return getattr(importlib.import_module(f"golf_agents.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
