"""The errors that a user's mistake raises, and the checks that raise them."""

import importlib.util
import re
import sys
from collections.abc import Collection
from numbers import Integral
from typing import Any

import numpy as np

_EXTRAS = {
    "train": ("torch", "stable_baselines3", "sb3_contrib", "tensorboard"),
    "play": ("pygame", "pygame_gui", "PIL"),
    "report": ("matplotlib",),
    "frames": ("pandas",),
    "ray": ("ray",),
    "gymnax": ("gymnax",),
}
# Control characters, line separators, marks that reorder or hide text, lone surrogates, and the
# two characters that XML forbids.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f"
    r"\ud800-\udfff\ufeff\ufff9-\ufffb\ufffe\uffff]"
)


class InputError(ValueError):
    """Something the user gave cannot be used. The message is one line and names the cause."""


class IllegalMoveError(InputError):
    """A move that the rules forbid, under `illegal="raise"`."""


class MissingExtraError(ImportError):
    """A feature needs an optional group of packages that is not installed."""


def printable(text: object) -> str:
    r"""Return a name as one line that is safe in a terminal, XML and UTF-8.

    For example, the escape character becomes `\x1b`. Markup such as `<` is left for the writer of
    each format to escape.
    """
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


def require_extra(extra: str, purpose: str) -> None:
    """Raise with the install command unless the extra's packages are there. Imports only pygame."""
    if extra == "play" and importlib.util.find_spec("pygame") and not _has_pygame_ce():
        raise MissingExtraError(
            f"{purpose} needs pygame-ce, but the package pygame is in its place, "
            "or the two are mixed: "
            "run pip uninstall -y pygame pygame-ce, then pip install pygame-ce"
        )
    if not all(importlib.util.find_spec(module) for module in _EXTRAS[extra]):
        raise MissingExtraError(
            f"{purpose} needs the '{extra}' extra: in the project's folder, "
            f'run pip install ".[{extra}]"'
        )


def _has_pygame_ce() -> bool:
    try:
        return hasattr(importlib.import_module("pygame"), "IS_CE")
    except ImportError:
        return False


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    is_plain = value is None or isinstance(value, (str, bool))
    if not (is_plain and value in choices):
        listed = ", ".join(map(repr, choices))
        raise InputError(f"{name}={value!r} is not valid; choose from {listed}")


def check_flag(name: str, value: object) -> bool:
    """Return `value` as a bool, if it is one of Python's or numpy's."""
    check_choice(name, bool(value) if isinstance(value, np.bool_) else value, (False, True))
    return bool(value)


def check_whole(name: str, value: object, low: int, high: int | None = None) -> int:
    """Return `value` as an int, if it is a whole number in the range."""
    # The test for an int is far quicker than the test for an `Integral`.
    if isinstance(value, (int, Integral)) and not isinstance(value, bool):
        number = int(value)
        if low <= number and (high is None or number <= high):
            return number
    span = f"of at least {low}" if high is None else f"from {low} to {high}"
    raise InputError(f"{name} must be a whole number {span}, not {value!r}")


def check_array(name: str, value: Any, dtype: Any = None) -> np.ndarray:
    """Return `value` as a numpy array.

    It may be an array of any library and on any device, or a list of such arrays.
    """
    try:
        array = _as_numpy(value)
        return array if dtype is None else array.astype(dtype)
    except (ValueError, TypeError, RuntimeError, AttributeError) as error:
        if "jax" in sys.modules and isinstance(error, sys.modules["jax"].errors.JAXTypeError):
            raise InputError(
                f"{name} is traced by JAX, and this call cannot be traced; make the call outside "
                "jit, or plan inside jit with GolfFunctionalEnv's from_observation and step"
            ) from None
        raise InputError(
            f"{name} must be numbers in rows of one length: {printable(error)}"
        ) from error


def _as_numpy(value: Any) -> np.ndarray:
    try:
        return np.asarray(value)
    except (TypeError, RuntimeError):  # It is on another device, has gradients, or is bfloat16.
        if isinstance(value, list | tuple):
            return np.array([_as_numpy(each) for each in value])
    value = value.detach().cpu() if hasattr(value, "detach") else value
    try:
        return np.from_dlpack(value, device="cpu")
    except Exception:
        # A list is slower, but it also serves for bfloat16, and under a numpy before 2.1.
        return np.array(value.tolist())
