"""`Variant`: the one value that says which game is played."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from golf_env.cards import FULL, SIZES, Size
from golf_env.errors import InputError, check_choice, check_flag
from golf_env.rules import RULES, adjacency_of


@dataclass(frozen=True)
class Variant:
    """Whatever is stored, cached or shipped for a game takes its name from `key` or `as_stored`."""

    rules: str = "standard"
    forced_play: bool = False
    size: str = "full"

    def __post_init__(self) -> None:
        check_choice("rules", self.rules, RULES)
        object.__setattr__(self, "forced_play", check_flag("forced_play", self.forced_play))
        check_choice("size", self.size, SIZES)
        if self.shape != FULL and self.rules != "standard":
            raise InputError(
                f"the {self.size} size has no King, and so only standard rules, not {self.rules!r}"
            )

    def __str__(self) -> str:
        rules = f"{self.rules} rules"
        if self.forced_play:
            rules += " with forced play"
        return rules if self.shape == FULL else f"{rules} on the {self.size} size"

    @property
    def shape(self) -> Size:
        return SIZES[self.size]

    @property
    def adjacency(self) -> np.ndarray:
        """uint16 (14,): bit `r` of entry `w` is set if rank `r` plays on a waste of rank `w`."""
        return adjacency_of(self.rules, self.shape.ranks)

    @property
    def key(self) -> str:
        """The variant's part of a file's name. Releases have written it, so it cannot change."""
        name = self.rules if self.shape == FULL else self.size
        return f"{name}-forced" if self.forced_play else name

    def at_least(self, size: str) -> "Variant":
        """The same game on that size, if it is larger. Its adjacency table suits this game too."""
        return replace(self, size=max(self.size, size, key=list(SIZES).index))

    def as_stored(self) -> dict[str, Any]:
        """The variant's fields in a stored document. The full size is left out.

        Releases have written these fields, so they cannot change.
        """
        stored = asdict(self)
        if self.size == FULL.name:
            del stored["size"]
        return stored

    def as_keywords(self) -> dict[str, Any]:
        """The keywords that name it to the env and to the public functions."""
        return vars(self).copy()


def contrasted(own: Collection[Variant], asked: Variant) -> tuple[str, str]:
    """Name the games that something is for, and the game that was asked for.

    The names are worded so that the difference between them shows.
    """
    if all(each.size == asked.size for each in own):
        return " or ".join(sorted(map(str, own))), str(asked)

    def with_size(variant: Variant) -> str:
        return f"{variant} on the full size" if variant.shape == FULL else str(variant)

    return " or ".join(sorted(map(with_size, own))), with_size(asked)
