"""Golf Solitaire as a Gymnasium environment. Importing this package registers its ids."""

import importlib.metadata
from functools import partial

import gymnasium

from golf_env.boards.deals import late_starts
from golf_env.cards import FULL, SIZES
from golf_env.drawing.prompt import describe
from golf_env.env import GolfEnv
from golf_env.errors import IllegalMoveError
from golf_env.functional import GolfFunctionalEnv, make_gymnax
from golf_env.model.afterstates import afterstates
from golf_env.model.successors import successors
from golf_env.vector import GolfVectorEnv
from golf_env.wrappers import MaskInObservation, flatten

__all__ = [
    "SIZES",
    "GolfEnv",
    "GolfFunctionalEnv",
    "GolfVectorEnv",
    "IllegalMoveError",
    "MaskInObservation",
    "afterstates",
    "describe",
    "flatten",
    "late_starts",
    "make_gymnax",
    "successors",
]

# The env checks its own calls, so Gymnasium's two default wrappers would only cost time.
_register = partial(gymnasium.register, order_enforce=False, disable_env_checker=True)
for _size in SIZES.values():
    _register(
        id=_size.env_id,
        entry_point="golf_env:GolfEnv",
        vector_entry_point="golf_env:GolfVectorEnv",
        kwargs={} if _size == FULL else {"size": _size.name},
    )
# The tabular env does not count illegal moves, so a time limit ends a policy that repeats one.
_register(id="GolfTabular-v0", entry_point="golf_env.tabular:GolfTabularEnv", max_episode_steps=200)


def __getattr__(name: str) -> str:
    if name == "__version__":
        return globals().setdefault(name, importlib.metadata.version("golf-solitaire-env"))
    raise AttributeError(f"module 'golf_env' has no attribute {name!r}")
