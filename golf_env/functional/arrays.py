"""Check and convert the arrays of NumPy, JAX and torch, in ways that their compilers can trace."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from array_api_compat import array_namespace

from golf_env.errors import InputError
from golf_env.settings import observation_space

Array = Any
_SPACE: Any = observation_space(count_cards=True)
# For each part of an observation, in the flat form's order: how many values each of
# the part's numbers can take.
PARTS = {key: part.nvec.tolist() if part.shape else [int(part.n)] for key, part in _SPACE.items()}


def library_of(array: Array) -> tuple[Any, Any]:
    """Return the functions of the array's library, and the array's device.

    The functions have the names that the array API gives them.
    """
    # `array_namespace` finds torch too, but through caches that torch.compile warns of.
    if "torch" in sys.modules and isinstance(array, sys.modules["torch"].Tensor):
        import array_api_compat.torch

        return array_api_compat.torch, array.device
    # JAX moves a new array to the device of the arrays that it meets, so only torch needs to be
    # told the device.
    return array_namespace(array if hasattr(array, "dtype") else np.empty(0)), None


def row_for(games: Array, values: Iterable[int]) -> Array:
    """Return the values as int32, along a last axis that follows the axes of `games`.

    The other axes have length one, since JAX can be told never to add axes by itself.
    """
    xp, device = library_of(games)
    row = xp.asarray(list(values), dtype=xp.int32, device=device)
    return row[(None,) * games.ndim]


def zeros_like(games: Array) -> Array:
    """Under `vmap`, JAX's own zeros would not be spread over the devices as the games are."""
    return games * 0


def marks(place: Array, count: int) -> Array:
    """Return bool (..., count), which is true only at `place`."""
    return place[..., None] == row_for(place, range(count))


def total(values: Array) -> Array:
    xp = library_of(values)[0]
    return xp.sum(values, axis=-1, dtype=xp.int32)


def entry(values: Array, place: Array) -> Array:
    """Return each game's value at its `place`, or 0 if there is no such place.

    JAX refuses to look up places that are spread over several devices, so this sums instead.
    """
    xp = library_of(values)[0]
    return total(xp.where(marks(place, values.shape[-1]), values, 0))


def checked(
    name: str, value: Any, like: Array, shape: Sequence[int], kind: str = "integral"
) -> Array:
    """Return the value in the library and on the device of `like`.

    Raise an error unless the value has that shape and kind.
    """
    xp, device = library_of(like)
    array = xp.asarray(value, device=device)
    shape = tuple(shape)
    found = tuple(array.shape)
    if found != shape or not xp.isdtype(array.dtype, kind):
        raise InputError(
            f"{name} must be {kind}, of shape {shape}, not {array.dtype} of shape {found}"
        )
    return array


def checked_parts(obs: Mapping[str, Any], like: Array = None) -> dict[str, Array]:
    """Give `waste` and `stock` a last axis, unless a trainer's buffer has already done so."""
    if not isinstance(obs, Mapping) or set(obs) - {"unseen"} != {"tableau", "waste", "stock"}:
        found = f"the keys {list(obs)}" if isinstance(obs, Mapping) else type(obs).__name__
        raise InputError(
            f"this takes Golf-v0's own observation, a dict with 'tableau', not {found}"
        )
    xp, device = library_of(obs["tableau"] if like is None else like)
    parts = {key: xp.asarray(obs[key], device=device) for key in PARTS if key in obs}
    games = parts["tableau"].shape[:-1]
    for key, part in parts.items():
        part = part[..., None] if len(PARTS[key]) == 1 and part.shape == games else part
        parts[key] = checked(f"Golf-v0's {key!r}", part, part, (*games, len(PARTS[key])))
    return parts


def one_hot(parts: Mapping[str, Array]) -> Array:
    """Return the flat form of checked parts."""
    xp, device = library_of(parts["tableau"])
    sizes = [size for key in parts for size in PARTS[key]]
    # For each number of the flat form: its place in the observation, and the value that sets it.
    flat_places = [place for place, size in enumerate(sizes) for _ in range(size)]
    flat_values = [value for size in sizes for value in range(size)]
    sources = xp.asarray(flat_places, device=device)
    values = row_for(parts["waste"][..., 0], flat_values)

    # XLA stores the result of `stack`. With `concat`, it would unpack a card again for each of the
    # card's values.
    alike = {key: xp.astype(part, xp.int32) for key, part in parts.items()}
    entries = [alike[key][..., n] for key in parts for n in range(len(PARTS[key]))]
    joined = xp.stack(entries, axis=-1)
    return xp.astype(xp.take(joined, sources, axis=-1) == values, xp.float32)
