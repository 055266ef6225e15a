"""Positions with their exact win chances, and the file in which a test set ships."""

import functools
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from golf_agents.data import DATA
from golf_agents.evaluation.games import Games
from golf_agents.storage.tensor_files import Tensors, checksum_of_tensors, read_tensors
from golf_env.observations import Observations, position_keys

TEST_SET_VERSION = 1  # a set never changes; another would ship beside it
TEST_SET_COUNTS = {"tiny": 5000, "small": 5000, "medium": 5000, "full": 2000}
_ILLEGAL = -1  # in a tensor file, whose numbers are all finite


class Labelled(NamedTuple):
    seen: Observations
    values: np.ndarray  # float32 (n, 8), NaN where an action is illegal
    layouts: np.ndarray  # int32 (n,): a number for each position's layout
    players: np.ndarray  # int8 (n,): which of the mix's agents met it

    @classmethod
    def concatenate(cls, parts: "list[Labelled]") -> "Labelled":
        seen, *others = zip(*parts, strict=True)
        return cls(Observations.concatenate(seen), *map(np.concatenate, others))

    @classmethod
    def from_tensors(cls, tensors: Tensors) -> "Labelled":
        seen = Observations(*(tensors[name] for name in Observations._fields))
        values = np.where(tensors["values"] == _ILLEGAL, np.float32("nan"), tensors["values"])
        return cls(seen, values, tensors["layouts"], tensors["players"])

    def as_tensors(self) -> Tensors:
        values = np.nan_to_num(self.values, nan=_ILLEGAL)
        return self.seen._asdict() | {
            "values": values,
            "layouts": self.layouts,
            "players": self.players,
        }

    def at(self, index: np.ndarray | slice) -> "Labelled":
        return Labelled(self.seen.at(index), *(part[index] for part in self[1:]))

    def checksum(self) -> str:
        return checksum_of_tensors(self.as_tensors())

    def keys(self) -> list[bytes]:
        """Equal for positions that differ only in the order of their columns."""
        columns = np.ascontiguousarray(self.seen.tableau).view(f"S{self.seen.tableau.shape[-1]}")
        in_order = np.sort(columns, axis=1).view(np.int8)
        return position_keys(in_order, self.seen.waste, self.seen.unseen).tolist()


@dataclass(frozen=True)
class PositionGames(Games):
    """Positions as the starts of games. Their `deals` only number them."""

    seen: Observations

    def part(self, places: slice) -> "PositionGames":
        return replace(self, deals=self.deals[places], seen=self.seen.at(places))

    def rows(self) -> np.ndarray:
        return self.seen.to_rows()

    def starts(self) -> Observations:
        return self.seen


def path_of_test_set(size: str, folder: Path = DATA) -> Path:
    return folder / f"positions-{size}-v{TEST_SET_VERSION}.safetensors"


@functools.cache
def read_test_set(size: str) -> Labelled:
    return Labelled.from_tensors(read_tensors(path_of_test_set(size))[0])
