"""Golf as pure functions of NumPy, JAX or torch arrays, for wholly compiled training loops."""

from typing import Any

from golf_env.cards import SIZES
from golf_env.errors import check_choice, require_extra
from golf_env.functional.env import GolfFunctionalEnv


def make_gymnax(env_id: str = "Golf-v0", **keywords: Any) -> tuple[Any, Any]:
    """Return a gymnax env and its parameters, like `gymnax.make`.

    The keywords are those of `GolfFunctionalEnv`. But `illegal` is "first" by default, since
    gymnax's interface has no mask.
    """
    sizes = {size.env_id: name for name, size in SIZES.items()}
    check_choice("env_id", env_id, sizes)
    require_extra("gymnax", "make_gymnax")
    from golf_env.functional.gymnax_env import GolfGymnaxEnv

    defaults: dict[str, Any] = {"size": sizes[env_id], "illegal": "first"}
    env = GolfGymnaxEnv(GolfFunctionalEnv(**defaults | keywords))
    return env, env.default_params
