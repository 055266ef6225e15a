"""`Variant`: the one value that says which game is played."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from golf_env.errors import check_choice, check_flag
from golf_env.rules import ADJACENCIES, RULES


@dataclass(frozen=True)
class Variant:
    """Whatever is stored, cached or shipped for a game takes its name from `key` or `as_stored`."""

    rules: str = "standard"
    forced_play: bool = False

    def __post_init__(self) -> None:
        check_choice("rules", self.rules, RULES)
        object.__setattr__(self, "forced_play", check_flag("forced_play", self.forced_play))

    def __str__(self) -> str:
        return f"{self.rules} rules with forced play" if self.forced_play else f"{self.rules} rules"

    @property
    def adjacency(self) -> np.ndarray:
        """uint16 (14,): bit `r` of entry `w` is set if rank `r` plays on a waste of rank `w`."""
        return ADJACENCIES[self.rules]

    @property
    def key(self) -> str:
        """Its part of a file's name. Releases have written these, so they cannot change."""
        return f"{self.rules}-forced" if self.forced_play else self.rules

    def as_stored(self) -> dict[str, Any]:
        """Its fields in a stored document. Releases have written these too."""
        return asdict(self)

    def as_keywords(self) -> dict[str, Any]:
        """The keywords that name it to the env and to the public functions."""
        return asdict(self)
